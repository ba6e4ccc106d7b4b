#include "targets/packets/item_inputs.hpp"

#include <algorithm>

namespace groundgate::targets {
namespace {

/// What is wrong, if the packet has no such item.
std::optional<std::string> tie(const Packet& packet, std::string_view scope, ItemInput& input) {
    if (const Item* source = packet.find(std::string(scope) + input.name)) {
        input.index = source - packet.items.data();
    } else if (const auto* found = std::ranges::find(receipt_item_names, input.name);
               found != receipt_item_names.end()) {
        input.index = packet.items.size() + (found - receipt_item_names.begin());
    } else {
        return fmt::format("reads '{}', which is not an item of {}{}", input.name, packet.full_name(),
                           did_you_mean_one_of(input.name, packet.items));
    }
    return std::nullopt;
}

void tie_conversion(const Packet& packet, const Item& item, std::shared_ptr<Conversion>& conversion,
                    Warnings& warnings) {
    for (ItemInput& input : conversion ? conversion->inputs() : std::span<ItemInput>()) {
        const auto problem = tie(packet, item.scope(), input);
        if (problem && !conversion->is_users_code()) {
            throw ConfigError(item.where, "the conversion of {} {}", item.name, *problem);
        }
        if (problem) {
            warnings.add(item.where, "the conversion of {} cannot run: it {}", item.name, *problem);
            conversion = std::make_shared<UnsupportedConversion>(std::string(conversion->describe()["class"].text()));
            return;
        }
    }
}

void tie_size(const Packet& packet, Item& item) {
    ItemInput& length = item.variable_size->length;
    if (const auto problem = tie(packet, item.scope(), length)) {
        throw ConfigError(item.where, "the VARIABLE_BIT_SIZE of {} {}", item.name, *problem);
    }
    const Item* source = length.index < packet.items.size() ? &packet.items[length.index] : nullptr;
    if (source == nullptr || (source >= &item && source->field.bit_offset >= 0) || source->field.array_bits) {
        throw ConfigError(item.where, "the size of {} must come from one number that precedes it", item.name);
    }
}

/// Follows what reading `item` reads in turn. A cycle runs out of steps like any other excess.
void check_input_steps(const Packet& packet, const Item& origin, const Item& item, int& steps) {
    constexpr int max_steps = 256;
    for (const ItemInput& input : item.read_conversion ? item.read_conversion->inputs() : std::span<ItemInput>()) {
        if (++steps > max_steps) {
            throw ConfigError(origin.where, "the conversion of {} depends on itself, or on over {} other reads",
                              origin.name, max_steps);
        }
        const bool is_own = input.index < packet.items.size();
        const Item* source = is_own                                  ? &packet.items[input.index]
                             : input.name.starts_with("PACKET_TIME") ? packet.find("PACKET_TIME")
                                                                     : nullptr;
        if (source != nullptr && (input.converted || source->is_derived() || !is_own)) {
            check_input_steps(packet, origin, *source, steps);
        }
    }
}

}  // namespace

void tie_inputs(Packet& packet, Warnings& warnings) {
    for (Item& item : packet.items) {
        tie_conversion(packet, item, item.read_conversion, warnings);
        tie_conversion(packet, item, item.write_conversion, warnings);
        if (packet.has_variable_sizes && item.is_identifier() && item.field.bit_offset >= 0) {
            throw ConfigError(item.where, "the ID item {} cannot follow an item of variable size", item.name);
        }
        if (item.variable_size && packet.accessor == Accessor::binary) {
            if (item.variable_size->has_length_item()) {
                tie_size(packet, item);
            }
            packet.has_variable_sizes = true;
        }
    }
    for (Processor& processor : packet.processors) {
        if (const auto problem = tie(packet, "", processor.input)) {
            throw ConfigError(processor.where, "the processor {} {}", processor.name, *problem);
        }
    }
    for (const Item& item : packet.items) {
        int steps = 0;
        check_input_steps(packet, item, item, steps);
    }
}

}  // namespace groundgate::targets
