#include "targets/model/diagnostics.hpp"

#include <algorithm>
#include <numeric>

#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

constexpr std::size_t longest_quoted = 1000;

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> older(right.size() + 1);
    std::vector<std::size_t> previous = older;
    std::vector<std::size_t> row = older;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 0; i < left.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < right.size(); ++j) {
            row[j + 1] = std::min({row[j] + 1, previous[j + 1] + 1, previous[j] + (left[i] == right[j] ? 0 : 1)});
            if (i > 0 && j > 0 && left[i] == right[j - 1] && left[i - 1] == right[j]) {
                row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

SourceLocation SourceLocation::of_file(std::string name) {
    if (const std::size_t mark = name.find(unpacked_folder); mark != std::string::npos) {
        name.erase(0, mark + unpacked_folder.size());
    }
    return {.file = std::make_shared<const std::string>(std::move(name))};
}

std::string SourceLocation::text() const {
    const std::string name = file ? accessors::printable(*file, longest_quoted) : "";
    return line > 0 ? fmt::format("{}:{}", name, line) : name;
}

std::string SourceLocation::prefix(std::string_view message) const {
    // Messages quote the file, which can hold anything.
    return (file ? text() + ": " : "") + accessors::printable(message, longest_quoted);
}

void Warnings::leave_out(LeftOut part) {
    add(part.where, "{} is left out: {}", part.what, part.why);
    left_out.push_back(std::move(part));
}

bool is_slip_for(std::string_view word, std::string_view meant) {
    constexpr std::size_t long_name = 18;
    return edit_distance(word.substr(0, meant.size() + 3), meant) <= (meant.size() >= long_name ? 2 : 1);
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates) {
    constexpr std::size_t longest_compared = 64;
    const std::string wanted = accessors::to_upper(word.substr(0, longest_compared));
    std::string_view nearest;
    std::size_t distance_to_beat = std::max<std::size_t>(wanted.size() / 3, 1) + 1;
    for (const std::string_view candidate : candidates) {
        const std::size_t distance = edit_distance(wanted, accessors::to_upper(candidate.substr(0, longest_compared)));
        if (distance < distance_to_beat) {
            distance_to_beat = distance;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest);
}

}  // namespace groundgate::targets
