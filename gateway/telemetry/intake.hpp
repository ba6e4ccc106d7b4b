#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gateway/io/flood_meter.hpp"
#include "gateway/io/log.hpp"
#include "gateway/links/link.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "gateway/telemetry/document_queue.hpp"
#include "gateway/telemetry/packet_recorder.hpp"
#include "gateway/telemetry/unknown_packets.hpp"
#include "protocols/sequence_tracker.hpp"
#include "targets/model/plugin.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"

namespace groundgate::gateway {

/// What another gateway sent along with a packet, and what its framing has to add, as a record's `extra`.
std::string extra_of(const protocols::Label& label);

/// What the intakes of all links share, so that it is built once however many carry a target.
struct Identification {
    explicit Identification(SharedDefinitions version);

    SharedDefinitions definitions;
    /// By target, and by the root containers of the link.
    std::map<std::tuple<std::string, targets::Identifier::Replies, std::vector<std::string>>, targets::Identifier>
        identifiers;
    std::vector<targets::ExpectedSize> sizes;  ///< By packet.
    targets::PacketBytes bytes;
};

/// Takes one link's packets: identifies each, counts what is wrong with it, and puts it in the journal.
class Intake final : public PacketReceiver {
public:
    struct Counters {
        std::uint64_t wrong_length = 0;
        std::uint64_t not_json = 0;
        std::uint64_t malformed = 0;        ///< Documents of any other kind.
        std::uint64_t target_disabled = 0;  ///< These are not published.
        std::uint64_t no_memory = 0;        ///< Nor are these.
    };

    /// `on_room` is called when it stops being busy.
    Intake(const LinkConfig& config, PacketRecorder& recorder, DecodeWorker& worker, Log& log, Callback on_room);

    /// This must precede the first packet. `identification` must last until the next call.
    void use(Identification& identification);
    void enable(const std::string& target, bool enabled);

    void receive(accessors::ByteView packet, const ReadTime& time, const protocols::Label& label) override;
    /// A link that floods is stopped first, so that the journal still has room for the others.
    bool has_room() const override {
        return !is_busy() && (floods_beside_others() ? recorder_.has_room_for_flood() : recorder_.has_room());
    }
    bool should_rest() const override { return floods_beside_others() && recorder_.is_flooded(); }
    bool is_full() const override { return !recorder_.has_room(); }
    bool is_busy() const override {
        return !documents_.is_empty() || (!recorder_.behind().empty() && waits_for_conversions());
    }
    /// Journals at once the packets that wait for a large document to be parsed.
    void flush() { documents_.flush(); }
    protocols::Definitions definitions_for_protocols() { return lookup_.for_protocols(false); }
    std::uint16_t link_index() const { return link_index_; }
    const Counters& counters() const { return counters_; }
    const protocols::SequenceTracker& sequences() const { return sequences_; }
    const UnknownPackets& unknown() const { return unknown_; }

private:
    bool floods_beside_others() const {
        return inflow_.is_flooding() && identification_->definitions->links.size() > 1 &&
               inflow_.is_flooding_at(Clock::now().time_since_epoch());
    }
    bool waits_for_conversions() const;
    DocumentQueue::Parse parse_ahead(const protocols::Label& label) const;
    void take(targets::PacketBytes& bytes, DocumentQueue::SharedBytes shared, const ReadTime& time,
              const protocols::Label& label, std::string failure);
    /// Null for a packet of a disabled target.
    const targets::Packet* identify(targets::PacketBytes& bytes, const protocols::Label& label);
    const targets::Packet& note_unknown(targets::PacketBytes& bytes, std::string_view known_reason);
    void check_content(const targets::Packet& definition, targets::PacketBytes& bytes);
    void note_loss(std::size_t size, const std::string& failure);

    const LinkConfig& config_;
    const std::string& link_name_;
    PacketRecorder& recorder_;
    Log& log_;
    Identification* identification_ = nullptr;
    std::uint16_t link_index_ = 0;
    targets::IdentifierChain identifiers_;
    PacketLookup lookup_;
    bool has_documents_ = false;
    DocumentQueue documents_;
    std::set<std::string> disabled_targets_;
    protocols::SequenceTracker sequences_;
    FloodMeter inflow_;
    Counters counters_;
    UnknownPackets unknown_{identifiers_};
    Throttle unknown_messages_;
    Throttle content_messages_;
    Throttle gap_messages_;
};

}  // namespace groundgate::gateway
