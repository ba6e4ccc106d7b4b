#include "tools/cli/gateways.hpp"

#include <algorithm>

#include "gateway/api/control_socket.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {

using accessors::Value;

Gateways::Gateways(const RedisOptions& options) {
    const auto ask_local = [&] {
        folder_ = data_directory_of(options);
        return gateway::ask_through_socket(folder_, accessors::Object{{"ask", "targets"}}, std::chrono::seconds(3));
    };
    if (options.url.empty() || (!options.data_directory.empty() && ask_local())) {
        folder_ = data_directory_of(options);
        place_ = fmt::format("in {}; start one, or give its --data-dir or --redis", folder_.string());
        return;
    }
    const RedisPlace place(options);
    place_ = fmt::format("on {} in the scope {}", place.streams.shown(), place.keys.scope());
    try {
        client_.emplace(place.streams, place.keys);
    } catch (const gateway::RedisError&) {
        const Value local = ask_local().value_or(Value());
        if (local["url"].text() != place.streams.shown() || local["scope"].text() != place.keys.scope()) {
            throw;
        }
    }
}

accessors::Array Gateways::ask(const Value& question, gateway::Duration timeout) {
    gateway::Answers asked;
    if (client_) {
        asked = client_->ask(question, timeout);
    } else if (const auto answer = gateway::ask_through_socket(folder_, question, timeout)) {
        asked = answer->is_null() ? gateway::Answers{.silent = 1} : gateway::Answers{.answers = {*answer}};
    }
    if (asked.silent > 0) {
        throw std::runtime_error("a gateway is there, but does not answer");
    }
    if (asked.answers.empty()) {
        throw std::runtime_error("no gateway is running " + place_);
    }
    return asked.answers;
}

Value Gateways::ask_owner(const Value& question, gateway::Duration timeout) {
    const accessors::Array answers = ask(question, timeout);
    const auto owner = std::ranges::find_if(answers, [](const Value& answer) { return answer["error"].is_null(); });
    if (owner == answers.end()) {
        throw std::runtime_error(std::string(answers.front()["error"].text()));
    }
    return *owner;
}

accessors::Value Gateways::ask_owner_in_time(accessors::Value question, gateway::Duration timeout) {
    if (!client_) {
        question.member("void_after") = gateway::seconds_of(gateway::wall_time()) + gateway::to_seconds(timeout) / 2;
    }
    return ask_owner(question, timeout);
}

accessors::Array Gateways::ask_for_lists(std::string_view subject) {
    accessors::Array all;
    for (const Value& answer : ask(accessors::Object{{"ask", subject}}, std::chrono::seconds(10))) {
        if (!answer["error"].is_null()) {
            throw std::runtime_error(std::string(answer["error"].text()));
        }
        std::ranges::copy(answer["list"].elements(), std::back_inserter(all));
    }
    return all;
}

}  // namespace groundgate::tools
