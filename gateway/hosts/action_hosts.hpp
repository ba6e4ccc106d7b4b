#pragma once

#include <deque>
#include <set>

#include "gateway/hosts/host_driver.hpp"
#include "gateway/hosts/language_hosts.hpp"
#include "gateway/hosts/pause.hpp"

namespace groundgate::gateway {

/// Calls classes that may take long, without waiting for them. It has a child for each target and language, which
/// starts when it is first needed, and after a failure not before a pause.
class ActionHosts {
public:
    static constexpr std::size_t most_waiting = 1000;

    struct Action {
        std::shared_ptr<const targets::PluginClass> code;
        std::string key;        ///< Of the object.
        accessors::Value call;  ///< With its name and its arguments.
        Duration limit;
        Instant start_by;  ///< If it cannot begin by then, it fails.
        /// For the calls of `cmd` and `tlm` that it makes.
        std::function<void(const accessors::Value& call, const HostContext::Reply&)> serve;
        /// Gets the answer, or an object with `error`. It is never called from within add().
        std::function<void(const accessors::Value& answer)> done;
    };

    /// `role` is what the status calls its work. With `takes_turns`, a child does one action at a time.
    ActionHosts(EventLoop& loop, HostContext& context, std::string role, bool takes_turns);

    /// False, and nothing more, if too many are waiting.
    bool add(Action action);
    /// The children of any other version of the plugin end once they are idle.
    void use(const targets::PluginCode* code);

private:
    struct Child {
        std::shared_ptr<const targets::PluginCode> code;
        std::shared_ptr<HostStatus> status;
        std::unique_ptr<Host> host;
        std::optional<HostDriver> driver;
        std::set<std::string> objects;
        bool is_loading = false;
        Pause pause;
        std::string failure;
        std::string last_class;
        std::deque<Action> waiting;
        std::map<std::int64_t, Action> running;  ///< By the ID of the call.
    };

    void advance();
    void advance(Child& child, Instant now);
    void start(Child& child);
    void load(Child& child);
    void begin(Child& child);
    void serve(Child& child, const accessors::Value& call);
    void on_failure(Child& child, const std::string& reason);

    EventLoop& loop_;
    HostContext& context_;
    std::string role_;
    bool takes_turns_;
    const targets::PluginCode* code_ = nullptr;
    std::map<std::tuple<const targets::PluginCode*, std::string, std::string>, std::shared_ptr<Child>> children_;
    Deferred turn_;
    EarliestTimer timer_;
};

}  // namespace groundgate::gateway
