#include "gateway/hosts/class_hosts.hpp"

#include <utility>

#include "gateway/hosts/packet_calls.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using accessors::Value;

namespace {

std::string culprit_for(const targets::PluginClass& own) {
    return own.source.empty() ? own.file.string() : own.where.text();
}

}  // namespace

void ClassHosts::load(const targets::PluginClass& own, const std::string& key) {
    prepare(own, key);
}

ClassHosts::Child& ClassHosts::prepare(const targets::PluginClass& own, const std::string& key) {
    Child& child = children_[{own.target, own.language}];
    if (!child.status) {
        child.status = context_->add_status(fmt::format("{} {} ({})", own.target, role_, own.language));
    }
    for (const std::string& name : {std::string(), culprit_for(own)}) {
        if (const auto pause = child.pauses.find(name);
            pause != child.pauses.end() && pause->second.first.holds(Clock::now())) {
            throw std::runtime_error("it is paused, after this: " + pause->second.second);
        }
    }
    // One that has died while it was idle is no fault of the next class.
    if (child.host && serve_ == nullptr && !child.host->has_failed()) {
        child.host->receive();
        if (child.host->has_failed()) {
            child.status->note_failure(child.host->failure());
            child.status->say(Level::error, child.host->failure());
        }
    }
    if (!child.host || child.host->has_failed()) {
        child.objects.clear();
        child.packet_number = 0;
        child.host = std::make_shared<Host>(
            host_launch(own.language, *own.code, context_->scope), child.status, [this, &child](const Value& call) {
                const std::shared_ptr<Host> asker = child.host;
                asker->answer(call["id"], answer_from([&] {
                                  return serve_ != nullptr ? (*serve_)(call) : answer_about_packets(call, nullptr);
                              }));
            });
        exchange(child, start_call(*own.code, {&own.target, 1}), limits_.load, "", true);
    }
    if (!child.objects.contains(key)) {
        exchange(child, load_call(own, key), limits_.load, culprit_for(own), true);
        child.objects.insert(key);
    }
    return child;
}

Value ClassHosts::call(const targets::PluginClass& own, const Request& request, const Serve& serve) {
    Child& child = prepare(own, request.key);
    Value message = accessors::Object{{"call", request.name}, {"object", request.key}, {"value", request.value}};
    if (std::exchange(child.packet_number, request.packet_number) != request.packet_number) {
        message.member("packet") = request.packet();
    }
    const Serve* const outer = std::exchange(serve_, &serve);
    Value result;
    const std::string failure =
        failure_from([&] { result = exchange(child, std::move(message), limits_.call, culprit_for(own), false); });
    serve_ = outer;
    if (!failure.empty()) {
        throw std::runtime_error(failure);
    }
    return result;
}

Value ClassHosts::exchange(Child& child, Value call, Duration limit, const std::string& culprit,
                           bool pauses_for_errors) {
    const std::shared_ptr<Host> host = child.host;
    std::optional<Value> answer;
    host->call(std::move(call), {limit}, [&answer](const Value& own) { answer = own; });
    host->exchange_until([&answer] { return answer.has_value(); });
    const std::string problem = answer ? error_in(*answer) : host->failure();
    if (answer && problem.empty()) {
        return (*answer)["value"];
    }
    if (!answer || pauses_for_errors) {
        child.pauses[culprit].first.begin(Clock::now());
        child.pauses[culprit].second = problem;
    }
    if (culprit.empty()) {
        host->end(problem);
    }
    child.status->note_failure(problem);
    child.status->say(Level::error, problem);
    throw std::runtime_error(problem);
}

}  // namespace groundgate::gateway
