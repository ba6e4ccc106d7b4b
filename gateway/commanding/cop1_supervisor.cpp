#include "gateway/commanding/cop1_supervisor.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Value;

/// What the key of an interface's standing record starts with.
constexpr std::string_view cop1_prefix = "cop1 ";

std::uint8_t frame_number_in(std::string_view directive, std::string_view value) {
    const auto number = accessors::parse_integer(value);
    if (!number || *number < 0 || *number > 255) {
        throw std::runtime_error(fmt::format("{} takes a number from 0 to 255", directive));
    }
    return static_cast<std::uint8_t>(*number);
}

/// If COP-1 waits but has never stopped, it has not been started yet.
std::string_view reason_to_wait(std::string_view why_stopped) {
    return why_stopped.empty() ? "it has start=manual" : why_stopped;
}

}  // namespace

void Cop1Supervisor::stop_interrupted(JournalWriter& journal, Now now) {
    const JournalState& state = journal.state();
    std::map<std::string, Value> stopped;
    state.for_each_standing(cop1_prefix, [&](std::string_view name, const Value& record) {
        const auto was_outstanding = [name](const CommandNote& note) {
            return note.awaits_clcw && note.interface == name;
        };
        if (state.has_lost_records || std::ranges::any_of(state.interrupted_commands, was_outstanding)) {
            (stopped[std::string(name)] = record).member("interrupted") = true;
        }
    });
    for (auto& [name, record] : stopped) {
        journal.append_standing(std::string(cop1_prefix) + name, std::move(record), now.wall);
    }
}

Cop1Supervisor::Cop1Supervisor(const Parts& parts, const LinkConfig& config, UplinkSession& session,
                               Transmitter& transmitter, Now now)
    : parts_(parts), config_(config), session_(session), transmitter_(transmitter) {
    const Value record = parts.journal.state().find_standing(std::string(cop1_prefix) + config.name());
    why_stopped_ = record["stopped"].text();
    set_parameters_ = record["parameters"].members();
    session_.set_supervisor(this);
    if (record.is_null() ? parts.journal.state().has_lost_records : record["interrupted"].is_true()) {
        stop("the gateway stopped, and frames may have been unacknowledged", "RESTART", now);
    } else if (record.is_null()) {
        save(now);
    }
    session_.direct(
        [&](Fop1& fop, Fop1::Time time) {
            fop.set_parameters(parameters());
            if (!why_stopped_.empty()) {
                fop.note_earlier_frames(time);
            } else if (config.uplink->cop1->starts_by_itself) {
                fop.initiate_with_clcw_check(time);
            }
        },
        now);
}

UplinkSession::Fop1::Parameters Cop1Supervisor::parameters() const {
    Fop1::Parameters all = config_.uplink->cop1->parameters;
    for (const auto& [name, value] : set_parameters_.members()) {
        all.set(name, value.text());
    }
    return all;
}

void Cop1Supervisor::save(Now now) {
    parts_.journal.append_standing(std::string(cop1_prefix) + config_.name(),
                                   accessors::Object{{"stopped", why_stopped_}, {"parameters", set_parameters_}},
                                   now.wall);
    parts_.journal.flush();
}

void Cop1Supervisor::stop(std::string why, std::string_view alarm_state, Now now) {
    why_stopped_ = std::move(why);
    save(now);
    if (!alarm_state.empty()) {
        record_event(Level::error, "stopped: " + why_stopped_, now);
        parts_.alarms.report_incident({{config_.name(), "COP1", "STATE"}, AlarmName::Kind::cop1},
                                      std::string(alarm_state), "COP-1 stopped: " + why_stopped_, now);
    }
}

void Cop1Supervisor::on_alert(Fop1::Alert alert, const std::string& why, std::size_t frames, Now now) {
    const std::string unacknowledged =
        frames == 0 ? "" : fmt::format(", with {} frame{} unacknowledged", frames, frames > 1 ? "s" : "");
    if (alert == Fop1::Alert::term && !directed_by_.empty()) {
        stop(fmt::format("{} terminated it{}", directed_by_, unacknowledged), frames > 0 ? name_of(alert) : "", now);
    } else {
        stop(fmt::format("{} (alert {}){}", why, name_of(alert), unacknowledged), name_of(alert), now);
    }
    // A frame may still be in the system's send buffer. This has the transmitter check whether it may still go.
    transmitter_.note_safeguards_changed();
}

void Cop1Supervisor::on_suspended(Now now) {
    stop("it was suspended, since no CLCW answered in time", "SUSPENDED", now);
}

void Cop1Supervisor::on_active(Now now) {
    parts_.log.info("{}: COP-1 is active, with V(S) {}", config_.name(), session_.fop().vs().value_or(0));
    if (!std::exchange(why_stopped_, "").empty()) {
        save(now);
    }
}

std::string Cop1Supervisor::why_stopped() const {
    return fmt::format("COP-1 waits for an operator: {}. See `groundgate link cop1 {}`", reason_to_wait(why_stopped_),
                       config_.name());
}

std::string Cop1Supervisor::obstacle_to_control_commands() const {
    Safeguards::Objection objection = parts_.safeguards.check_gateway();
    objection = objection ? objection : parts_.safeguards.check_link(config_, "");
    return objection                        ? objection->reason
           : !parts_.safeguards.are_known() ? "Not sent: the safeguards are not known yet"
                                            : "";
}

void Cop1Supervisor::direct(std::string_view directive, std::string_view value, const std::string& user, Now now) {
    if (std::ranges::count(Fop1::Parameters::names, directive) > 0) {
        set_parameter(directive, value, now);
    } else {
        session_.direct(
            [&](Fop1& fop, Fop1::Time time) {
                directed_by_ = directive == "terminate" ? accessors::printable(user) : "";
                obey(directive, value, fop, time);
                directed_by_.clear();
            },
            now);
    }
    const std::string words =
        fmt::format("directive {}{}{}, by {}", directive, value.empty() ? "" : " ", value, accessors::printable(user));
    parts_.log.write(
        {.message = fmt::format("{}: COP-1 {}", config_.name(), words), .user = accessors::printable(user)});
    record_event(Level::info, words, now);
}

void Cop1Supervisor::record_event(Level level, const std::string& words, Now now) {
    parts_.journal.append_event(accessors::Object{{"time", seconds_of(now.wall)},
                                                  {"target_name", config_.name()},
                                                  {"packet_name", "COP1"},
                                                  {"level", name_of(level)},
                                                  {"severity", ""},
                                                  {"source", "COP-1"},
                                                  {"message", words},
                                                  {"remark", "from the ground"}},
                                now.wall);
}

void Cop1Supervisor::obey(std::string_view directive, std::string_view value, Fop1& fop, Fop1::Time time) const {
    if (directive == "unlock" || directive == "set-vr") {
        if (const std::string obstacle = obstacle_to_control_commands(); !obstacle.empty()) {
            throw std::runtime_error(obstacle);
        }
        if (!transmitter_.is_available()) {
            throw std::runtime_error("Interface not connected: " + config_.name());
        }
    }
    if (directive == "set-vr") {
        fop.initiate_with_set_vr(frame_number_in(directive, value));
    } else if (directive == "set-vs") {
        fop.set_vs(frame_number_in(directive, value));
    } else if (directive == "initiate" && value.empty()) {
        fop.initiate_with_clcw_check(time);
    } else if (directive == "initiate-unchecked" && value.empty()) {
        fop.initiate_without_clcw_check();
    } else if (directive == "unlock" && value.empty()) {
        fop.initiate_with_unlock();
    } else if (directive == "resume" && value.empty()) {
        fop.resume(time);
    } else if (directive == "terminate" && value.empty()) {
        fop.alert(Fop1::Alert::term);
    } else {
        throw std::runtime_error(
            "the directives are initiate, initiate-unchecked, unlock, terminate and resume, and with a value set-vr, "
            "set-vs, window, t1, limit and timeout");
    }
}

void Cop1Supervisor::set_parameter(std::string_view name, std::string_view value, Now now) {
    if (const std::string expected = value == "default" ? "" : parameters().set(name, value); !expected.empty()) {
        throw std::runtime_error(fmt::format("{} takes {}, or default for the plugin's value", name, expected));
    }
    accessors::Object changed = set_parameters_.members();
    std::erase_if(changed, [name](const accessors::Member& own) { return own.key == name; });
    if (value != "default") {
        changed.push_back({std::string(name), value});
    }
    set_parameters_ = std::move(changed);
    save(now);
    session_.direct([this](Fop1& fop, Fop1::Time) { fop.set_parameters(parameters()); }, now);
}

Value Cop1Supervisor::describe(Now now) const {
    Value result = session_.describe(now);
    const bool is_stopped = session_.fop().state() == Fop1::State::initial;
    result.member("why_stopped") = !is_stopped ? "" : reason_to_wait(why_stopped_);
    result.member("clcw_link") = config_.clcw_link();
    result.member("set_by_operators") = set_parameters_;
    return result;
}

}  // namespace groundgate::gateway
