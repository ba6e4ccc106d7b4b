#include "gateway/journal/outcome_search.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <ranges>
#include <system_error>

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "gateway/journal/journal_state.hpp"
#include "gateway/journal/segment_reader.hpp"

namespace groundgate::gateway {
namespace {

/// Those that the console shows, and the stage's own name.
std::string_view words_for_search(const Outcome& outcome) {
    return outcome.stage == Stage::unanswered  ? "written, no reply, unanswered"
           : outcome.stage == Stage::timed_out ? "timed out, timed_out"
                                               : name_of(outcome.is_written() ? Stage::written : outcome.stage);
}

class OutcomeFinder {
public:
    OutcomeFinder(const std::filesystem::path& folder, const OutcomeSearch& search)
        : folder_(folder), search_(search), last_(search.last), result_{.newest_read = search.after} {}

    FoundOutcomes run() {
        const std::vector<std::uint64_t> segments = list_segments(folder_);
        for (const std::uint64_t segment : std::views::reverse(segments)) {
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
            if (!read(segment) || result_.rest) {
                break;
            }
        }
        return std::move(result_);
    }

private:
    /// False if the segment has been deleted meanwhile, and so have all before it.
    bool read(std::uint64_t segment) {
        std::error_code deleted;
        const std::uint64_t size = std::filesystem::file_size(segment_path(folder_, segment), deleted);
        if (deleted) {
            return false;
        }
        SegmentReader reader(folder_, segment);
        const std::size_t room = OutcomeSearch::most_found - result_.found.size();
        std::deque<FoundOutcomes::Found> newest;
        const std::uint64_t start =
            std::max<std::uint64_t>(segment_header_bytes, segment == search_.after.segment ? search_.after.offset : 0);
        for (auto entry = reader.find(start, size); entry && entry->position <= last_;
             entry = reader.find(entry->end().offset, size)) {
            bytes_read_ += entry->record.size();
            result_.newest_read = std::max(result_.newest_read, entry->position);
            if (auto note = entry->position > search_.after ? wanted_in(entry->record) : std::nullopt) {
                newest.push_back({entry->position, entry->record.time, std::move(*note)});
            }
            if (newest.size() > room) {
                result_.rest = newest.front().position;
                newest.pop_front();
            }
        }
        std::ranges::move(std::views::reverse(newest), std::back_inserter(result_.found));
        last_ = last_outcome_before(reader, size);
        return true;
    }

    std::optional<CommandNote> wanted_in(const Record& record) const {
        if (record.kind != RecordKind::request) {
            return std::nullopt;
        }
        CommandNote note = CommandNote::from_json(accessors::parse_json(record.bytes).value_or(accessors::Value()));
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

    Position last_outcome_before(SegmentReader& reader, std::uint64_t size) const {
        const Position end_of_earlier{reader.id() - 1, std::numeric_limits<std::int64_t>::max()};
        const auto first = reader.find(segment_header_bytes, size);
        if (!first || first->record.kind != RecordKind::checkpoint) {
            return end_of_earlier;
        }
        const accessors::Value facts = accessors::parse_json(first->record.bytes).value_or(accessors::Value());
        return std::min(end_of_earlier, LastOutcomes::in_checkpoint(facts, first->position).of(search_.with_automatic));
    }

    const std::filesystem::path& folder_;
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
