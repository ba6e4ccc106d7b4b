#include "targets/xtce/command_checks.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/times.hpp"

namespace groundgate::targets::xtce {
namespace {

double seconds_in(const Element& element, const char* attribute) {
    return seconds_of_duration(element.attribute(attribute).value_or("")).to_double().value_or(0);
}

}  // namespace

void CheckReader::read(const Element& command, Packet& packet) {
    for (const Element& constraint : command["TransmissionConstraintList"].children()) {
        packet.constraints.push_back(read_check(constraint));
        packet.constraints.back().latest_seconds = seconds_in(constraint, "timeOut");
        library_.reports.report(Unsupported(constraint, "checking a TransmissionConstraint"),
                                "the gateway refuses the commands that have one");
    }
    for (const Element& verifier : command["VerifierSet"].children()) {
        CommandCheck& check = packet.verifiers.emplace_back(read_check(verifier));
        const Element window = verifier["CheckWindow"];
        check.stage = verifier.tag().substr(0, verifier.tag().rfind("Verifier"));
        check.earliest_seconds = seconds_in(window, "timeToStartChecking");
        check.latest_seconds = seconds_in(window, "timeToStopChecking");
        check.counts_from_release = window.attribute("timeWindowIsRelativeTo") == "commandRelease";
        library_.reports.leave_out(Unsupported(verifier.parent()), "it is left out", LeftOut::Kind::other,
                                   "the verifiers of " + command.path());
    }
}

CommandCheck CheckReader::read_check(const Element& holder) {
    CommandCheck check{.where = holder.where(), .algorithm = holder["CustomAlgorithm"]["AlgorithmText"].text()};
    std::vector<std::string> parts;
    try {
        for (const Element& part : conjuncts_of(holder)) {
            if (!part.tag().starts_with("CheckWindow") && part.tag() != "ReturnParmRef" &&
                part.tag() != "PercentComplete") {
                parts.push_back(text_of(part));
            }
        }
        check.condition = accessors::join(parts, " and ");
    } catch (const Unsupported&) {
        check.condition.clear();
    }
    return check;
}

std::string CheckReader::text_of(const Element& criterion) {
    const std::string_view tag = criterion.tag();
    if (tag == "ANDedConditions" || tag == "ORedConditions") {
        std::vector<std::string> parts;
        std::ranges::transform(criterion.children(), std::back_inserter(parts),
                               [this](const Element& part) { return text_of(part); });
        return fmt::format("({})", accessors::join(parts, tag == "ANDedConditions" ? " and " : " or "));
    }
    if (tag == "ParameterValueChange") {
        return fmt::format("{} increases by {}", name_of(criterion.required("ParameterRef")),
                           criterion.required("Change").required_attribute("value"));
    }
    if (tag == "ContainerRef") {
        const Element container = library_.follow(criterion, "containerRef", Shelf::container);
        if (const Packet* packet = target_.telemetry.resolve(accessors::to_upper(container.path()))) {
            return packet->full_name() + " RECEIVED_COUNT increases";
        }
    }
    const Comparison comparison(criterion);
    if (comparison.value.find('\'') != std::string::npos) {
        throw Unsupported(criterion);
    }
    return fmt::format("{} {} {}", name_of(comparison.left), comparison.operation,
                       comparison.right                           ? name_of(comparison.right)
                       : parse_number(comparison.value).is_null() ? fmt::format("'{}'", comparison.value)
                                                                  : comparison.value);
}

std::string CheckReader::name_of(const Element& reference) {
    constexpr std::string_view yamcs_arguments = "/yamcs/cmd/arg/";
    const std::string path =
        reference.attribute("argumentRef").value_or(reference.attribute("parameterRef").value_or(""));
    std::string name = fmt::format(
        "<{}>", accessors::to_upper(path.substr(path.starts_with(yamcs_arguments) ? yamcs_arguments.size() : 0)));
    if (!reference.has("argumentRef") && !path.starts_with(yamcs_arguments)) {
        index_items();
        const Library::Member member = library_.find_parameter(reference, path);
        const auto found =
            member.parameter ? names_->find(accessors::to_upper(member.parameter.path()) + member.path) : names_->end();
        if (found == names_->end() || reference.integer("instance", 0) != 0) {
            throw Unsupported(reference);
        }
        name = target_.name + ' ' + found->second;
    }
    return reference.flag("useCalibratedValue", true) ? name : fmt::format("raw({})", name);
}

void CheckReader::index_items() {
    if (names_) {
        return;
    }
    names_.emplace();
    for (const Packet& packet : target_.telemetry) {
        for (const Item& item : packet.items) {
            if (item.aliases.empty()) {
                continue;
            }
            // A short name may be that of another parameter in another packet.
            const auto [entry, is_new] = names_->try_emplace(item.aliases.front(), packet.name + ' ' + item.name);
            entry->second = is_new ? entry->second : "LATEST " + item.aliases.front();
        }
    }
}

}  // namespace groundgate::targets::xtce
