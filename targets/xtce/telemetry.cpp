#include "accessors/text.hpp"
#include "targets/packets/completion.hpp"
#include "targets/xtce/alarms.hpp"
#include "targets/xtce/algorithms.hpp"
#include "targets/xtce/calibrators.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/layout.hpp"
#include "targets/xtce/packets.hpp"

namespace groundgate::targets::xtce {
namespace {

/// `name` is the item's, with those of its target and its packet.
void leave_out_unchecked(Library& library, const Leaf& leaf, const std::string& name) {
    const Element patterned = leaf.type->holder_of("restrictionPattern");
    for (const Element& unchecked : {(*leaf.type)["ValidRange"], leaf.encoding["ErrorDetectCorrect"],
                                     leaf.owner["ParameterProperties"]["ValidityCondition"],
                                     patterned.has("restrictionPattern") ? patterned : Element()}) {
        if (unchecked) {
            const std::string_view what = unchecked == patterned ? "restrictionPattern" : unchecked.tag();
            library.reports.leave_out(Unsupported(unchecked, fmt::format("{} in telemetry", what)), "it is not checked",
                                      LeftOut::Kind::alarm, fmt::format("{} ({})", name, what));
        }
    }
    for (const Element& unused : {(*leaf.type)["ToString"], leaf.owner["ParameterProperties"]["TimeAssociation"]}) {
        if (unused) {
            library.reports.leave_out(Unsupported(unused), "it is left out");
        }
    }
}

/// Yamcs gives a parameter the newest value that the packet has for it, whichever branch that is in.
void join_branches(Draft& draft, Leaf& leaf) {
    const auto earlier_of = [&](const Leaf& later) {
        const Leaf* earlier = later.earlier ? &draft.leaves()[*later.earlier] : nullptr;
        return earlier != nullptr && earlier->repeat == leaf.repeat ? earlier : nullptr;
    };
    if (!leaf.item.presence || earlier_of(leaf) == nullptr) {
        return;
    }
    if (!draft.library().speaks(XtceDialect::yamcs) || leaf.item.is_derived() || leaf.item.field.bit_offset < 0) {
        draft.library().reports.report(Unsupported(leaf.owner, "one name for a parameter that is in several branches"),
                                       "the earlier ones have .1, .2 after it");
        return;
    }
    // Only the last has the parameter's own name, and its aliases.
    for (const Leaf* earlier = earlier_of(leaf); earlier != nullptr && !leaf.item.aliases.empty();
         earlier = earlier_of(*earlier)) {
        leaf.item.presence->otherwise.push_back({.name = earlier->item.name});
    }
}

void read_meaning(Draft& draft, Leaf& leaf, const std::string& name, bool is_in_record) {
    Library& library = draft.library();
    leave_out_unchecked(library, leaf, name);
    join_branches(draft, leaf);
    try {
        read_common_parts(library, leaf);
        leaf.item.read_conversion =
            leaf.item.is_derived() ? leaf.item.read_conversion : read_conversion_of(draft, leaf);
    } catch (const Unsupported& reason) {
        library.reports.report(reason, "the converted value is null");
        leaf.item.read_conversion = null_conversion(reason);
    }
    try {
        if (const Element alarm = leaf.type->nearest({"DefaultAlarm", "ContextAlarmList"});
            is_in_record && !alarm.children().empty()) {
            throw Unsupported(alarm, "an alarm of anything but one number");
        }
        read_alarms(draft, leaf);
    } catch (const Unsupported& reason) {
        library.reports.leave_out(reason, "the parameter has no limits state", LeftOut::Kind::alarm, name);
    }
}

/// `prefix` goes before an item's name in what is reported.
void read_meanings(Draft& draft, const Packet& packet, const std::string& prefix, bool is_record) {
    for (Leaf& leaf : draft.leaves()) {
        if (leaf.record) {
            read_meanings(leaf.record->draft, packet, prefix + leaf.item.name + "[].", true);
            leaf.item.record = record_of(leaf.record->draft, packet);
        } else if (leaf.type && !is_unsupported(leaf.item.read_conversion.get())) {
            read_meaning(draft, leaf, prefix + leaf.item.name, is_record);
        }
    }
}

/// Equalities at fixed offsets become ID items, which take one hash look-up. Only the other criteria become code.
void read_criteria(Layout& layout, const Element& container, Packet& packet) {
    std::vector<Leaf>& leaves = layout.draft.leaves();
    std::vector<std::string> rest;
    for (const Restriction& restriction : layout.restrictions) {
        const Viewpoint view = restriction.viewpoint(layout.draft);
        const std::optional<Equality> equality = as_equality(view, restriction.conjunct);
        if (equality && equality->leaf->has_fixed_place) {
            Item& item = leaves[equality->leaf - leaves.data()].item;
            if (!item.is_identifier() &&
                (item.field.is_bytes() || (item.field.is_integer() && equality->raw.get_if<Integer>() != nullptr))) {
                item.id_value = equality->raw;
            }
            if (item.id_value == equality->raw) {
                continue;
            }
        }
        rest.push_back(code_of(view, restriction.conjunct));
    }
    packet.criteria = rest.empty() ? nullptr : compile(container, accessors::join(rest, " && "));
}

}  // namespace

void read_common_parts(Library& library, Leaf& leaf) {
    const Type& type = *leaf.type;
    std::vector<std::string> symbols;
    std::vector<std::string> names;
    for (const Element& unit : type["UnitSet"].children()) {
        if (unit.attribute("form").value_or("calibrated") != "calibrated") {
            library.reports.leave_out(Unsupported(unit, "a Unit of the raw value"), "it is left out");
            continue;
        }
        const std::string factor = unit.attribute("factor").value_or("1");
        symbols.push_back(fmt::format("{}{}{}", factor == "1" ? "" : factor + "*", unit.text(),
                                      unit.real("power", 1) == 1 ? "" : "^" + *unit.attribute("power")));
        names.push_back(unit.attribute("description").value_or(symbols.back()));
    }
    if (const std::string symbol = accessors::join(symbols, " "); !symbol.empty() && leaf.item.states.empty()) {
        leaf.item.units = {.name = accessors::join(names, " "), .symbol = symbol};
    }
    leaf.item.description = leaf.item.description.empty() ? type.element().description() : leaf.item.description;
    for (const Element& link : type.chain()) {
        allow_only(link, {"UnitSet", "IntegerDataEncoding", "FloatDataEncoding", "StringDataEncoding",
                          "BinaryDataEncoding", "Encoding", "ReferenceTime", "EnumerationList", "ValidRange",
                          "ValidRangeSet", "SizeRangeInCharacters", "ToString", "DefaultAlarm", "ContextAlarmList",
                          "BinaryContextAlarmList", "ByteOrderList"});
    }
}

std::shared_ptr<const Packet> record_of(Draft& draft, const Packet& packet) {
    auto record = std::make_shared<Packet>(Packet{.kind = packet.kind,
                                                  .target_name = packet.target_name,
                                                  .name = packet.name,
                                                  .where = packet.where,
                                                  .is_from_xtce = true});
    draft.move_into(*record);
    accessors::JsonPathCache no_paths;
    Warnings shown_as_null_items;
    complete_packet(*record, no_paths, shown_as_null_items);
    return record;
}

void read_telemetry(Library& library, const Element& container, Packet& packet) {
    Layout layout = lay_out(library, container);
    add_algorithm_outputs(layout.draft);
    read_meanings(layout.draft, packet, packet.full_name() + ' ', false);
    try {
        read_criteria(layout, container, packet);
    } catch (const Unsupported& reason) {
        library.reports.report(reason, "the containers that depend on it are never identified");
        packet.unsupported = reason.where.prefix(reason.what());
    }
    packet.has_open_end = !layout.has_known_end;
    layout.draft.move_into(packet);
}

}  // namespace groundgate::targets::xtce
