#pragma once

#include <array>
#include <string_view>

// One function for each parser that we wrote. None may crash, hang or throw, whatever its input.
namespace groundgate::fuzz {

/// A definition file; then, each after a line `---`, a packet to decode and the text of plugin.txt.
void definitions(std::string_view input);
/// An `operations.txt`; then, each after a line `---`, the definitions and a packet for the conditions to read.
void operations(std::string_view input);
/// An XTCE file; then, each after a line `---`, a packet to decode and the text of a command.
void xtce(std::string_view input);
/// A path, and on the lines after it a document.
void json_path(std::string_view input);
void command_text(std::string_view input);
/// A protocol's words, and after that line a byte stream.
void protocols(std::string_view input);
/// Layers of a space link, with `|` between them, and after that line a byte stream.
void space_link(std::string_view input);
/// CBOR; and an XPath or a text template, and after that line a document.
void documents(std::string_view input);
void code(std::string_view input);
/// A segment file; and the same bytes as the content of intact records.
void journal(std::string_view input);
/// A file of the archive; and the same bytes as a block whose checksum holds, and as packets to make one of.
void archive(std::string_view input);

struct Target {
    std::string_view name;  ///< Also of its folder of seeds.
    void (*run)(std::string_view);
};

inline constexpr std::array<Target, 11> all_targets{{{"code", code},
                                                     {"documents", documents},
                                                     {"definitions", definitions},
                                                     {"operations", operations},
                                                     {"xtce", xtce},
                                                     {"json_path", json_path},
                                                     {"command_text", command_text},
                                                     {"protocols", protocols},
                                                     {"space_link", space_link},
                                                     {"journal", journal},
                                                     {"archive", archive}}};

}  // namespace groundgate::fuzz
