#include "targets/model/item_inputs.hpp"

namespace groundgate::targets {
namespace {

void tie_inputs(const Packet& packet, const Item& item, Conversion* conversion) {
    for (ItemInput& input : conversion != nullptr ? conversion->inputs() : std::span<ItemInput>()) {
        const Item* source = packet.find(input.name);
        if (source == nullptr) {
            throw ConfigError(item.where, "the conversion of {} reads '{}', which is not an item of {}{}", item.name,
                              input.name, packet.full_name(), did_you_mean_one_of(input.name, packet.items));
        }
        input.index = source - packet.items.data();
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
        if (const Item& source = packet.items[input.index]; input.converted || source.is_derived()) {
            check_input_steps(packet, origin, source, steps);
        }
    }
}

}  // namespace

void tie_conversions(Packet& packet) {
    for (const Item& item : packet.items) {
        tie_inputs(packet, item, item.read_conversion.get());
        tie_inputs(packet, item, item.write_conversion.get());
    }
    for (const Item& item : packet.items) {
        int steps = 0;
        check_input_steps(packet, item, item, steps);
    }
}

}  // namespace groundgate::targets
