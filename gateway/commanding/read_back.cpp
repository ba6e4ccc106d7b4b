#include "gateway/commanding/read_back.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "accessors/coercion.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "accessors/wide_integer.hpp"
#include "targets/commands/command_buffer.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::Value;
using targets::Item;

/// How near the bytes come to what was meant, nearest first.
enum class Match { same, rounded, padded, ends_at_zero, same_bits, other };

bool is_narrow_float(const Item& parameter) {
    return parameter.accessor == targets::Accessor::binary && parameter.field.type == accessors::DataType::floating &&
           parameter.field.bit_size == 32;
}

template <typename Change>
Value each_element(const Item& parameter, const Value& value, const Change& change) {
    if (!parameter.field.array_bits || value.get_if<Array>() == nullptr) {
        return change(value);
    }
    Array changed;
    std::ranges::transform(value.elements(), std::back_inserter(changed), change);
    return changed;
}

Value shortened(const Item& parameter, const Value& value) {
    return each_element(parameter, value, [&parameter](const Value& element) {
        const auto* real = element.get_if<double>();
        return real != nullptr && is_narrow_float(parameter) ? Value(accessors::shortest_as_float(*real)) : element;
    });
}

Match match_numbers(const Item& parameter, const Value& meant, const Value& typed, const Value& held) {
    const accessors::Field& field = parameter.field;
    if (meant == held || meant == shortened(parameter, held) ||
        (std::isnan(*typed.to_double()) && std::isnan(*held.to_double()))) {
        return Match::same;
    }
    if (typed == held || (is_narrow_float(parameter) && shortened(parameter, typed) == shortened(parameter, held))) {
        // A conversion's arithmetic leaves noise in the last digits, as in 1785.0000000000002.
        constexpr double noise = 1e-9;
        const bool is_noise = parameter.write_conversion && meant.get_if<double>() != nullptr &&
                              std::abs(*meant.to_double() - *held.to_double()) < noise;
        return meant.is_number() && !is_noise ? Match::rounded : Match::same;
    }
    const bool is_signed =
        field.type == accessors::DataType::signed_int && parameter.accessor == targets::Accessor::binary;
    const auto* negative = held.get_if<accessors::Integer>();
    const bool takes_unsigned = field.overflow == accessors::Overflow::error_allow_hex || field.bit_size == 1;
    return is_signed && takes_unsigned && negative != nullptr &&
                   typed == Value(*negative + (accessors::Integer{1} << field.bit_size))
               ? Match::same_bits
               : Match::other;
}

Match match_element(const Item& parameter, const Value& meant, const Value& held) {
    // An integer of over 64 bits may be given as text, and is refused unless it fits exactly.
    if (is_wide_integer(parameter.field) && meant.to_bytes() &&
        parameter.field.overflow == accessors::Overflow::error) {
        return Match::same;
    }
    Value typed = meant;
    coerce({.type = parameter.field.type}, typed);
    if (typed.is_number() && held.is_number()) {
        return match_numbers(parameter, meant, typed, held);
    }
    if (typed == held || !typed.to_bytes() || !held.to_bytes()) {
        return typed == held ? Match::same : Match::other;
    }
    const std::string_view given = typed.text();
    const std::string_view kept = held.text();
    if (kept.starts_with(given) && kept.find_first_not_of('\0', given.size()) == std::string_view::npos) {
        return Match::padded;
    }
    const bool is_text = parameter.field.type == accessors::DataType::string;
    return is_text && given.starts_with(kept) && given[kept.size()] == '\0' ? Match::ends_at_zero : Match::other;
}

Match match(const Item& parameter, const Value& meant, const Value& held) {
    // Each record was built as a command of its own, and one of XTCE is refused unless every value fits exactly.
    if (parameter.record) {
        return meant.elements().size() == held.elements().size() ? Match::same : Match::other;
    }
    if (!parameter.field.array_bits) {
        return match_element(parameter, meant, held);
    }
    const Array& given = meant.elements();
    const Array& kept = held.elements();
    Match worst = kept.size() == given.size() ? Match::same : kept.size() > given.size() ? Match::padded : Match::other;
    for (std::size_t index = 0; index < std::min(given.size(), kept.size()); ++index) {
        worst = std::max(worst, match_element(parameter, given[index], kept[index]));
    }
    return worst;
}

std::string words_for(Match match, const Item& parameter, const Value& meant, const Value& held) {
    constexpr std::size_t longest = 80;
    if (match == Match::same) {
        return "";
    }
    const auto spelt = [&parameter](const Value& value) { return spelling_of(parameter, value, longest); };
    const std::string sent = spelt(shortened(parameter, held));
    const std::string origin = parameter.write_conversion ? fmt::format("converts to {}, and ", spelt(meant)) : "";
    switch (match) {
        case Match::rounded:
            // Nobody expects a conversion's result to be exact as a float.
            return parameter.write_conversion && !parameter.field.is_integer()
                       ? ""
                       : fmt::format("{}is {} to {}", origin, parameter.field.is_integer() ? "cut" : "rounded", sent);
        case Match::padded:
            return meant.elements().size() < held.elements().size()
                       ? fmt::format("is padded with zeros from {} to {} values", meant.elements().size(),
                                     held.elements().size())
                       : fmt::format("is padded with zeros to {} bytes", parameter.field.bit_size / 8);
        case Match::ends_at_zero:
            return "has a zero byte, at which its text ends";
        case Match::same_bits:
            return fmt::format("{}has the bits of {}", origin, sent);
        default:
            return fmt::format("{}would go out as {}", origin, sent);
    }
}

/// What the bytes should hold. Null if that cannot be known.
Value expected_in(const targets::Packet& command, const Item& parameter, accessors::ByteView bytes,
                  const Value& meant) {
    targets::Conversion* conversion = parameter.write_conversion.get();
    // A plugin's code may give another result if it is run again, so it is only looked at for a silent overflow.
    if (meant.is_null() ||
        (conversion != nullptr && conversion->is_users_code() &&
         (parameter.field.overflow == accessors::Overflow::error || !conversion->inputs().empty()))) {
        return {};
    }
    const Value resolved = each_element(parameter, meant, [&parameter](const Value& element) {
        const targets::State* state = state_called(parameter, element);
        return state != nullptr ? state->value : element;
    });
    return conversion != nullptr ? targets::CommandBuffer(command, bytes).convert(parameter, resolved) : resolved;
}

void append_spelling(std::string& out, const Value& value, std::size_t limit) {
    if (const auto* elements = value.get_if<Array>()) {
        out += '[';
        for (auto element = elements->begin(); element != elements->end() && out.size() <= limit; ++element) {
            append_spelling(out += element == elements->begin() ? "" : ", ", *element, limit);
        }
        out += ']';
    } else if (const auto* blob = value.get_if<accessors::Blob>(); blob != nullptr && !blob->bytes.empty()) {
        out += "0x" + accessors::to_upper(accessors::to_hex(value.text().substr(0, limit)));
    } else if (value.to_bytes()) {
        out += '\'';
        for (const char character : value.text().substr(0, limit)) {
            (out += character == '\'' || character == '\\' ? "\\" : "") += character;
        }
        out += '\'';
    } else {
        append_plain_text(out, value);
    }
}

}  // namespace

const targets::State* state_called(const Item& parameter, const Value& value) {
    const auto* name = value.get_if<std::string>();
    const auto found =
        name != nullptr ? std::ranges::find(parameter.states, *name, &targets::State::name) : parameter.states.end();
    return found != parameter.states.end() ? &*found : nullptr;
}

Value as_operators_read(const Item& parameter, const Value& value) {
    return each_element(parameter, value, [&parameter](const Value& element) {
        Value shown = shortened(parameter, element);
        // The name of a range, or of ANY, would hide which value it is.
        const auto state = std::ranges::find_if(parameter.states, [&](const targets::State& own) {
            return !own.value.is_null() && (own.value == element || own.value == shown);
        });
        return state != parameter.states.end() ? Value(state->name) : shown;
    });
}

ReadBack read_back(const targets::Packet& command, const Item& parameter, const targets::PacketReader& reader,
                   accessors::ByteView bytes, const Value& meant) {
    Value held;
    if (!parameter.is_derived()) {
        reader.read_raw(parameter, held);
    }
    ReadBack result{.parameter = &parameter, .value = meant};
    if (held.is_null()) {
        result.difference = meant.is_null() || parameter.is_derived() ? "" : "cannot be read back from the bytes";
        return result;
    }
    const targets::Conversion* conversion = parameter.write_conversion.get();
    Match nearness = Match::same;
    if (const Value expected = expected_in(command, parameter, bytes, meant); !expected.is_null()) {
        nearness = match(parameter, expected, held);
        result.difference = words_for(nearness, parameter, expected, held);
        // A plugin's code may overflow on purpose, as for a checksum.
        result.is_wrong = nearness == Match::other && (conversion == nullptr || !conversion->is_users_code());
    }
    // A text template takes each value whole, so the bytes are right. It is only reading them back that is ambiguous.
    if (result.is_wrong && parameter.accessor == targets::Accessor::text) {
        return {
            .parameter = &parameter, .value = meant, .difference = "cannot be told from its neighbours in the text"};
    }
    // Two states may have one value, and the one that was chosen is then the one to name.
    const bool keeps_meant = (parameter.record && nearness == Match::same && !meant.is_null()) ||
                             nearness == Match::ends_at_zero ||
                             (nearness == Match::same && state_called(parameter, meant) != nullptr) ||
                             (conversion != nullptr && !meant.is_null());
    if (!keeps_meant) {
        result.value = conversion != nullptr ? held : as_operators_read(parameter, held);
    }
    held = shortened(parameter, held);
    if (!(result.value == held) && (conversion != nullptr || !parameter.states.empty())) {
        result.raw = std::move(held);
    }
    return result;
}

std::string spelling_of(const Item& parameter, const Value& value, std::size_t limit) {
    if (parameter.obfuscate) {
        return "*****";
    }
    std::string text;
    append_spelling(text, value, limit);
    const std::string size = text.size() <= limit       ? ""
                             : value.to_bytes()         ? fmt::format(" ({} bytes)", value.text().size())
                             : value.elements().empty() ? ""
                                                        : fmt::format(" ({} values)", value.elements().size());
    return accessors::printable(text, limit) + size;
}

}  // namespace groundgate::gateway
