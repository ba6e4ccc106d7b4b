#pragma once

#include "gateway/commanding/class_requests.hpp"
#include "gateway/commanding/limits_responses.hpp"
#include "gateway/commanding/operations.hpp"
#include "gateway/commanding/validators.hpp"
#include "gateway/telemetry/conversion_queue.hpp"

namespace groundgate::gateway {

/// Wires a plugin's own classes into the gateway. Links have theirs by themselves, and need only context().
class PluginCodeRunner {
public:
    struct Parts {
        EventLoop& loop;
        Log& log;
        const SharedDefinitions& definitions;  ///< Those in use.
        Journal& journal;
        CurrentValues& current_values;
        PacketRecorder& recorder;
        const LatestValues& values;
        Verifier& verifier;
        Dispatcher& dispatcher;
        Operations& operations;
        Callback on_room;  ///< Links that were waiting for conversions may read again.
    };

    PluginCodeRunner(const Parts& parts, const std::string& scope);

    /// For each version of the plugin.
    void use(const targets::Plugin& plugin);

    HostContext& context() { return *context_; }
    ConversionQueues& conversions() { return conversions_; }

private:
    std::shared_ptr<HostContext> context_;
    Operations& operations_;
    Verifier& verifier_;
    ClassRequests requests_;
    ConversionQueues conversions_;
    Validators validators_;
    LimitsResponses responses_;
    std::shared_ptr<const targets::PluginCode> code_;
};

}  // namespace groundgate::gateway
