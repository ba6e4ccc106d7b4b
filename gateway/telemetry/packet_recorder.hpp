#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "gateway/journal/journal_writer.hpp"
#include "gateway/telemetry/current_values.hpp"
#include "gateway/telemetry/processors.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// The one way for a packet into the journal. What depends on earlier packets is worked out here, once, and journaled
/// with it: the results of its processors, and the limits states that persistence holds. So every reader of the journal
/// gets what was live, wherever it starts.
class PacketRecorder {
public:
    /// Of telemetry, once that is in the journal. Either may be empty.
    struct Listener {
        std::function<void(const targets::Packet&, const Record&)> on_packet;
        std::function<void(const targets::Packet&, const targets::LimitsChange&, const Record&)> on_limits;
    };

    /// Takes the packets that need the plugin's own code, and adds each again with its results as the annex.
    struct Converter {
        std::function<void(const SharedDefinitions&, const Record&, const Reception&)> add;
        std::function<void()> finish;
    };

    PacketRecorder(JournalWriter& journal, const Settings& settings, CurrentValues& current_values, Log& log)
        : journal_(journal), settings_(settings), current_values_(current_values), log_(log) {}

    /// `bytes` hold the record's. One that has a count is from another journal, and keeps its annex. This throws only
    /// if the record is not journaled, for lack of memory.
    void add(const SharedDefinitions& definitions, Record record, targets::PacketBytes& bytes,
             const Reception& reception = {});
    bool has_room() const { return journal_.has_room_for_packets(); }
    bool has_room_for_flood() const { return journal_.has_room_for_flood(); }
    bool is_flooded() const { return journal_.is_flooded(); }

    void set_converter(Converter converter) { converter_ = std::move(converter); }
    /// Before a reload or a stop: journals all that waits for the plugin's code.
    void finish_conversions() const {
        if (converter_.finish) {
            converter_.finish();
        }
    }
    /// The targets whose links should read no more until the plugin's code has caught up.
    const std::set<std::string>& behind() const { return behind_; }
    /// True if that is a change.
    bool set_behind(const std::string& target, bool is_behind) {
        return is_behind ? behind_.insert(target).second : behind_.erase(target) > 0;
    }

    /// Replaces the owner's earlier one. Neither is for a listener to call.
    void listen(const void* owner, Listener listener) { listeners_[owner] = std::move(listener); }
    void forget(const void* owner) { listeners_.erase(owner); }

    /// It gets all telemetry before the listeners do, and may journal records of other kinds.
    void set_monitor(std::function<void(const ReceivedPacket&)> monitor) { monitor_ = std::move(monitor); }

    /// How often the work beside journaling has failed.
    std::uint64_t failures() const { return failures_; }

private:
    CurrentValues::Judgement judge(const SharedDefinitions& definitions, Record& record, bool is_new,
                                   targets::PacketBytes& bytes, const Reception& reception);
    void tell_listeners(const targets::Packet& packet, const Record& record, const CurrentValues::Judgement& judgement);
    void note_failure(const targets::Packet& packet, const std::string& failure, std::string_view consequence);

    JournalWriter& journal_;
    const Settings& settings_;
    CurrentValues& current_values_;
    Log& log_;
    std::uint64_t failures_ = 0;
    Throttle messages_;
    Processors processors_;
    Converter converter_;
    std::set<std::string> behind_;
    std::string annex_;
    std::function<void(const ReceivedPacket&)> monitor_;
    std::map<const void*, Listener> listeners_;
};

}  // namespace groundgate::gateway
