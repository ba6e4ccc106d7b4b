#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace groundgate::targets {

struct SourceLocation {
    std::shared_ptr<const std::string> file;  ///< Shared, since every item has a location.
    int line = 0;                             ///< 0 for the file as a whole.

    static SourceLocation of_file(std::string name);

    /// `file:line: message`, which editors can jump to.
    std::string prefix(std::string_view message) const;
};

/// A mistake in a file that the operator wrote.
class ConfigError : public std::runtime_error {
public:
    template <typename... Args>
    ConfigError(const SourceLocation& where, fmt::format_string<Args...> problem, Args&&... args)
        : std::runtime_error(where.prefix(fmt::format(problem, std::forward<Args>(args)...))) {}
};

/// What loads, but perhaps not as its author meant.
struct Warnings {
    std::vector<std::string> messages;

    template <typename... Args>
    void add(const SourceLocation& where, fmt::format_string<Args...> problem, Args&&... args) {
        messages.push_back(where.prefix(fmt::format(problem, std::forward<Args>(args)...)));
    }
};

/// `; did you mean X?` for the candidate nearest to `word`, or nothing if none is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& candidates);

/// Whether one keystroke, or two in a long name, parts `word` from `meant`.
bool is_slip_for(std::string_view word, std::string_view meant);

/// The same, among things that have a `name`.
template <typename Range>
std::string did_you_mean_one_of(std::string_view word, const Range& named) {
    std::vector<std::string_view> names;
    names.reserve(std::size(named));
    for (const auto& thing : named) {
        names.emplace_back(thing.name);
    }
    return did_you_mean(word, names);
}

}  // namespace groundgate::targets
