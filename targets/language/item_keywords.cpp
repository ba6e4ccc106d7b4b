#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"

namespace groundgate::targets {
namespace {

using Context = DefinitionContext;
using enum PacketKind;

Value state_value(const Statement& statement, const Item& item) {
    const std::string& text = statement.arg(1);
    if (text == "ANY" || (!item.field.is_bytes() && accessors::equal_ignoring_case(text, "ANY"))) {
        return {};
    }
    if (item.field.is_bytes() || item.field.type == DataType::boolean) {
        return typed_arg(statement, 1, {.type = item.field.type});
    }
    if (Value number = accessors::parse_number(text); !number.is_null()) {
        return number;
    }
    return text;
}

void add_state(const Statement& statement, Context& context) {
    Item& item = context.item(statement);
    if (item.units || !item.limits.sets.empty()) {
        throw ConfigError(statement.where, "STATE cannot follow {}", item.units ? "UNITS" : "LIMITS");
    }
    State state{.name = accessors::to_upper(statement.arg(0)), .value = state_value(statement, item)};
    if (item.field.is_number() && !item.read_conversion && !item.write_conversion && state.value.to_bytes()) {
        if (!context.has_cosmos4_names) {
            throw ConfigError(statement.where,
                              "the state's value must be a number or ANY, not '{}'; write STATE <name> <value>",
                              statement.arg(1));
        }
        // COSMOS 4 accepts such a state, though no value ever matches it.
        context.warnings.leave_out(
            {LeftOut::Kind::other,
             fmt::format("the state {} of {} {}", statement.arg(0), context.open_packet->full_name(), item.name),
             statement.where, fmt::format("its value, {}, is not a number", statement.arg(1))});
        return;
    }
    if (statement.args.size() > 2 && context.open_packet->kind == telemetry) {
        check_argument_count(statement, "<name> <value> [GREEN|YELLOW|RED]", 2, 3);
        constexpr std::array colors{LimitsState::green, LimitsState::yellow, LimitsState::red};
        state.color = colors[choice_arg(statement, 2, "colour", {"GREEN", "YELLOW", "RED"})];
        item.limits.enabled = true;
    } else if (statement.args.size() > 2) {
        state.messages_disabled = choice_arg(statement, 2, "state's mark", {"HAZARDOUS", "DISABLE_MESSAGES"}) == 1;
        if (state.messages_disabled) {
            check_argument_count(statement, "<name> <value> DISABLE_MESSAGES", 3, 3);
        } else {
            state.hazard = statement.arg_or_empty(3);
        }
    }
    State* earlier = context.lists->find(context.list_key(statement), item.states, state.name, &State::name);
    if (earlier == nullptr) {
        item.states.push_back(std::move(state));
    } else {
        context.warnings.add(statement.where, "the state {} is defined again, which replaces it", state.name);
        *earlier = std::move(state);
    }
}

LimitsBands read_bands(const Statement& statement) {
    LimitsBands bands{.set = accessors::to_upper(statement.arg(0)),
                      .red_low = float_arg(statement, 3, "red low limit"),
                      .yellow_low = float_arg(statement, 4, "yellow low limit"),
                      .yellow_high = float_arg(statement, 5, "yellow high limit"),
                      .red_high = float_arg(statement, 6, "red high limit")};
    if (bands.red_low > bands.yellow_low || bands.yellow_low >= bands.yellow_high ||
        bands.yellow_high > bands.red_high) {
        throw ConfigError(statement.where, "limits need red low <= yellow low < yellow high <= red high");
    }
    if (statement.args.size() == 8) {
        throw ConfigError(statement.where, "a green low limit needs a green high limit");
    }
    if (statement.args.size() == 9) {
        const double low = float_arg(statement, 7, "green low limit");
        const double high = float_arg(statement, 8, "green high limit");
        if (bands.yellow_low > low || low >= high || high > bands.yellow_high) {
            throw ConfigError(statement.where, "limits need yellow low <= green low < green high <= yellow high");
        }
        bands.green = {.low = low, .high = high};
    }
    return bands;
}

void add_limits(const Statement& statement, Context& context) {
    Item& item = context.item(statement, telemetry);
    Limits& limits = item.limits;
    if (!item.states.empty()) {
        throw ConfigError(statement.where, "an item with states cannot have LIMITS; give its states colours");
    }
    LimitsBands bands = read_bands(statement);
    if (limits.sets.empty() && bands.set != default_limits_set) {
        throw ConfigError(statement.where, "the DEFAULT limits must come before those of {}", bands.set);
    }
    limits.persistence = std::max<std::int64_t>(integer_arg(statement, 1, "persistence"), 1);
    limits.enabled = choice_arg(statement, 2, "initial state", {"DISABLED", "ENABLED"}) == 1;
    LimitsBands& kept =
        context.lists->find_or_add(context.list_key(statement), limits.sets, bands.set, &LimitsBands::set);
    kept = std::move(bands);
    if (kept.set == default_limits_set) {
        item.limits_contexts.clear();
    }
    // If the item's XTCE alarm could not be read, these limits replace it, so it no longer counts as left out.
    if (context.open_packet->is_from_xtce) {
        std::erase_if(context.warnings.left_out,
                      [name = context.open_packet->full_name() + ' ' + item.name](const LeftOut& part) {
                          return part.kind == LeftOut::Kind::alarm && part.what == name;
                      });
    }
    if (item.field.array_bits) {
        context.warnings.add(statement.where, "{} is an array, so its limits are not checked", item.name);
    }
}

void set_format(const Statement& statement, Context& context) {
    try {
        context.item(statement).format = std::make_shared<const FormatString>(statement.arg(0));
    } catch (const accessors::ValueError& error) {
        throw ConfigError(statement.where, "the format '{}' cannot be used: {}", statement.arg(0), error.what());
    }
}

void set_units(const Statement& statement, Context& context) {
    context.item(statement).units = {.name = statement.arg(0), .symbol = statement.arg(1)};
}

void set_description(const Statement& statement, Context& context) {
    context.item(statement).description = statement.arg(0);
}

void set_key(const Statement& statement, Context& context) {
    Item& item = context.item(statement);
    item.key = statement.arg(0);
    item.key_line = statement.where;
}

void set_overflow(const Statement& statement, Context& context) {
    context.item(statement).field.overflow =
        static_cast<accessors::Overflow>(choice_arg(statement, 0, "overflow rule", accessors::overflow_names));
}

template <bool Item::* Flag>
void set_flag(const Statement& statement, Context& context) {
    context.item(statement).*Flag = true;
}

void set_required(const Statement& statement, Context& context) {
    context.item(statement, command).required = true;
}

template <Value Item::* Bound>
void set_bound(const Statement& statement, Context& context) {
    Item& item = context.item(statement, command);
    if (item.field.array_bits || (!item.field.is_number() && !item.is_derived())) {
        context.warnings.add(statement.where, "{} is not one number, so {} is not checked", item.name,
                             statement.keyword);
    } else {
        item.*Bound = bound_arg(statement, 0, item.field);
    }
}

void set_default(const Statement& statement, Context& context) {
    Item& item = context.item(statement, command);
    item.default_value = typed_arg(statement, 0, item.field);
}

constexpr auto item_table = std::to_array<Keyword<Context>>({
    {"STATE", "<name> <value> [GREEN|YELLOW|RED | HAZARDOUS [why] | DISABLE_MESSAGES]", 2, 4, add_state},
    {"LIMITS",
     "<set> <persistence> <ENABLED|DISABLED> <red low> <yellow low> <yellow high> <red high> [<green low> <green "
     "high>]",
     7, 9, add_limits},
    {"FORMAT_STRING", "<printf format>", 1, 1, set_format},
    {"UNITS", "<full name> <abbreviation>", 2, 2, set_units},
    {"DESCRIPTION", "<text>", 1, 1, set_description},
    {"KEY", "<JSONPath>", 1, 1, set_key},
    {"OVERFLOW", "<ERROR|ERROR_ALLOW_HEX|TRUNCATE|SATURATE>", 1, 1, set_overflow},
    {"OVERLAP", "", 0, 0, set_flag<&Item::overlap>},
    {"OBFUSCATE", "", 0, 0, set_flag<&Item::obfuscate>},
    {"REQUIRED", "", 0, 0, set_required},
    {"MINIMUM_VALUE", "<value>", 1, 1, set_bound<&Item::minimum>},
    {"MAXIMUM_VALUE", "<value>", 1, 1, set_bound<&Item::maximum>},
    {"DEFAULT_VALUE", "<value>", 1, 1, set_default},
});

}  // namespace

DefinitionKeywords item_keywords() {
    return item_table;
}

}  // namespace groundgate::targets
