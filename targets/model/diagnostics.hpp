#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace groundgate::targets {

/// Ends the path of the temporary folder that an archive is unpacked into. Locations leave out all up to here, so that
/// they read as `lab.gem/plugin.txt`.
inline constexpr std::string_view unpacked_folder = "/groundgate-unpacked/";

struct SourceLocation {
    std::shared_ptr<const std::string> file;  ///< Shared, since every item has a location.
    int line = 0;                             ///< 0 for the file as a whole.

    static SourceLocation of_file(std::string name);

    /// `file:line`, or only the file.
    std::string text() const;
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

/// A part of a plugin that will not run.
struct LeftOut {
    enum class Kind : std::uint8_t { link, command, packet, item, alarm, action, screen, other };
    static constexpr std::array<std::string_view, 8> kind_names{"link",  "command", "packet", "item",
                                                                "alarm", "action",  "screen", "other"};

    Kind kind;
    std::string what;
    SourceLocation where;
    std::string why;

    std::string_view kind_name() const { return kind_names[static_cast<std::size_t>(kind)]; }
};

/// What loads, but perhaps not as its author meant.
struct Warnings {
    std::vector<std::string> messages;
    /// Only what leaves no trace in the catalog. A packet that cannot be used has an `obstacle`, and an item an
    /// UnsupportedConversion.
    std::vector<LeftOut> left_out;

    template <typename... Args>
    void add(const SourceLocation& where, fmt::format_string<Args...> problem, Args&&... args) {
        messages.push_back(where.prefix(fmt::format(problem, std::forward<Args>(args)...)));
    }
    /// Also warns of it.
    void leave_out(LeftOut part);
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
