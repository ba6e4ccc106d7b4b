#include "targets/model/item.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::targets {

Accessor accessor_named(std::string_view class_name) {
    return static_cast<Accessor>(
        std::ranges::find(accessor_names, accessors::class_key(class_name), accessors::class_key) -
        accessor_names.begin());
}

const State* Item::state_of(const Value& value) const {
    if (value.is_null()) {
        return nullptr;
    }
    const State* any = nullptr;
    const auto* whole = value.get_if<Integer>();
    for (const State& state : states) {
        // Nearly always both are integers, which need none of the general comparison.
        if (const auto* own = state.value.get_if<Integer>();
            whole != nullptr && own != nullptr && state.last_value.is_null()) {
            if (*own == *whole) {
                return &state;
            }
            continue;
        }
        if (state.value == value || (!state.last_value.is_null() && std::is_gt(compare_numbers(value, state.value)) &&
                                     std::is_lteq(compare_numbers(value, state.last_value)))) {
            return &state;
        }
        if (any == nullptr && state.value.is_null()) {
            any = &state;
        }
    }
    return any;
}

const State* Item::state_named(std::string_view state_name) const {
    const State* alike = nullptr;
    bool is_ambiguous = false;
    for (const State& state : states) {
        if (state.name == state_name) {
            return &state;
        }
        if (accessors::equal_ignoring_case(state.name, state_name)) {
            is_ambiguous = alike != nullptr;
            alike = &state;
        }
    }
    return is_ambiguous ? nullptr : alike;
}

}  // namespace groundgate::targets
