#include <algorithm>
#include <cmath>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/xtce/calibrators.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/layout.hpp"
#include "targets/xtce/packets.hpp"

namespace groundgate::targets::xtce {
namespace {

struct Bounds {
    Value lowest;
    Value highest;
};

Bounds bounds_of(const Element& range, bool is_whole) {
    const auto bound = [&](const char* inclusive, const char* exclusive, int inward) {
        const Value excluded = range.number(exclusive);
        if (excluded.is_null()) {
            return range.number(inclusive);
        }
        const auto* whole = excluded.get_if<Integer>();
        return is_whole && whole != nullptr ? Value(*whole + inward)
                                            : Value(std::nextafter(*excluded.to_double(), inward * HUGE_VAL));
    };
    return {bound("minInclusive", "minExclusive", 1), bound("maxInclusive", "maxExclusive", -1)};
}

std::string code_within(const std::vector<Bounds>& ranges, std::string_view subject) {
    std::vector<std::string> tests;
    tests.reserve(ranges.size());
    for (const auto& [lowest, highest] : ranges) {
        tests.push_back(fmt::format("{}.between?({}, {})", subject, literal_of(lowest.is_null() ? -HUGE_VAL : lowest),
                                    literal_of(highest.is_null() ? HUGE_VAL : highest)));
    }
    return accessors::join(tests, " || ");
}

/// One range of the value that is given is a range as any other. The rest can only be refused by the conversion.
void read_conversion_and_ranges(const Draft& draft, Leaf& leaf) {
    const Type& type = *leaf.type;
    Item& item = leaf.item;
    std::string code = write_code_of(draft, leaf);
    const Element set = type["ValidRangeSet"] ? type["ValidRangeSet"] : type["ValidRange"];
    const bool is_of_raw =
        !code.empty() && !(set.flag("validRangeAppliesToCalibrated", true) &&
                           type.holder_of("validRangeAppliesToCalibrated").flag("validRangeAppliesToCalibrated", true));
    std::vector<Bounds> ranges;
    for (const Element& range : set.tag() == "ValidRange" ? std::vector{set} : set.children()) {
        ranges.push_back(bounds_of(range, code.empty() && item.field.is_integer()));
    }
    if (ranges.size() == 1 && !is_of_raw && !item.field.array_bits) {
        item.minimum = ranges.front().lowest;
        item.maximum = ranges.front().highest;
    } else if (!ranges.empty()) {
        code = fmt::format("raw = ({})\nraw if {}", code.empty() ? "value" : code,
                           code_within(ranges, is_of_raw ? "raw" : "value"));
    } else if (const Element size = type["SizeRangeInCharacters"]) {
        code = "value if " + code_within({bounds_of(size, true)}, "value.to_s.size");
    }
    if (code.empty() && item.field.is_integer() && !item.field.array_bits) {
        const accessors::IntegerRange range = integer_range(item.field.type, item.field.bit_size);
        item.minimum = item.minimum.is_null() ? range.lowest : item.minimum;
        item.maximum = item.maximum.is_null() ? range.highest : item.maximum;
    }
    item.write_conversion = code.empty() ? nullptr : compile(leaf.encoding, code);
}

/// An aggregate's or an array's is JSON, of which `path` picks a part.
Value given_value(const Leaf& leaf, const std::string& text, std::string_view path, const Element& origin) {
    Value value = text;
    if (!path.empty() || leaf.item.field.array_bits) {
        value = accessors::parse_json(text).value_or(Value());
    }
    while (!path.empty()) {
        const std::string_view step = path.substr(1, path.find_first_of(".[", 1) - 1);
        const auto index = static_cast<std::size_t>(parse_number(step.substr(0, step.size() - 1)).integer());
        const auto member = std::ranges::find(
            value.members(), step, [](const accessors::Member& own) { return accessors::to_upper(own.key); });
        value = Value(path.front() == '[' ? (index < value.elements().size() ? value.elements()[index] : Value())
                      : member != value.members().end() ? member->value
                                                        : Value());
        path.remove_prefix(step.size() + 1);
    }
    const auto convert = [&](const Value& part) {
        Value result = part.is_null() ? Value() : value_from_text(leaf, plain_text(part));
        if (result.is_null() ||
            (leaf.item.field.is_integer() && !leaf.item.write_conversion && result.get_if<Integer>() == nullptr)) {
            throw Unsupported(origin, fmt::format("the value '{}' for {}", text, leaf.item.name));
        }
        return result;
    };
    if (!leaf.item.field.array_bits || value.get_if<Array>() == nullptr) {
        return convert(leaf.item.field.array_bits ? Value() : value);
    }
    for (Value& element : value.become<Array>()) {
        element = convert(element);
    }
    return value;
}

void fix(Item& item, Value value) {
    item.is_fixed = true;
    item.required = false;
    // Zeros where a CCSDS header has its count and its length are left for a protocol to fill.
    const bool is_filled_later = value == Value(0) && item.field.bit_offset >= 18 &&
                                 item.field.bit_offset + item.field.bit_size <= 48 && item.field.bit_size >= 14;
    if (!item.write_conversion && item.field.is_integer() && !item.field.array_bits && !is_filled_later) {
        item.id_value = value;
    }
    item.default_value = std::move(value);
}

class CommandReader {
public:
    CommandReader(Library& library, const Element& command, Packet& packet)
        : library_(library), packet_(packet), lineage_{command} {
        while (const Element base = lineage_.front()["BaseMetaCommand"]) {
            if (lineage_.size() == Library::max_nesting) {
                throw ConfigError(command.where(), "this command is its own base, or has over {} bases",
                                  Library::max_nesting);
            }
            lineage_.insert(lineage_.begin(), library.follow(base, "metaCommandRef", Shelf::command));
        }
    }

    void read() {
        for (const Element& link : lineage_) {
            read_own_parts(link);
        }
        if (!container_) {
            refuse(Unsupported(lineage_.back(), lineage_.back().tag() == "MetaCommand"
                                                    ? "a command without a CommandContainer"
                                                    : "BlockMetaCommand"));
            return;
        }
        Layout layout = lay_out(library_, container_, &arguments_);
        if (layout.first_problem) {
            refuse(*layout.first_problem);
        }
        for (Leaf& leaf : layout.draft.leaves()) {
            attempt([&] { read_leaf(layout.draft, leaf); });
        }
        attempt([&] { apply_restrictions(layout.draft); });
        check_arguments(layout.draft);
        layout.draft.move_into(packet_);
    }

private:
    template <typename Step>
    void attempt(const Step& step) {
        try {
            step();
        } catch (const Unsupported& reason) {
            refuse(reason);
        }
    }

    void refuse(const Unsupported& reason) {
        library_.report(reason, "the commands that have it are refused");
        packet_.unsupported = packet_.unsupported.empty() ? reason.where.prefix(reason.what()) : packet_.unsupported;
    }

    void read_own_parts(const Element& command) {
        for (const Element& part : command.children()) {
            const std::string_view tag = part.tag();
            if (tag == "ArgumentList") {
                for (const Element& argument : part.children()) {
                    if (!arguments_.try_emplace(argument.name(), argument).second) {
                        throw ConfigError(argument.where(), "the command already has an argument {}", argument.name());
                    }
                }
            } else if (tag == "BaseMetaCommand") {
                attempt([&] { allow_only(part, {"ArgumentAssignmentList"}); });
                for (const Element& assignment : part["ArgumentAssignmentList"].children()) {
                    assignments_[assignment.required_attribute("argumentName")] = assignment;
                }
            } else if (tag == "CommandContainer") {
                container_ = part;
            } else if (tag == "DefaultSignificance") {
                read_significance(part);
            } else if (tag == "ContextSignificanceList") {
                library_.report(Unsupported(part), "the worst significance always holds");
                for (const Element& context : part.children()) {
                    read_significance(context.required("Significance"));
                }
            } else if (tag == "VerifierSet" || tag == "ParameterToSetList" || tag == "ParametersToSuspendAlarmsOnSet") {
                library_.report(Unsupported(part), "it is left out");
            } else if (!part.children().empty() || !tag.ends_with("List")) {
                refuse(Unsupported(part));
            }
        }
    }

    /// A level that is not known to be below critical counts, and so does that of a base.
    void read_significance(const Element& significance) {
        constexpr std::array<std::string_view, 6> lower{"NONE", "NORMAL", "WATCH", "WARNING", "DISTRESS", "VITAL"};
        const std::string level = significance.attribute("consequenceLevel").value_or("normal");
        if (std::ranges::count(lower, accessors::to_upper(level)) == 0) {
            packet_.hazard =
                significance.attribute("reasonForWarning").value_or(fmt::format("Its significance is {}", level));
        }
    }

    void read_leaf(const Draft& draft, Leaf& leaf) {
        Item& item = leaf.item;
        if (item.is_derived() || !leaf.owner) {
            return;
        }
        if (!leaf.type) {
            fix(item, item.default_value);
        } else {
            read_argument(draft, leaf);
        }
        item.id_value = leaf.has_fixed_place ? item.id_value : Value();
    }

    void read_argument(const Draft& draft, Leaf& leaf) {
        Item& item = leaf.item;
        read_common_parts(leaf);
        if (const Element check = leaf.encoding["ErrorDetectCorrect"]) {
            throw Unsupported(check);
        }
        if (!leaf.encoding["DefaultCalibrator"].children().empty()) {
            library_.report(Unsupported(leaf.encoding["DefaultCalibrator"], "inverting an argument's calibrator"),
                            "it is applied as it stands, from the value given to the raw value");
        }
        std::set<std::string> labels;
        if (std::ranges::any_of(item.states,
                                [&labels](const State& state) { return !labels.insert(state.name).second; })) {
            throw Unsupported(leaf.type->element(), "a label for several values of an argument");
        }
        read_conversion_and_ranges(draft, leaf);
        for (const auto& [name, assignment] : assignments_) {
            std::string assigned = accessors::to_upper(name);
            std::ranges::replace(assigned, '/', '.');
            const std::string own = accessors::to_upper(leaf.owner.name()) + leaf.path;
            if (leaf.owner.tag() == "Argument" && own.starts_with(assigned) &&
                (own == assigned || own[assigned.size()] == '.' || own[assigned.size()] == '[')) {
                used_assignments_.insert(name);
                fix(item, given_value(leaf, assignment.required_attribute("argumentValue"),
                                      std::string_view(own).substr(assigned.size()), assignment));
                return;
            }
        }
        const auto of_whole = leaf.path.empty() ? std::nullopt : leaf.owner.attribute("initialValue");
        item.required = !of_whole && !leaf.initial_value;
        if (!item.required) {
            item.default_value =
                given_value(leaf, of_whole ? *of_whole : *leaf.initial_value, of_whole ? leaf.path : "", leaf.owner);
        }
    }

    /// A command's container may hold parameters, whose values its restrictions then give.
    void apply_restrictions(Draft& draft) const {
        for (const Element& link : lineage_of(library_, container_)) {
            for (const Element& conjunct : conjuncts_of(link["BaseContainer"]["RestrictionCriteria"])) {
                const std::optional<Equality> equality = as_equality(draft, conjunct);
                if (!equality || equality->leaf->item.write_conversion || !equality->leaf->has_fixed_place) {
                    throw Unsupported(conjunct, "in a command, a restriction that gives no one value");
                }
                fix(draft.leaves()[equality->leaf - draft.leaves().data()].item, equality->raw);
            }
        }
    }

    /// An argument without exactly one place most likely means that the bytes are not what its author had in mind.
    void check_arguments(Draft& draft) {
        std::set<std::pair<Element, std::string>> placed;
        std::set<Element> owners;
        for (Leaf& leaf : draft.leaves()) {
            owners.insert(leaf.owner);
            if (leaf.owner.tag() == "Argument" && !placed.emplace(leaf.owner, leaf.path).second) {
                refuse(Unsupported(leaf.owner, "an argument with several entries"));
            }
            for (Leaf& length : leaf.item.variable_size ? std::span(draft.leaves()) : std::span<Leaf>()) {
                const bool is_computed = length.item.name == leaf.item.variable_size->length.name;
                if (is_computed && length.item.is_fixed) {
                    refuse(Unsupported(leaf.owner, "a dynamic size from an assigned argument"));
                }
                length.item.required = length.item.required && !is_computed;
                length.item.default_value = is_computed ? Value(0) : length.item.default_value;
            }
        }
        for (const auto& [name, argument] : arguments_) {
            if (!owners.contains(argument) && packet_.unsupported.empty()) {
                refuse(Unsupported(argument, "an argument with no entry (is a BaseContainer missing?)"));
            }
        }
        for (const auto& [name, assignment] : assignments_) {
            if (!used_assignments_.contains(name) && packet_.unsupported.empty()) {
                throw ConfigError(assignment.where(), "the command has no argument '{}'", name);
            }
        }
    }

    Library& library_;
    Packet& packet_;
    std::vector<Element> lineage_;
    std::map<std::string, Element> arguments_;
    std::map<std::string, Element> assignments_;
    std::set<std::string> used_assignments_;
    Element container_;
};

}  // namespace

void read_command(Library& library, const Element& command, Packet& packet) {
    CommandReader(library, command, packet).read();
}

}  // namespace groundgate::targets::xtce
