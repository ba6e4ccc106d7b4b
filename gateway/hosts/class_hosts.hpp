#pragma once

#include <set>

#include "gateway/hosts/language_hosts.hpp"
#include "gateway/hosts/pause.hpp"

namespace groundgate::gateway {

/// Calls classes and waits for their answers, on any one thread at a time. It has a child for each target and language,
/// which starts when it is first needed.
///
/// A class that hangs or takes its child down is paused. The others go on at once, in a new child.
class ClassHosts {
public:
    /// Gives the value for a call that the class makes meanwhile. Throws std::runtime_error.
    using Serve = std::function<accessors::Value(const accessors::Value& call)>;

    struct Request {
        std::string_view name;
        std::string key;  ///< Of the object.
        accessors::Value value;
        /// The child keeps the packet that it was last given, so this is asked only for a `packet_number` that is new.
        std::function<accessors::Value()> packet;
        std::uint64_t packet_number = 0;
    };

    struct Limits {
        Duration load;
        Duration call;
    };

    /// `role` is what the status calls its work, as in `conversions`.
    ClassHosts(std::shared_ptr<HostContext> context, std::string role, Limits limits)
        : context_(std::move(context)), role_(std::move(role)), limits_(limits) {}

    /// Makes the object, if it is not there. Throws std::runtime_error, and notes that in the status.
    void load(const targets::PluginClass& own, const std::string& key);
    /// Loads it too, and fails in the same way. `serve` may make another call.
    accessors::Value call(const targets::PluginClass& own, const Request& request, const Serve& serve);
    /// Ends the children.
    void clear() { children_.clear(); }

private:
    struct Child {
        std::shared_ptr<HostStatus> status;
        std::shared_ptr<Host> host;
        std::set<std::string> objects;
        std::uint64_t packet_number = 0;
        /// By the class's file, or with an empty name for the child itself. Each has the reason.
        std::map<std::string, std::pair<Pause, std::string>> pauses;
    };

    Child& prepare(const targets::PluginClass& own, const std::string& key);
    /// Gives the answer's value, or throws. If the child hangs or dies, `culprit` is paused. An exception in the class
    /// pauses it only with `pauses_for_errors`.
    static accessors::Value exchange(Child& child, accessors::Value call, Duration limit, const std::string& culprit,
                                     bool pauses_for_errors);

    std::shared_ptr<HostContext> context_;
    std::string role_;
    Limits limits_;
    std::map<std::pair<std::string, std::string>, Child> children_;
    const Serve* serve_ = nullptr;
};

}  // namespace groundgate::gateway
