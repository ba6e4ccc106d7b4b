#include "targets/commands/whole_arguments.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/commands/command_request.hpp"

namespace groundgate::targets {
namespace {

/// For a binary argument, Yamcs reads "AB12" as hexadecimal, where COSMOS would send the four characters. So text with
/// 0x is taken as bytes, and text that could be either is refused.
Value with_bytes(const Item& parameter, Value value) {
    if (value.get_if<Array>() != nullptr) {
        for (Value& element : value.become<Array>()) {
            element = with_bytes(parameter, std::move(element));
        }
    } else if (const auto* text = value.get_if<std::string>(); text != nullptr && takes_plain_bytes(parameter)) {
        if (auto bytes = accessors::from_hex_literal(*text)) {
            return Blob{std::move(*bytes)};
        }
        if (!text->empty() && accessors::from_hex(*text) && parameter.state_named(*text) == nullptr) {
            throw CommandError(fmt::format("{} takes bytes, and '{}' could be text or hexadecimal; put 0x before bytes",
                                           parameter.name,
                                           parameter.obfuscate ? "*****" : accessors::printable(*text, 40)));
        }
    }
    return value;
}

void add_parts(const Packet& command, const std::string& name, const Value& value, Object& parts) {
    const Item* parameter = command.resolve(name);
    if (parameter != nullptr || !names_a_whole(command, name) ||
        (value.members().empty() && value.elements().empty())) {
        parts.push_back({parameter != nullptr ? parameter->name : name,
                         parameter != nullptr ? with_bytes(*parameter, value) : value});
        return;
    }
    for (const auto& [key, member] : value.members()) {
        add_parts(command, fmt::format("{}.{}", name, accessors::to_upper(key)), member, parts);
    }
    for (std::size_t index = 0; index < value.elements().size(); ++index) {
        add_parts(command, fmt::format("{}[{}]", name, index), value.elements()[index], parts);
    }
}

}  // namespace

const Item* spelt_exactly(const Packet& command, std::string_view name) {
    const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    return command.is_from_xtce && std::ranges::any_of(name, is_small) ? find_by_alias(command.items, name) : nullptr;
}

bool takes_plain_bytes(const Item& parameter) {
    return parameter.field.type == DataType::block && parameter.field.coding == accessors::Coding::packed &&
           (!parameter.write_conversion || parameter.write_conversion->is_users_code());
}

bool names_a_whole(const Packet& command, std::string_view name) {
    return std::ranges::any_of(command.items, [name](const Item& item) {
        return item.name.starts_with(name) && item.name.find_first_of(".[", name.size()) == name.size();
    });
}

Object taken_apart(const Packet& command, const Object& given) {
    Object parts;
    for (const auto& [name, value] : given) {
        const Item* spelt = spelt_exactly(command, name);
        add_parts(command, spelt != nullptr ? spelt->name : accessors::to_upper(name), value, parts);
    }
    return parts;
}

}  // namespace groundgate::targets
