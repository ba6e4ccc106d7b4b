#include "gateway/sinks/line_protocol.hpp"

#include <cmath>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Value;

constexpr std::size_t most_elements = 64;
constexpr std::size_t longest_text = 4096;
/// An item with more values than this is not read at all.
constexpr std::size_t room_for_item = std::size_t{128} << 10;

/// The databases differ on how other characters are escaped, and on which they allow at all.
void append_name(std::string& out, std::string_view name) {
    for (const char letter : name) {
        const bool is_plain =
            (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z') || accessors::is_digit(letter);
        out += is_plain ? letter : '_';
    }
}

void append_key(std::string& out, std::string_view name, std::string_view suffix) {
    append_name(out += ',', name);
    out.append(suffix) += '=';
}

void append_text(std::string& out, std::string_view name, std::string_view suffix, std::string_view text) {
    append_key(out, name, suffix);
    out += '"';
    for (const char letter : accessors::printable(text, longest_text)) {
        out.append(letter == '"' || letter == '\\' ? "\\" : "") += letter;
    }
    out += '"';
}

/// Every number is a float, since a field cannot change its type when an item gains a calibration.
void append_field(std::string& out, const targets::Item& item, std::string_view suffix, const Value& value) {
    std::optional<double> number = value.to_double();
    if (const bool* flag = value.get_if<bool>()) {
        number = *flag ? 1 : 0;
    } else if (const auto* time = value.get_if<accessors::Time>()) {
        number = static_cast<double>(time->nanoseconds) / 1e9;
    }
    if (number && std::isfinite(*number)) {
        append_key(out, item.name, suffix);
        accessors::append_float(out, *number);
    }
    const targets::State* state = item.state_of(value);
    if (const auto* text = state != nullptr ? &state->name : value.get_if<std::string>()) {
        append_text(out, item.name, std::string(suffix) + "__TEXT", *text);
    }
}

}  // namespace

void append_measurement(std::string& out, const targets::Packet& packet, bool is_stored,
                        const targets::PacketReader& reader) {
    append_name(out, packet.target_name);
    append_name(out += "__", packet.name);
    // A series of its own keeps a recording from overwriting live points of the same time.
    out += is_stored ? ",stored=true" : "";
    accessors::append_integer(out += " RECEIVED_COUNT=", reader.receipt()->count);
    Value raw;
    Value storage;
    for (const targets::Item& item : packet.items) {
        const bool is_opaque = item.field.type == accessors::DataType::block && !item.read_conversion;
        if (item.hidden || is_opaque || item.name == "RECEIVED_COUNT" ||
            !reader.read_within(item, raw, room_for_item)) {
            continue;
        }
        const Value& value = reader.convert(item, raw, storage);
        if (const auto* elements = value.get_if<accessors::Array>()) {
            for (std::size_t index = 0; index < std::min(elements->size(), most_elements); ++index) {
                append_field(out, item, "__" + std::to_string(index), (*elements)[index]);
            }
        } else {
            append_field(out, item, "", value);
        }
    }
    out += ' ';
}

}  // namespace groundgate::gateway
