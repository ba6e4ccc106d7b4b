#include "tools/cli/shown_quality.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::tools {

using accessors::Value;
using gateway::Quality;

accessors::Array ShownQuality::ask() {
    try {
        if (!client_) {
            client_.emplace(place_.streams, place_.keys);
        }
        gateway::Answers asked = client_->ask(
            accessors::Object{{"ask", "quality"}, {"target", target_}, {"packets", packets_}}, std::chrono::seconds(2));
        if (asked.silent > 0) {
            // A late answer must not pass for that of the next question.
            client_.reset();
        }
        return std::move(asked.answers);
    } catch (const gateway::RedisError&) {
        // Values can be read from a replica, where no gateway listens.
        client_.reset();
        return {};
    }
}

bool ShownQuality::refresh() {
    Value earlier = std::exchange(answers_, accessors::Object{});
    for (const Value& answer : ask()) {
        for (const auto& [name, quality] : answer["packets"].members()) {
            // Of two gateways that have the target, the one with the newest packet wrote the values.
            Value& known = answers_.member(name);
            if (known.is_null() || known["received_time"].to_double() < quality["received_time"].to_double()) {
                known = quality;
            }
        }
    }
    return std::ranges::any_of(packets_, [&](const Value& name) {
        return !(earlier[name.text()]["packet"] == answers_[name.text()]["packet"]);
    });
}

ShownQuality::Verdict ShownQuality::of(const std::string& packet, const Value& values) const {
    const Value& answer = answers_[packet];
    const auto received = values["RECEIVED_TIMESECONDS"].to_double();
    if (!received) {
        return {};
    }
    if (answer.is_null()) {
        return {Quality::stale, "no gateway answers for it"};
    }
    if (answer["received_time"].is_null()) {
        return {Quality::stale, "the gateway has not received it"};
    }
    if (!is_live(packet)) {
        return {Quality::stale, std::string(answer["why"].text())};
    }
    const double lag = *answer["received_time"].to_double() - *received;
    if (values["RECEIVED_COUNT"].integer() < answer["received_count"].integer() &&
        lag > answer["stale_after_s"].to_double()) {
        return {Quality::stale, "the gateway has a much newer one"};
    }
    return {Quality::live, "", answer["items"]};
}

}  // namespace groundgate::tools
