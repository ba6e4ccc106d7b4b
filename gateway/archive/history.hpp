#pragma once

#include <set>

#include "gateway/archive/corrected_definitions.hpp"
#include "gateway/archive/found_packet.hpp"
#include "gateway/archive/selection.hpp"
#include "gateway/journal/flood_sign.hpp"
#include "gateway/journal/journal_scan.hpp"

namespace groundgate::gateway {

/// What to look for in the past, and who gets it.
struct Search {
    Selection selection;
    /// Narrows the selection's packets further, if it is set.
    std::function<bool(const targets::Packet&)> wants;
    /// Only what comes here or later. This is how one answer goes on from another.
    std::optional<AnswerPlace> start;
    /// Gives every packet, telemetry and commands alike, whatever the selection's names and `wants` say. A sink needs
    /// that to tell a gap in the serial numbers from a packet that it did not choose.
    bool has_both_kinds = false;

    /// Limits states depend on the settings, which are then followed from the start of each segment.
    bool needs_settings = false;
    /// The settings in force at `start`, if the caller knows them.
    std::optional<Settings> settings;
    /// The memory for sorting packets, when the selection goes by packet time. With 0, they are not sorted.
    std::size_t sorting_bytes = std::size_t{64} << 20;

    /// False ends the search. If this is null, no packet is read.
    std::function<bool(const FoundPacket&)> on_packet;
    /// A short cut for those who need no order. It gets a block, which may also have packets outside the selection's
    /// times, and gives false if it wants them one by one after all.
    std::function<bool(const SharedDefinitions&, const targets::Packet&, Block&)> on_block;

    /// Records of these kinds, which are selected by their time alone.
    std::set<RecordKind> other_kinds;
    bool wants_automatic_commands = true;
    std::function<void(const Record&)> on_other;
};

/// Answers questions about a journal, as it stood when this was made. It reads the files alone, and only those parts
/// that their indexes do not rule out, so any thread or process may use one beside a running gateway.
class History {
public:
    struct Options {
        SharedDefinitions at_hand;  ///< Definitions that are already loaded, and need not be read from their file.
        /// The serial numbers of packets that must not be decoded. They count as lost.
        std::set<std::uint64_t> set_aside;
        /// Its definitions are used in place of the recorded ones.
        std::shared_ptr<const targets::Plugin> corrected;
        /// It is told of each loss once.
        LossHandler on_loss;
        /// It is called often, and may throw to end a search.
        std::function<void(double share_done)> on_progress = [](double) {};
    };

    /// Throws std::runtime_error if there is no journal.
    History(const std::filesystem::path& folder, Options options);

    /// Throws std::runtime_error for a file of a later format.
    void run(const Search& search);
    /// Visits the definitions that packets may be found with, the newest first, until `visit` gives false.
    void for_each_catalog(const std::function<bool(const targets::Catalog&)>& visit);
    /// If any packets have been deleted for room or for age, when the oldest segment that is still whole was begun.
    std::optional<accessors::Time> deleted_before() const;

private:
    class Pass;

    void report_loss(const Loss& loss);
    void report_progress(double share_done);

    Options options_;
    JournalScan scan_;
    FloodPacer pacer_{scan_.folder()};
    DefinitionVersions versions_;
    std::optional<CorrectedDefinitions> corrected_;
    std::set<std::uint64_t> losses_;  ///< The hashes of their messages.
};

}  // namespace groundgate::gateway
