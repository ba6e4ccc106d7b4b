#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal.hpp"
#include "gateway/links/link.hpp"
#include "protocols/sequence_tracker.hpp"
#include "targets/model/plugin.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"

namespace groundgate::gateway {

/// What the intakes of all links share, so that it is built once however many carry a target.
struct Recognition {
    explicit Recognition(const targets::Catalog& definitions);

    const targets::Catalog& catalog;
    std::map<std::string, targets::Identifier> identifiers;  ///< By target.
    std::vector<targets::ExpectedSize> sizes;                ///< By packet.
    targets::PacketBytes bytes;
};

/// Takes one link's packets: identifies each, counts what is wrong with it, and puts it in the journal.
class Intake final : public PacketReceiver {
public:
    struct Counters {
        std::uint64_t unknown = 0;
        std::uint64_t wrong_length = 0;
        std::uint64_t not_json = 0;
        std::uint64_t target_disabled = 0;  ///< The only ones that are not published.
    };

    Intake(const targets::Interface& interface, Recognition& recognition, Journal& journal, Log& log);

    void receive(accessors::ByteView packet, accessors::Time time) override;
    bool has_room() const override { return !journal_.is_full(); }

    const Counters& counters() const { return counters_; }
    const protocols::SequenceTracker& sequences() const { return sequences_; }
    /// The last few unknown packets that differ in their reason, newest first: `reason`, `size` and `hex`.
    accessors::Array explain_unknown() const;

private:
    struct Sample {
        accessors::Bytes head;
        std::size_t size = 0;
    };

    const targets::Packet& note_unknown(accessors::ByteView packet);
    void check_content(const targets::Packet& definition, std::size_t size);

    const std::string& link_name_;
    Recognition& recognition_;
    Journal& journal_;
    Log& log_;
    targets::IdentifierChain identifiers_;
    std::vector<std::string> disabled_targets_;
    protocols::SequenceTracker sequences_;
    Counters counters_;
    std::array<Sample, 8> unknown_samples_;
    Throttle unknown_messages_;
    Throttle content_messages_;
    Throttle gap_messages_;
};

}  // namespace groundgate::gateway
