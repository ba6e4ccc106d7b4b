#include "gateway/journal/outcome_search.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <ranges>

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "gateway/journal/journal_scan.hpp"
#include "gateway/journal/journal_state.hpp"

namespace groundgate::gateway {
namespace {

/// The words by which a search finds an outcome: those that the console shows for it, and the name of its stage.
std::string_view words_for_search(const Outcome& outcome) {
    return outcome.stage == Stage::unanswered  ? "written, no reply, unanswered"
           : outcome.stage == Stage::timed_out ? "timed out, timed_out"
                                               : name_of(outcome.is_written() ? Stage::written : outcome.stage);
}

class OutcomeFinder {
public:
    OutcomeFinder(const std::filesystem::path& folder, const OutcomeSearch& search)
        : scan_(folder), search_(search), last_(search.last), result_{.newest_read = search.after} {}

    FoundOutcomes run() {
        for (std::size_t index = scan_.segments().size(); index-- > 0;) {
            const std::uint64_t segment = scan_.segments()[index].id;
            if (segment > last_.segment) {
                continue;
            }
            if (last_ <= search_.after || segment < search_.after.segment) {
                break;
            }
            if (result_.found.size() >= OutcomeSearch::most_found || bytes_read_ >= OutcomeSearch::most_bytes) {
                result_.rest = last_;
                break;
            }
            read(index);
            if (result_.rest) {
                break;
            }
        }
        return std::move(result_);
    }

private:
    void read(std::size_t index) {
        const std::uint64_t segment = scan_.segments()[index].id;
        const std::size_t room = OutcomeSearch::most_found - result_.found.size();
        std::deque<FoundOutcomes::Found> newest;
        Position last_before{segment - 1, std::numeric_limits<std::int64_t>::max()};
        const auto on_record = [&](const Entry& entry) {
            if (entry.position > last_) {
                return false;
            }
            bytes_read_ += entry.record.size();
            result_.newest_read = std::max(result_.newest_read, entry.position);
            if (entry.record.kind == RecordKind::checkpoint && entry.position.offset == segment_header_bytes) {
                const auto facts = accessors::parse_json(entry.record.bytes).value_or(accessors::Value());
                last_before = std::min(last_before,
                                       LastOutcomes::in_checkpoint(facts, entry.position).of(search_.with_automatic));
            } else if (auto note = entry.position > search_.after ? wanted_in(entry.record) : std::nullopt) {
                newest.push_back({entry.position, entry.record.time, std::move(*note)});
            }
            if (newest.size() > room) {
                result_.rest = newest.front().position;
                newest.pop_front();
            }
            return true;
        };
        const auto wants_block = [this](const BlockFacts& block) {
            return block.type.kind == RecordKind::checkpoint ||
                   (block.type.kind == RecordKind::request && (search_.with_automatic || block.type.is_automatic == 0));
        };
        scan_.read(index, {.start = search_.after, .wants_block = wants_block, .on_record = on_record});
        std::ranges::move(std::views::reverse(newest), std::back_inserter(result_.found));
        last_ = last_before;
    }

    std::optional<CommandNote> wanted_in(const Record& record) const {
        if (record.kind != RecordKind::request) {
            return std::nullopt;
        }
        CommandNote note = CommandNote::parse(record.bytes);
        const Outcome& outcome = note.outcome;
        if (!outcome.is_final() || (note.is_automatic && !search_.with_automatic)) {
            return std::nullopt;
        }
        const std::string text =
            accessors::to_upper(fmt::format("{} {} {} {} {} {}", note.target, note.text, note.user, note.interface,
                                            words_for_search(outcome), outcome.reason));
        const auto is_in_text = [&text](const std::string& word) { return text.find(word) != std::string::npos; };
        return std::ranges::all_of(search_.words, is_in_text) ? std::optional(std::move(note)) : std::nullopt;
    }

    JournalScan scan_;
    const OutcomeSearch& search_;
    Position last_;  ///< No outcome that has yet to be read lies after this.
    FoundOutcomes result_;
    std::uint64_t bytes_read_ = 0;
};

}  // namespace

FoundOutcomes search_outcomes(const std::filesystem::path& folder, const OutcomeSearch& search) {
    return OutcomeFinder(folder, search).run();
}

}  // namespace groundgate::gateway
