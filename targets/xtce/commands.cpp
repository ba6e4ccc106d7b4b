#include <algorithm>

#include "accessors/text.hpp"
#include "targets/xtce/argument_values.hpp"
#include "targets/xtce/command_outline.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/packets.hpp"

namespace groundgate::targets::xtce {
namespace {

void fix(Item& item, Value value) {
    item.is_fixed = true;
    item.required = false;
    // A fixed 0 where a CCSDS header has its sequence count or length is a placeholder that a protocol fills in, so it
    // must not become an ID value.
    const bool is_filled_later = value == Value(0) && item.field.bit_offset >= 18 &&
                                 item.field.bit_offset + item.field.bit_size <= 48 && item.field.bit_size >= 14;
    if (!item.write_conversion && item.field.is_integer() && !item.field.array_bits && !is_filled_later) {
        item.id_value = value;
    }
    item.default_value = std::move(value);
}

void assign(Leaf& leaf, Value value, const Element& origin) {
    if (!is_valid(leaf, value)) {
        throw Unsupported(origin, "assigning a value that is not valid for its type");
    }
    fix(leaf.item, std::move(value));
}

class CommandReader {
public:
    CommandReader(Library& library, const Element& command, Packet& packet)
        : library_(library), packet_(packet), lineage_(command_lineage_of(library, command)) {}

    void read() {
        for (const Element& link : lineage_) {
            read_own_parts(link);
        }
        CommandOutline outline{
            .arguments = arguments_,
            .containers = command_containers_of(library_, lineage_),
            .fixed_value_of = [&](const Leaf& leaf) { return fixed_value_of(leaf, outline.containers); }};
        if (outline.containers.empty()) {
            refuse(Unsupported(lineage_.back(), lineage_.back().tag() == "MetaCommand"
                                                    ? "a command without a CommandContainer"
                                                    : "BlockMetaCommand"));
            return;
        }
        Layout layout = lay_out(library_, outline);
        if (layout.first_problem) {
            refuse(*layout.first_problem);
        }
        read_leaves(layout.draft, false);
        attempt([&] { apply_restrictions(layout); });
        link_lengths(layout.draft);
        check_arguments(layout);
        check_base_containers(layout, outline.containers.back());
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
        library_.reports.report(reason, "the commands that have it are refused");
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
                    assignments_[path_of(assignment.required_attribute("argumentName"))] = assignment;
                }
            } else if (tag == "DefaultSignificance") {
                read_significance(part);
            } else if (tag == "ContextSignificanceList") {
                library_.reports.report(Unsupported(part), "the worst significance always holds");
                for (const Element& context : part.children()) {
                    read_significance(context.required("Significance"));
                }
            } else if (tag == "ParameterToSetList" || tag == "ParametersToSuspendAlarmsOnSet") {
                library_.reports.leave_out(Unsupported(part), "it is left out");
            } else if (tag != "CommandContainer" && tag != "VerifierSet" && tag != "TransmissionConstraintList" &&
                       (!part.children().empty() || !tag.ends_with("List"))) {
                refuse(Unsupported(part));
            }
        }
    }

    /// Any level that is not known to be below critical makes the command hazardous, even if only a base command has
    /// it.
    void read_significance(const Element& significance) {
        constexpr std::array<std::string_view, 6> lower{"NONE", "NORMAL", "WATCH", "WARNING", "DISTRESS", "VITAL"};
        const std::string level = significance.attribute("consequenceLevel").value_or("normal");
        const std::optional<std::string> reason = significance.attribute("reasonForWarning");
        const auto* rank = std::ranges::find(lower, accessors::to_upper(level));
        if (rank == lower.end()) {
            packet_.hazard = reason.value_or(fmt::format("Its significance is {}", level));
        } else if (rank - lower.begin() > 1) {
            packet_.description += fmt::format("{}[Significance: {}{}]", packet_.description.empty() ? "" : " ", level,
                                               reason ? ". " + *reason : "");
        }
        packet_.meta = {{"SIGNIFICANCE", Array{level, reason.value_or("")}}};
    }

    /// Only a member's name ignores case, since two arguments may differ in nothing else.
    static std::string path_of(const std::string& name) {
        const std::size_t end = std::min(name.find_first_of("/.["), name.size());
        return name.substr(0, end) + dotted_path(name.substr(end));
    }

    /// For deciding an IncludeCondition, while the command is still being laid out.
    Value fixed_value_of(const Leaf& leaf, const std::vector<Element>& containers) const {
        if (const auto found = assignments_.find(leaf.owner.name() + leaf.path);
            leaf.is_argument() && found != assignments_.end()) {
            return value_from_text(leaf, found->second.required_attribute("argumentValue"));
        }
        for (const Element& container : containers) {
            for (const Element& conjunct : conjuncts_of(container["BaseContainer"]["RestrictionCriteria"])) {
                const Comparison comparison(conjunct);
                const Library::Member member =
                    library_.find_parameter(conjunct, comparison.left.attribute("parameterRef").value_or(""));
                if (member.parameter == leaf.owner && member.path == leaf.path && comparison.operation == "==") {
                    return value_from_text(leaf, comparison.value);
                }
            }
        }
        return {};
    }

    void read_leaves(Draft& draft, bool is_record) {
        for (Leaf& leaf : draft.leaves()) {
            if (leaf.record) {
                read_leaves(leaf.record->draft, true);
                link_lengths(leaf.record->draft);
                leaf.item.record = record_of(leaf.record->draft, packet_);
            }
            attempt([&] { read_leaf(draft, leaf, is_record); });
        }
    }

    void read_leaf(const Draft& draft, Leaf& leaf, bool is_in_record) {
        Item& item = leaf.item;
        if (item.is_derived() || !leaf.owner) {
            return;
        }
        if (leaf.type && !leaf.record) {
            read_argument(draft, leaf);
        }
        if (leaf.owner.tag() == "FixedValueEntry") {
            fix(item, item.default_value);
        } else if (!leaf.is_argument() || is_in_record || !read_assignment(leaf)) {
            read_default(leaf);
        }
        item.id_value = leaf.has_fixed_place ? item.id_value : Value();
    }

    void read_argument(const Draft& draft, Leaf& leaf) {
        read_common_parts(library_, leaf);
        if (const Element holder = leaf.type->holder_of("restrictionPattern"); holder.attribute("restrictionPattern")) {
            throw Unsupported(holder, "restrictionPattern");
        }
        if (const Element check = leaf.encoding["ErrorDetectCorrect"]) {
            throw Unsupported(check);
        }
        if (const Element calibrator = leaf.encoding["DefaultCalibrator"]; !calibrator.children().empty()) {
            library_.note_disagreement(calibrator, "which way an argument's calibrator goes",
                                       "it is applied as it stands, from the value given to the raw value");
        }
        read_conversion_and_ranges(draft, leaf);
    }

    /// Applies the ArgumentAssignment to the leaf, or to an aggregate or array that holds it. False if there is none.
    bool read_assignment(Leaf& leaf) {
        const std::string own = leaf.owner.name() + leaf.path;
        for (std::size_t end = 0; end < own.size();) {
            end = std::min(own.find_first_of(".[", end + 1), own.size());
            if (const auto found = assignments_.find(own.substr(0, end)); found != assignments_.end()) {
                const Element& assignment = found->second;
                used_assignments_.insert(found->first);
                assign(leaf, text_of(assignment, "argumentValue").value_for(leaf, own.substr(end), assignment),
                       assignment);
                return true;
            }
        }
        return false;
    }

    GivenText& text_of(const Element& holder, const char* attribute) {
        if (!texts_.contains(holder)) {
            texts_.try_emplace(holder,
                               holder.exact_attribute(attribute).value_or(holder.required_attribute(attribute)));
        }
        return texts_.at(holder);
    }

    void read_default(Leaf& leaf) {
        Item& item = leaf.item;
        item.required = true;
        if (!leaf.initial_value) {
            return;
        }
        const std::string_view path = std::string_view(leaf.path).substr(leaf.initial_value_depth);
        const bool is_one_string =
            item.field.type == DataType::string && path.empty() && !item.field.array_bits && !leaf.is_spelt_out();
        GivenText& given = text_of(leaf.initial_value, "initialValue");
        Value value =
            is_one_string ? initial_text_of(library_, leaf, given.text()) : given.value_for(leaf, path, leaf.owner);
        const auto room = static_cast<std::size_t>(item.field.bit_size / 8);
        if (library_.speaks(XtceDialect::cosmos) && value.get_if<Blob>() != nullptr && value.text().size() < room) {
            value.become<Blob>().bytes.resize(room);
        }
        if (is_valid(leaf, value)) {
            item.default_value = std::move(value);
            item.required = false;
        } else {
            library_.reports.report(Unsupported(leaf.owner, "an initialValue that is not valid for its type"),
                                    "a value must be given");
        }
    }

    /// A command's container may hold parameters, whose values its restrictions then give.
    static void apply_restrictions(Layout& layout) {
        std::vector<Leaf>& leaves = layout.draft.leaves();
        for (const Restriction& restriction : layout.restrictions) {
            const auto equality = as_equality(restriction.viewpoint(layout.draft), restriction.conjunct);
            if (!equality || equality->leaf->item.write_conversion || !equality->leaf->has_fixed_place) {
                throw Unsupported(restriction.conjunct, "in a command, a restriction that gives no one value");
            }
            assign(leaves[equality->leaf - leaves.data()], equality->raw, restriction.conjunct);
        }
    }

    /// An argument that is the size of another is worked out from that.
    void link_lengths(Draft& draft) {
        std::map<std::string_view, Leaf*> by_name;
        for (Leaf& leaf : draft.leaves()) {
            by_name.emplace(leaf.item.name, &leaf);
        }
        for (Leaf& leaf : draft.leaves()) {
            if (!leaf.item.variable_size) {
                continue;
            }
            ItemInput& input = leaf.item.variable_size->length;
            Leaf* length = by_name.contains(input.name) ? by_name.at(input.name) : nullptr;
            if (length == nullptr || !length->type) {
                continue;
            }
            // Without a calibrator, its conversion only checks its ranges.
            input.converted = input.converted || !has_calibrator(*length);
            if (!input.converted && length->type->nearest({"ValidRangeSet", "ValidRange"})) {
                refuse(Unsupported(leaf.owner, "a size from the raw value of a calibrated argument with a range"));
            }
            length->item.required = false;
            length->item.default_value = length->item.is_fixed ? length->item.default_value : 0;
        }
    }

    void check_base_containers(const Layout& layout, const Element& own) {
        for (const Element& link : lineage_) {
            const Element container = link["CommandContainer"];
            if (!container["EntryList"].children().empty() && !layout.containers.contains(container) &&
                packet_.unsupported.empty()) {
                refuse(Unsupported(own, "leaving out the entries of a base command (is a BaseContainer missing?)"));
            }
        }
    }

    /// An argument with no entry, or with several, most likely means that the bytes are not what the author had in
    /// mind, so the command is refused. But Yamcs uses arguments without entries for its links and verifiers, and
    /// ignores an assignment to an argument that does not exist. Its dialect allows both.
    void check_arguments(Layout& layout) {
        const bool is_yamcs = library_.speaks(XtceDialect::yamcs);
        std::set<std::pair<Element, std::string>> placed;
        for (const Leaf& leaf : layout.draft.leaves()) {
            if (leaf.is_argument() && !placed.emplace(leaf.owner, leaf.path).second) {
                refuse(Unsupported(leaf.owner, "an argument with several entries"));
            }
        }
        for (const auto& [name, argument] : arguments_) {
            if (layout.draft.has(argument) || !packet_.unsupported.empty()) {
                continue;
            }
            used_assignments_.insert(name);
            if (is_yamcs || layout.has_omissions) {
                library_.reports.leave_out(Unsupported(argument, "an argument with no entry"), "it cannot be given");
            } else {
                library_.note_disagreement(argument, "an argument with no entry", "its command is refused");
                refuse(Unsupported(argument, "an argument with no entry (is a BaseContainer missing?)"));
            }
        }
        for (const auto& [name, assignment] : assignments_) {
            if (used_assignments_.contains(name) || !packet_.unsupported.empty()) {
                continue;
            }
            if (is_yamcs) {
                library_.reports.warn(
                    assignment.where(),
                    fmt::format("the command has no argument '{}', so this assignment is passed over, as in Yamcs",
                                name));
            } else {
                library_.note_disagreement(assignment, "an assignment to no argument", "its command is refused");
                refuse(
                    Unsupported(assignment, fmt::format("assigning '{}', which is no argument of the command,", name)));
            }
        }
    }

    Library& library_;
    Packet& packet_;
    std::vector<Element> lineage_;
    std::map<std::string, Element> arguments_;
    std::map<std::string, Element> assignments_;  ///< By path_of().
    std::set<std::string> used_assignments_;
    std::map<Element, GivenText> texts_;
};

}  // namespace

void read_command(Library& library, const Element& command, Packet& packet) {
    CommandReader(library, command, packet).read();
}

}  // namespace groundgate::targets::xtce
