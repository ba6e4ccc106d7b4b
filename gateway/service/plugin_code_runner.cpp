#include "gateway/service/plugin_code_runner.hpp"

#include "gateway/hosts/write_conversions.hpp"

namespace groundgate::gateway {
namespace {

HostLog log_on_loop(EventLoop& loop, Log& log) {
    return [post = loop.poster(), &log](Level level, const std::string& message) {
        post([&log, level, message] { log.write({.level = level, .message = message}); });
    };
}

}  // namespace

PluginCodeRunner::PluginCodeRunner(const Parts& parts, const std::string& scope)
    : context_(std::make_shared<HostContext>(log_on_loop(parts.loop, parts.log))),
      operations_(parts.operations),
      verifier_(parts.verifier),
      requests_(parts.definitions, parts.current_values, parts.values, parts.dispatcher),
      conversions_({parts.loop, parts.log, parts.journal, parts.recorder, context_, parts.on_room}),
      validators_(parts.loop, *context_),
      responses_(parts.loop, *context_, parts.operations.alarms, parts.log,
                 parts.dispatcher.safeguards().policy().max_age) {
    context_->scope = scope;
    context_->catalog = [&definitions = parts.definitions]() -> const targets::Catalog& {
        return *definitions->catalog;
    };
    context_->serve = std::bind_front(&ClassRequests::serve, &requests_);
    parts.verifier.set_validators(validators_);
}

void PluginCodeRunner::use(const targets::Plugin& plugin) {
    const auto earlier = std::exchange(code_, plugin.code);
    for (const targets::PluginCode* code : {earlier.get(), code_.get()}) {
        if (WriteConversions* conversions = write_conversions_of(code)) {
            conversions->use(context_);
        }
    }
    validators_.use(code_.get());
    responses_.use(code_.get());
    if (code_) {
        operations_.set_observer(std::bind_front(&LimitsResponses::observe, &responses_));
        verifier_.set_is_unconverted(std::bind_front(&ConversionQueues::has_waiting, &conversions_));
    }
}

}  // namespace groundgate::gateway
