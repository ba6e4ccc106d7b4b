#include "gateway/commanding/preconditions.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/commanding/validators.hpp"

namespace groundgate::gateway {
namespace {

/// Why a precondition cannot rest on this value, in words that follow its name. Empty if it can.
std::string doubt_about_value(const LatestValues::Found& found, double greatest_age) {
    const PacketQuality& quality = found.quality;
    const double age = to_seconds(quality.age);
    if (quality.quality == Quality::never_received) {
        return "has not been received";
    }
    // A precondition that gives its own greatest age is held to that, and not to the packet's usual period.
    if (quality.quality == Quality::stale && (!quality.is_only_overdue || greatest_age == 0)) {
        return "is stale: " + quality.why;
    }
    if (greatest_age > 0 && age > greatest_age) {
        return fmt::format("is stale: it is {:.1f} s old, and may be {} s", age, greatest_age);
    }
    return found.is_overridden ? "is overridden" : found.reading.value.is_null() ? "is unreadable" : "";
}

/// Empty if it holds.
std::string why_unmet(const targets::CommandCheck& check, const targets::Packet& command,
                      const targets::BuiltCommand& built, const LatestValues& values, Now now) {
    if (!check.condition) {
        return "groundgate cannot check it";
    }
    const targets::Condition& condition = *check.condition;
    std::vector<targets::Reading> readings = condition.first_readings(
        command, built.bytes, &command == built.definition ? built.unconverted : accessors::Object());
    for (std::size_t index = 0; index < readings.size(); ++index) {
        if (const targets::Operand& operand = condition.operands[index]; !operand.sources.empty()) {
            LatestValues::Found found = values.read(operand.sources, operand.is_raw, now);
            if (const std::string doubt = doubt_about_value(found, check.latest_seconds); !doubt.empty()) {
                return operand.name + ' ' + doubt;
            }
            readings[index] = std::move(found.reading);
        }
    }
    if (condition.holds(readings)) {
        return "";
    }
    return condition.uses(targets::Operand::Kind::telemetry) ? condition.describe(readings)
                                                             : "the command's parameters do not fit it";
}

}  // namespace

std::string UnmetPrecondition::describe() const {
    return fmt::format("precondition{}, '{}', does not hold: {}", number > 0 ? fmt::format(" {}", number) : "",
                       accessors::printable(text, 500), why);
}

std::vector<UnmetPrecondition> unmet_preconditions(const targets::BuiltCommand& built, const targets::Catalog& catalog,
                                                   const LatestValues& values, Now now) {
    std::vector<UnmetPrecondition> unmet;
    const targets::Packet& own = *built.definition;
    const auto add_those_of = [&](const targets::Packet& command) {
        for (std::size_t index = 0; index < command.constraints.size(); ++index) {
            const targets::CommandCheck& check = command.constraints[index];
            if (std::string why = why_unmet(check, command, built, values, now);
                !why.empty() && std::ranges::count(unmet, check.text, &UnmetPrecondition::text) == 0) {
                unmet.push_back({&command == &own ? index + 1 : 0, check.text, std::move(why)});
            }
        }
    };
    add_those_of(own);
    for (const targets::Packet& other : catalog.find(own.target_name)->commands) {
        if (!other.constraints.empty() && &other != &own && could_pass_for(built, other)) {
            add_those_of(other);
        }
    }
    return unmet;
}

std::vector<std::string> waivers_in(const accessors::Value& list) {
    std::vector<std::string> waivers;
    for (const accessors::Value& waiver : list.elements()) {
        waivers.emplace_back(waiver.text());
    }
    return waivers;
}

std::vector<std::string> waived_preconditions(const targets::Packet& command, std::span<const std::string> waivers) {
    std::vector<std::string> texts;
    for (const std::string& waiver : waivers) {
        const std::size_t known = texts.size();
        const bool is_for_validator = accessors::equal_ignoring_case(waiver, validator_waiver);
        if (command.runs_validator && (is_for_validator || accessors::equal_ignoring_case(waiver, "all"))) {
            texts.emplace_back(validator_waiver);
        }
        for (std::size_t index = 0; index < command.constraints.size(); ++index) {
            const std::string& text = command.constraints[index].text;
            if (waiver == text || waiver == std::to_string(index + 1) ||
                accessors::equal_ignoring_case(waiver, "all")) {
                texts.push_back(text);
            }
        }
        if (texts.size() == known && !is_for_validator && !accessors::equal_ignoring_case(waiver, "all")) {
            throw targets::CommandError(fmt::format("{} has no precondition '{}' to waive; it has {}",
                                                    command.full_name(), accessors::printable(waiver),
                                                    command.constraints.size()));
        }
    }
    return texts;
}

std::optional<Outcome> check_preconditions(Command& command, const LatestValues& values, Now now) {
    std::vector<std::string> waived;
    std::vector<std::string> barring;
    for (const UnmetPrecondition& unmet :
         unmet_preconditions(command.built, *command.definitions->catalog, values, now)) {
        (std::ranges::count(command.waivers, unmet.text) > 0 ? waived : barring).push_back(unmet.describe());
    }
    const targets::Packet& definition = *command.built.definition;
    if (command.validation && !command.validation->objection.empty()) {
        barring.push_back(
            fmt::format("its validator, {}, stops it: {}", definition.validator, command.validation->objection));
    } else if (!command.validation && definition.runs_validator) {
        waived.push_back("its validator, " + definition.validator);
    }
    if (!barring.empty()) {
        return Outcome::refused(Refusal::precondition, "Not sent: " + accessors::join(barring, "; "));
    }
    command.note.waived = accessors::join(waived, "; ");
    return std::nullopt;
}

}  // namespace groundgate::gateway
