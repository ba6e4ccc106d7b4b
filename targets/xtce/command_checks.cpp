#include "targets/xtce/command_checks.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/operations/condition.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/times.hpp"

namespace groundgate::targets::xtce {
namespace {

double seconds_in(const Element& element, const char* attribute) {
    return seconds_of_duration(element.attribute(attribute).value_or("")).to_double().value_or(0);
}

/// Nothing for a stage that does not yet show that the vehicle has accepted the command.
std::optional<CommandCheck::Kind> kind_of_verifier(const Element& verifier) {
    using enum CommandCheck::Kind;
    const std::string_view tag = verifier.tag();
    const Element set = verifier.parent();
    if (tag == "ReceivedVerifier") {
        const bool has_better = set["AcceptedVerifier"] || set["QueuedVerifier"] || set["ExecutionVerifier"];
        return !has_better || verifier.attribute("name") == "Accepted" ? std::optional(accepted) : std::nullopt;
    }
    return tag == "CompleteVerifier"        ? std::optional(completed)
           : tag == "FailedVerifier"        ? std::optional(failed)
           : tag.ends_with("RangeVerifier") ? std::nullopt
                                            : std::optional(accepted);
}

/// The parameter that a verifier's algorithm reads under this name. Null if there is none.
Element algorithm_input(const Element& verifier, std::string_view name) {
    for (const Element& input : verifier["CustomAlgorithm"]["InputSet"].children()) {
        if (input.attribute("inputName") == name) {
            return input;
        }
    }
    return {};
}

}  // namespace

void CheckReader::read(const Element& command, Packet& packet) {
    for (const Element& constraint : command["TransmissionConstraintList"].children()) {
        packet.constraints.push_back({.where = constraint.where(), .text = condition_in(constraint)});
    }
    const std::vector<Element> verifiers = command["VerifierSet"].children();
    const std::string request_id_item = find_request_id(verifiers);
    for (const Element& verifier : verifiers) {
        const Element window = verifier["CheckWindow"];
        const double seconds = seconds_in(window, "timeToStopChecking");
        const auto kind = kind_of_verifier(verifier);
        if (!kind) {
            library_.reports.leave_out(Unsupported(verifier), "it is left out", LeftOut::Kind::other,
                                       fmt::format("the {} of {}", verifier.tag(), command.path()));
        } else if (!request_id_item.empty() && algorithm_input(verifier, "rcvdSeq")) {
            PusVerification& pus = packet.pus ? *packet.pus : packet.pus.emplace();
            pus.request_id_item = request_id_item;
            double& latest = kind == CommandCheck::Kind::accepted ? pus.acceptance_seconds : pus.completion_seconds;
            latest = std::max(latest, seconds);
        } else {
            packet.verifiers.push_back(
                {.kind = *kind,
                 .where = verifier.where(),
                 .text = seconds > 0 ? condition_in(verifier) : "",
                 .earliest_seconds = seconds_in(window, "timeToStartChecking"),
                 .latest_seconds = seconds,
                 .counts_from_release = window.attribute("timeWindowIsRelativeTo") == "commandRelease"});
        }
    }
}

/// Yamcs verifies by PUS service 1 with a class of its own. We do that without it, and need only the place of the
/// request ID, whose APID is one of its inputs. Empty if there is no such verifier.
std::string CheckReader::find_request_id(const std::vector<Element>& verifiers) {
    constexpr std::int64_t bits_before_apid = 5;
    for (const Element& verifier : verifiers) {
        const Element apid = algorithm_input(verifier, "rcvdApid");
        if (!apid || verifier["CustomAlgorithm"]["AlgorithmText"].text().find("Pus1Verifier") == std::string::npos) {
            continue;
        }
        const Element parameter = library_.find_parameter(apid, apid.required_attribute("parameterRef")).parameter;
        std::string path = parameter ? accessors::to_upper(parameter.path()) : "";
        for (const Packet& report : target_.telemetry) {
            const Item* item = report.resolve(path);
            if (item != nullptr && item->field.bit_offset % 8 == bits_before_apid) {
                return path;
            }
        }
    }
    return "";
}

std::string CheckReader::condition_in(const Element& holder) {
    std::vector<std::string> parts;
    try {
        for (const Element& part : conjuncts_of(holder)) {
            if (!part.tag().starts_with("CheckWindow") && part.tag() != "ReturnParmRef" &&
                part.tag() != "PercentComplete") {
                parts.push_back(text_of(part));
            }
        }
    } catch (const Unsupported&) {
        return "";
    }
    return accessors::join(parts, " and ");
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
        const std::string change = criterion.required("Change").required_attribute("value");
        const bool is_downward = change.starts_with('-');
        return fmt::format("{} {} by {}", name_of(criterion.required("ParameterRef")),
                           is_downward ? "decreases" : "increases", change.substr(is_downward ? 1 : 0));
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
    if (path == "/yamcs/cmdHist/ccsds-seqcount") {
        return fmt::format("<{}>", sequence_count_parameter);
    }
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
            // A parameter that is in several packets is read from LATEST by its full path, since its short name may
            // mean another parameter elsewhere.
            const auto [entry, is_new] = names_->try_emplace(item.aliases.front(), packet.name + ' ' + item.name);
            entry->second = is_new ? entry->second : "LATEST " + item.aliases.front();
        }
    }
}

}  // namespace groundgate::targets::xtce
