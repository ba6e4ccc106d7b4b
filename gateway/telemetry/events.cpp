#include "gateway/telemetry/events.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

/// Flight software pads its text with zeros, whatever type the definition gives it.
std::string event_text(const targets::Reading& reading, std::size_t longest = 200) {
    std::string text = reading.state.empty() && !reading.value.is_null() ? plain_text(reading.value) : reading.state;
    if (const accessors::Array& letters = reading.value.elements(); !letters.empty()) {
        text.clear();
        std::ranges::transform(letters, std::back_inserter(text),
                               [](const accessors::Value& letter) { return static_cast<char>(letter.integer()); });
    }
    std::ranges::replace_if(text, accessors::is_space, ' ');
    return accessors::printable(accessors::trim(std::string_view(text).substr(0, text.find('\0'))), longest);
}

/// By the colour of the item's state if it has one, or else by the words of cFS, F Prime, PUS and syslog.
Level level_of_severity(const std::string& severity, targets::LimitsState colour) {
    const auto has_any = [name = accessors::to_upper(severity)](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words, [&name](auto word) { return name.find(word) != std::string::npos; });
    };
    if (colour != targets::LimitsState::none) {
        return is_red(colour) ? Level::error : is_yellow(colour) ? Level::warn : Level::info;
    }
    return has_any({"ERR", "CRIT", "FATAL", "SEVERE", "HIGH", "ALERT", "EMERG"}) ? Level::error
           : has_any({"WARN", "WATCH", "DISTRESS", "MEDIUM", "LOW"})             ? Level::warn
                                                                                 : Level::info;
}

}  // namespace

void Events::use(std::span<const targets::EventRule> rules) {
    rules_.reset();
    for (const targets::EventRule& rule : rules) {
        (rules_ ? *rules_ : rules_.emplace()).all()[telemetry_type(rule.packet.target, rule.packet.packet)] = &rule;
    }
}

void Events::observe(const ReceivedPacket& received) {
    if (const targets::EventRule* rule = rules_ ? entry_for(*rules_, received) : nullptr) {
        record(*rule, received);
    }
}

void Events::record(const targets::EventRule& rule, const ReceivedPacket& received) {
    const std::string message = event_text(received.read(rule.message), longest_message);
    std::string severity = rule.severity.empty() ? "" : event_text(received.read(rule.severity));
    if (const auto named = rule.severity_names.find(severity); named != rule.severity_names.end()) {
        severity = accessors::printable(named->second);
    }
    const Level level = level_of_severity(severity, received.limits_of(rule.severity).sample);
    std::vector<std::string> sources;
    sources.reserve(rule.sources.size());
    for (const std::string& item : rule.sources) {
        sources.push_back(event_text(received.read(item)));
    }
    const std::string source = accessors::join(sources, " ");
    const std::string_view doubt = received.record.stored                           ? "stored"
                                   : received.reception.origin == Origin::injection ? "injected"
                                   : received.reception.has_bad_crc                 ? "bad CRC"
                                                                                    : "";
    accessors::Value event = accessors::Object{{"time", seconds_of(received.record.received_time())},
                                               {"target_name", rule.packet.target},
                                               {"packet_name", rule.packet.packet},
                                               {"level", name_of(level)},
                                               {"severity", severity},
                                               {"source", source},
                                               {"message", message},
                                               {"remark", doubt}};
    journal_.append_event(event, received.record.time);
    if (Throttle& throttle = messages_[static_cast<std::size_t>(level)]; throttle.admit(received.reception.time)) {
        const auto spaced = [](std::string_view word) { return word.empty() ? "" : fmt::format(" {}", word); };
        log_.write(
            {.level = level,
             .message = fmt::format("{} event{}{}: {}{}{}", rule.packet.target, spaced(severity), spaced(source),
                                    message, doubt.empty() ? "" : fmt::format(" ({})", doubt), throttle.note())});
    }
    event.member("number") = ++count_;
    recent_.push_back(std::move(event));
    if (recent_.size() > most_recent) {
        recent_.pop_front();
    }
    if (listener_) {
        listener_(recent_.back());
    }
}

}  // namespace groundgate::gateway
