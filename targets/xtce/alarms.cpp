#include "targets/xtce/alarms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accessors/text.hpp"
#include "targets/xtce/criteria.hpp"

namespace groundgate::targets::xtce {
namespace {

/// From `warning`, or from a tag such as `WarningRange`.
AlarmLevel level_named(std::string_view name) {
    return alarm_level_named(accessors::to_upper(name.substr(0, name.find("Range"))));
}

bool is_red(std::string_view level) {
    return level_named(level) >= AlarmLevel::critical;
}

/// Tightens the red or the yellow limits to `range`. An XTCE range holds the values that do not raise its alarm.
void narrow(LimitsBands& bands, const Element& range, bool is_of_red) {
    const std::array<double*, 4> bounds{&bands.red_low, &bands.yellow_low, &bands.yellow_high, &bands.red_high};
    for (const bool is_low : {true, false}) {
        const std::size_t index = is_low ? (is_of_red ? 0 : 1) : (is_of_red ? 3 : 2);
        const Value inclusive = range.number(is_low ? "minInclusive" : "maxInclusive");
        const auto bound =
            (inclusive.is_null() ? range.number(is_low ? "minExclusive" : "maxExclusive") : inclusive).to_double();
        if (bound && (*bound == *bounds[index] ? inclusive.is_null() : (*bound > *bounds[index]) == is_low)) {
            *bounds[index] = *bound;
            bands.is_lenient[index] = !inclusive.is_null();
        }
    }
}

LimitsBands open_bands() {
    return {std::string(default_limits_set), -HUGE_VAL, -HUGE_VAL, HUGE_VAL, HUGE_VAL, {}, {true, true, true, true}};
}

LimitsBands bands_of(const Element& ranges) {
    allow_only(ranges, {"WatchRange", "WarningRange", "DistressRange", "CriticalRange", "SevereRange"});
    if (ranges.attribute("rangeForm") == "inside") {
        throw Unsupported(ranges, "the rangeForm inside");
    }
    LimitsBands bands = open_bands();
    for (const Element& range : ranges.children()) {
        narrow(bands, range, false);
        if (is_red(range.tag())) {
            narrow(bands, range, true);
        }
    }
    if (bands.yellow_low > bands.yellow_high) {
        throw Unsupported(ranges, "a set of ranges that leaves no value normal");
    }
    return bands;
}

/// A bound such as 0.1 lies between two 32-bit floats, and means the one that would be sent for it.
void round_to_32_bits(LimitsBands& bands) {
    for (double* bound : {&bands.red_low, &bands.yellow_low, &bands.yellow_high, &bands.red_high}) {
        *bound = std::abs(*bound) <= std::numeric_limits<float>::max() ? double{static_cast<float>(*bound)} : *bound;
    }
}

LimitsState colour_of(const std::string& level) {
    return level == "normal" ? LimitsState::green : is_red(level) ? LimitsState::red : LimitsState::yellow;
}

std::string usual_level_of(const Element& alarm) {
    return alarm.attribute("defaultAlarmLevel").value_or("normal");
}

/// The alarm level of each of the item's states.
std::vector<std::string> levels_of_states(const Leaf& leaf, const Element& alarm) {
    const Item& item = leaf.item;
    std::vector<std::string> levels(item.states.size(), usual_level_of(alarm));
    for (const Element& entry : alarm["EnumerationAlarmList"].children()) {
        const std::string label =
            entry.required_attribute(entry.attribute("enumerationValue") ? "enumerationValue" : "enumerationLabel");
        const State* named = leaf.labels.named(item, label);
        named = named != nullptr ? named : leaf.labels.of_value(item, parse_number(label));
        if (named == nullptr || named->value.is_null()) {
            throw Unsupported(entry, "an alarm for a label that the type lacks");
        }
        for (const std::size_t position : leaf.labels.namesakes(item, *named)) {
            levels[position] = entry.required_attribute("alarmLevel");
        }
    }
    return levels;
}

/// The thresholds of some ranges, as this item and this dialect read them.
LimitsBands as_read(LimitsBands bands, const Library& library, const Leaf& leaf) {
    const Field& field = leaf.item.field;
    if (field.type == DataType::floating && field.bit_size == 32 && !has_calibrator(leaf)) {
        round_to_32_bits(bands);
    }
    bands.is_lenient = library.speaks(XtceDialect::cosmos) ? std::array<bool, 4>{} : bands.is_lenient;
    return bands;
}

AlarmRange range_of(const Library& library, const Leaf& leaf, const Element& range) {
    LimitsBands bands = open_bands();
    narrow(bands, range, false);
    bands = as_read(std::move(bands), library, leaf);
    return {level_named(range.tag()), bands.yellow_low, bands.yellow_high, bands.is_lenient[1], bands.is_lenient[2]};
}

/// Reads a default alarm or a context alarm. The caller adds the condition of the latter.
LimitsContext read_alarm(const Library& library, const Leaf& leaf, const Element& alarm) {
    const Item& item = leaf.item;
    allow_only(alarm, {item.states.empty() ? "StaticAlarmRanges" : "EnumerationAlarmList", "ContextMatch"});
    const bool is_number = item.field.is_number() || item.is_derived() || leaf.is_spelt_out();
    if (item.field.array_bits || !is_number || leaf.type->kind() == "AbsoluteTime") {
        throw Unsupported(alarm, "an alarm of anything but one number");
    }
    LimitsContext result{.limits =
                             Limits{.enabled = !alarm.flag("disabled", false),
                                    .persistence = std::max<std::int64_t>(alarm.integer("minViolations", 1), 1),
                                    .conformance = std::max<std::int64_t>(alarm.integer("minConformance", 1), 1)}};
    AlarmLevels levels;
    for (const std::string& level : levels_of_states(leaf, alarm)) {
        result.colors.push_back(colour_of(level));
        levels.of_states.push_back(level_named(level));
    }
    if (item.states.empty()) {
        result.limits.sets.push_back(as_read(bands_of(alarm["StaticAlarmRanges"]), library, leaf));
        for (const Element& range : alarm["StaticAlarmRanges"].children()) {
            levels.ranges.push_back(range_of(library, leaf, range));
        }
    }
    result.levels = std::make_shared<const AlarmLevels>(std::move(levels));
    return result;
}

}  // namespace

void read_alarms(const Draft& draft, Leaf& leaf) {
    Item& item = leaf.item;
    const Element usual = (*leaf.type)["DefaultAlarm"];
    const bool has_usual = !usual.children().empty() || usual.has("defaultAlarmLevel");
    std::vector<Element> alarms = leaf.type->nearest({"ContextAlarmList", "BinaryContextAlarmList"}).children();
    std::erase_if(alarms, [](const Element& alarm) { return alarm.flag("disabled", false); });
    const auto colours_the_rest = [](const Element& alarm) { return usual_level_of(alarm) != "normal"; };
    if (!item.states.empty() && (colours_the_rest(usual) || std::ranges::any_of(alarms, colours_the_rest))) {
        item.states.push_back({.name = "(NO LABEL)"});
    }
    // All the alarms are read before any is stored. If a context alarm is unsupported, the default limits alone would
    // show a wrong colour in that context, so the item must get none.
    std::vector<LimitsContext> contexts;
    for (const Element& alarm : alarms) {
        contexts.push_back(read_alarm(draft.library(), leaf, alarm));
        contexts.back().condition = compile(alarm, code_of_all(draft.from(leaf), alarm.required("ContextMatch")));
    }
    if (has_usual && (contexts.empty() || !usual.flag("disabled", false))) {
        LimitsContext own = read_alarm(draft.library(), leaf, usual);
        item.limits = std::move(own.limits);
        item.levels = std::move(own.levels);
        for (std::size_t position = 0; position < item.states.size(); ++position) {
            item.states[position].color = own.colors[position];
        }
    }
    item.limits.enabled = item.limits.enabled || !contexts.empty();
    item.limits_contexts = std::move(contexts);
}

}  // namespace groundgate::targets::xtce
