#include "gateway/hosts/action_hosts.hpp"

#include <algorithm>
#include <utility>

#include "gateway/hosts/packet_calls.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

namespace {

template <typename Queue>
typename Queue::value_type take_front(Queue& queue) {
    typename Queue::value_type first = std::move(queue.front());
    queue.pop_front();
    return first;
}

}  // namespace

ActionHosts::ActionHosts(EventLoop& loop, HostContext& context, std::string role, bool takes_turns)
    : loop_(loop),
      context_(context),
      role_(std::move(role)),
      takes_turns_(takes_turns),
      turn_(loop, [this] { advance(); }),
      timer_(loop, [this] { advance(); }) {}

bool ActionHosts::add(Action action) {
    const targets::PluginClass& own = *action.code;
    std::shared_ptr<Child>& child = children_[{own.code.get(), own.target, own.language}];
    if (!child) {
        child = std::make_shared<Child>();
        child->code = own.code;
        child->status = context_.add_status(fmt::format("{} {} ({})", own.target, role_, own.language));
    }
    if (child->waiting.size() >= most_waiting) {
        return false;
    }
    child->waiting.push_back(std::move(action));
    turn_.schedule();
    return true;
}

void ActionHosts::use(const targets::PluginCode* code) {
    code_ = code;
    if (!children_.empty()) {
        turn_.schedule();
    }
}

void ActionHosts::advance() {
    for (const auto& [name, child] : children_) {
        advance(*child, Clock::now());
    }
    std::erase_if(children_, [this](const auto& entry) {
        const Child& child = *entry.second;
        return child.code.get() != code_ && child.waiting.empty() && child.running.empty();
    });
}

void ActionHosts::advance(Child& child, Instant now) {
    while (!child.waiting.empty() && !child.is_loading) {
        if (now > child.waiting.front().start_by) {
            take_front(child.waiting)
                .done(Object{
                    {"error", child.host ? "its turn came too late" : "it is paused, after this: " + child.failure}});
        } else if (child.pause.holds(now) || (takes_turns_ && !child.running.empty())) {
            timer_.waker()(std::min(child.waiting.front().start_by + Duration(1),
                                    child.host ? Instant::max() : child.pause.ends_at()));
            break;
        } else if (!child.host) {
            start(child);
        } else if (child.host->has_failed()) {
            break;
        } else {
            child.objects.contains(child.waiting.front().key) ? begin(child) : load(child);
        }
    }
    if (child.driver) {
        child.driver->update();
    }
}

void ActionHosts::start(Child& child) {
    const targets::PluginClass& own = *child.waiting.front().code;
    child.host = std::make_unique<Host>(host_launch(own.language, *own.code, context_.scope), child.status,
                                        [this, &child](const Value& call) { serve(child, call); });
    child.driver.emplace(
        loop_, *child.host,
        HostDriver::Events{.on_failure = [this, &child](const std::string& reason) { on_failure(child, reason); }});
    child.is_loading = true;
    child.host->call(start_call(*own.code, {&own.target, 1}), {host_load_time}, [this, &child](const Value& answer) {
        if (const std::string error = error_in(answer); !error.empty()) {
            child.host->end(error);
        }
        child.is_loading = false;
        turn_.schedule();
    });
}

void ActionHosts::load(Child& child) {
    const Action& first = child.waiting.front();
    child.is_loading = true;
    child.host->call(load_call(*first.code, first.key), {host_load_time}, [this, &child](const Value& answer) {
        child.is_loading = false;
        turn_.schedule();
        if (const std::string error = error_in(answer); error.empty()) {
            child.objects.insert(child.waiting.front().key);
        } else {
            child.status->note_failure(error);
            take_front(child.waiting).done(answer);
        }
    });
}

void ActionHosts::begin(Child& child) {
    Action action = take_front(child.waiting);
    action.call.member("object") = action.key;
    child.last_class = action.code->name;
    const std::int64_t id =
        child.host->call(std::move(action.call), {action.limit}, [this, &child](const Value& answer) {
            if (const std::string error = error_in(answer); !error.empty() && !answer["check"].is_true()) {
                child.status->note_failure(error);
            }
            turn_.schedule();
            child.running.extract(answer["answer"].integer()).mapped().done(answer);
        });
    child.running.emplace(id, std::move(action));
}

void ActionHosts::serve(Child& child, const Value& call) {
    const std::string_view name = call["call"].text();
    if (name != "cmd" && name != "tlm") {
        child.host->answer(call["id"], answer_from([&] { return answer_about_packets(call, &context_.catalog()); }));
        return;
    }
    const auto shared =
        std::ranges::find_if(children_, [&child](const auto& entry) { return entry.second.get() == &child; })->second;
    // A command's outcome may come when this child has gone, and another has taken its place.
    const auto reply = [weak = std::weak_ptr(shared), process = child.host->process()->id(),
                        id = call["id"]](Value answer) {
        if (const auto own = weak.lock();
            own && own->host && !own->host->has_failed() && own->host->process()->id() == process) {
            own->host->answer(id, std::move(answer));
            own->driver->update();
        }
    };
    // A thread that the class has started belongs to no action.
    const auto action = child.running.find(call["during"].integer());
    action != child.running.end() && action->second.serve
        ? action->second.serve(call, reply)
        : context_.serve(call, action != child.running.end() ? action->second.code->name : child.last_class, reply);
}

void ActionHosts::on_failure(Child& child, const std::string& reason) {
    child.status->note_failure(reason);
    child.status->say(Level::error, reason);
    child.failure = reason;
    child.pause.begin(Clock::now());
    child.driver.reset();
    child.host.reset();
    child.objects.clear();
    // The action whose class it was loading fails too, since loading that again would only end the next child.
    if (std::exchange(child.is_loading, false)) {
        take_front(child.waiting).done(Object{{"error", reason}});
    }
    for (const auto& [id, action] : std::exchange(child.running, {})) {
        action.done(Object{{"error", reason}});
    }
    turn_.schedule();
}

}  // namespace groundgate::gateway
