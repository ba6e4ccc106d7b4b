#include "gateway/sinks/line_protocol.hpp"

#include <algorithm>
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
std::string plain_name(std::string name) {
    std::ranges::replace_if(
        name,
        [](char letter) {
            return (letter < 'A' || letter > 'Z') && (letter < 'a' || letter > 'z') && !accessors::is_digit(letter);
        },
        '_');
    return name;
}

/// plain_name() of each element. If that makes two names the same, each that was changed gets a hash of its original
/// name as a suffix.
template <typename Range>
std::vector<std::string> distinct_names(const Range& named) {
    std::map<std::string, int> uses;
    std::vector<std::string> names;
    names.reserve(std::size(named));
    for (const auto& thing : named) {
        ++uses[names.emplace_back(plain_name(thing.name))];
    }
    for (auto name = names.begin(); const auto& thing : named) {
        if (*name != thing.name && uses[*name] > 1) {
            *name += fmt::format("_{:04X}", content_hash(thing.name) & 0xFFFF);
        }
        ++name;
    }
    return names;
}

void append_key(std::string& out, std::string_view name, std::string_view suffix) {
    (out += ',').append(name).append(suffix) += '=';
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
void append_field(std::string& out, const targets::Item& item, std::string_view name, std::string_view suffix,
                  const Value& value) {
    std::optional<double> number = value.to_double();
    if (const bool* flag = value.get_if<bool>()) {
        number = *flag ? 1 : 0;
    } else if (const auto* time = value.get_if<accessors::Time>()) {
        number = static_cast<double>(time->nanoseconds) / 1e9;
    }
    if (number && std::isfinite(*number)) {
        append_key(out, name, suffix);
        accessors::append_float(out, *number);
    }
    const targets::State* state = item.state_of(value);
    if (const auto* text = state != nullptr ? &state->name : value.get_if<std::string>()) {
        append_text(out, name, std::string(suffix) + "__TEXT", *text);
    }
}

}  // namespace

LineWriter::LineWriter(SharedDefinitions definitions, const targets::Packet& packet)
    : definitions_(std::move(definitions)) {
    const std::vector<targets::Target>& all = definitions_->catalog->targets();
    const targets::Target& target = *definitions_->catalog->find(packet.target_name);
    measurement_ = distinct_names(all)[&target - all.data()] + "__" +
                   distinct_names(target.telemetry)[&packet - &*target.telemetry.begin()];
    std::vector<std::string> names = distinct_names(packet.items);
    for (const targets::Item& item : packet.items) {
        const bool is_opaque = item.field.type == accessors::DataType::block && !item.read_conversion;
        if (!item.hidden && !is_opaque && item.name != "RECEIVED_COUNT") {
            fields_.emplace_back(&item, std::move(names[&item - packet.items.data()]));
        }
    }
}

void LineWriter::append(std::string& out, bool is_stored, const targets::PacketReader& reader) const {
    // A series of its own keeps a recording from overwriting live points of the same time.
    out.append(measurement_).append(is_stored ? ",stored=true" : "");
    accessors::append_integer(out += " RECEIVED_COUNT=", reader.receipt()->count);
    Value raw;
    Value storage;
    for (const auto& [item, name] : fields_) {
        if (!reader.read_within(*item, raw, room_for_item)) {
            continue;
        }
        const Value& value = reader.convert(*item, raw, storage);
        if (const auto* elements = value.get_if<accessors::Array>()) {
            for (std::size_t index = 0; index < std::min(elements->size(), most_elements); ++index) {
                append_field(out, *item, name, "__" + std::to_string(index), (*elements)[index]);
            }
        } else {
            append_field(out, *item, name, "", value);
        }
    }
    out += ' ';
}

}  // namespace groundgate::gateway
