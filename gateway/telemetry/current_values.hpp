#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal.hpp"
#include "gateway/telemetry/current_packet.hpp"

namespace groundgate::gateway {

/// The current packet and the count of each type, and the alarms in the log. These follow the head of the journal, so
/// they show the newest packet however far behind Redis is.
class CurrentValues {
public:
    struct Alarm {
        const CurrentPacket& packet;
        const std::string& item;
        targets::LimitsState state;
    };

    /// What checking a packet's limits gave. Valid until the next packet.
    struct Judgement {
        const targets::Packet* packet = nullptr;
        const targets::PacketDecoder* checker = nullptr;  ///< Null if it has no limits.
        std::span<const targets::LimitsChange> live_changes;
        accessors::Object held_states;
    };

    explicit CurrentValues(Log& log) : log_(log) {}

    /// `bytes` hold the record's.
    Judgement observe(const SharedDefinitions& definitions, const Record& record, const Settings& settings,
                      targets::PacketBytes& bytes, const Reception& reception);
    /// Takes up the counts and the last live packets of earlier runs, for the types that `definitions` have.
    void restore(Journal& journal, const Definitions& definitions);
    /// Someone else has counted further than the journal, so a packet from an earlier run is not the newest.
    void supersede(const Definitions& definitions, const targets::Packet& packet, std::uint64_t count);
    /// See CurrentPacket::assign().
    void assign(const Definitions& definitions, const targets::Packet& packet, const std::string& item,
                const accessors::Object& values_by_suffix);

    /// By the packet's names, so it may be of any version of the definitions. Null if nothing is known of it.
    CurrentPacket* find(const targets::Packet& packet);
    /// The items that are yellow or red.
    std::vector<Alarm> alarms() const;

    std::size_t changes() const { return changed_.size(); }
    /// Offers each type that has changed since it was last taken. `take` is false for one that it leaves.
    void take_changes(const std::function<bool(CurrentPacket&)>& take);

private:
    CurrentPacket& changing(const Definitions& definitions, std::uint32_t packet_index);
    void announce(const targets::Packet& packet, const targets::LimitsChange& change, const Record& record,
                  targets::PacketBytes& bytes);

    Log& log_;
    ByPacketType<CurrentPacket> types_;
    std::vector<CurrentPacket*> changed_;
    std::uint64_t first_serial_ = 0;  ///< Of this run.
    Throttle alarms_{100};
};

}  // namespace groundgate::gateway
