#include "tools/cli/hex_lines.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

std::vector<std::string_view> groups_of_digits(std::string_view line) {
    constexpr std::string_view separators = " \t,;:-{}[]\\\xC2\xA0";
    std::vector<std::string_view> groups;
    for (std::size_t start = line.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = line.find_first_of(separators, start);
        // The x of \x01 is taken with its backslash, as the x of 0x01 is with its zero.
        start -= start > 0 && line[start - 1] == '\\' ? 1 : 0;
        groups.push_back(line.substr(start, end - start));
        start = line.find_first_not_of(separators, end);
    }
    return groups;
}

/// As od, xxd, hexdump and Wireshark print it: an offset, and then shorter groups. The offset is 0, or else a whole
/// line of 16 bytes follows it.
bool is_from_a_dump(std::span<const std::string_view> groups) {
    constexpr std::size_t digits_in_a_line = 32;
    if (groups.size() < 2 || !groups[0].ends_with('0') || (groups[1].size() != 2 && groups[1].size() != 4) ||
        groups[0].size() < groups[1].size() + 2) {
        return false;
    }
    const auto alike = std::ranges::find_if(groups.subspan(1),
                                            [&](std::string_view group) { return group.size() != groups[1].size(); }) -
                       groups.begin() - 1;
    return groups[0].substr(accessors::has_hex_prefix(groups[0]) ? 2 : 0).find_first_not_of('0') ==
               std::string_view::npos ||
           alike * groups[1].size() == digits_in_a_line;
}

std::optional<accessors::Bytes> bytes_in(std::string_view group) {
    if (!accessors::has_hex_prefix(group) && !group.starts_with("\\x")) {
        return accessors::from_hex(group);
    }
    group.remove_prefix(2);
    return group.empty() ? std::nullopt
                         : accessors::from_hex(std::string(group.size() == 1 ? "0x0" : "0x").append(group));
}

}  // namespace

accessors::Bytes parse_hex_line(std::string_view line) {
    // Most lines are plain digits, and are not worth cutting into groups.
    std::optional<accessors::Bytes> packet = accessors::from_hex(line);
    if (!packet || packet->size() * 2 != line.size()) {
        const std::vector<std::string_view> groups = groups_of_digits(line);
        if (is_from_a_dump(groups)) {
            throw WrongKindOfInput(
                "this looks like a dump with offsets; give one packet a line, without them (`xxd -r` turns a dump back "
                "into bytes)");
        }
        packet = groups.empty() ? std::nullopt : std::optional<accessors::Bytes>("");
        for (auto group = groups.begin(); packet && group != groups.end(); ++group) {
            if (const auto bytes = bytes_in(*group)) {
                *packet += *bytes;
            } else {
                packet.reset();
            }
        }
    }
    if (!packet || packet->size() > accessors::max_packet_bytes) {
        throw std::runtime_error(
            packet ? fmt::format("a packet has at most {} bytes", accessors::max_packet_bytes)
                   : fmt::format("'{}' is not pairs of hexadecimal digits", accessors::printable(line, 40)));
    }
    return std::move(*packet);
}

}  // namespace groundgate::tools
