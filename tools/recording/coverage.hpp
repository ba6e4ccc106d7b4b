#pragma once

#include <map>

#include "gateway/archive/found_packet.hpp"
#include "gateway/io/cadence.hpp"
#include "gateway/journal/time_range.hpp"
#include "protocols/sequence_tracker.hpp"

namespace groundgate::recording {

/// Works out, from the packets of a range, when each link was in contact and what was missing meanwhile.
class Coverage {
public:
    static constexpr std::size_t most_listed = 1000;
    /// A shorter silence is a gap in a contact, however fast its packets usually come.
    static constexpr gateway::Duration least_break = std::chrono::seconds(30);

    /// A link's packets, with no long silence between them.
    struct Contact {
        std::string link;
        gateway::TimeRange times;
        std::uint64_t packets = 0;
    };
    /// Within a contact, a packet type was overdue.
    struct Gap {
        std::string packet;
        gateway::TimeRange times;
    };
    struct Type {
        std::string name;
        std::uint64_t live = 0;
        std::uint64_t stored = 0;
        std::uint64_t injected = 0;
        gateway::TimeRange times;
        std::uint64_t gaps = 0;
        std::uint64_t skipped = 0;  ///< By CCSDS sequence counts, within a contact.
        gateway::Cadence cadence;
    };

    /// In the journal's order.
    void add(const gateway::FoundPacket& found);
    /// Before the members below.
    void finish();

    const std::map<std::string, Type>& types() const { return types_.all(); }
    // Both are in order of time.
    std::vector<Contact> contacts;
    std::vector<Gap> gaps;
    std::uint64_t contacts_left_out = 0;
    std::uint64_t gaps_left_out = 0;

private:
    struct Link {
        Contact contact;
        gateway::Cadence cadence;
        protocols::SequenceTracker sequences;
        std::map<Type*, std::int64_t> last_times;  ///< Of the types that this contact has had.
    };

    void end_contact(Link& link);
    void note_silence(Type& type, std::int64_t from, std::int64_t to);

    gateway::ByPacketType<Type> types_;
    std::map<std::string, Link, std::less<>> links_;
};

}  // namespace groundgate::recording
