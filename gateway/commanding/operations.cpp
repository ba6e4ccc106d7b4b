#include "gateway/commanding/operations.hpp"

#include "gateway/commanding/cop1_supervisor.hpp"

namespace groundgate::gateway {

Operations::Operations(const Parts& parts)
    : alarms(parts.journal, parts.log, parts.wake_by, parts.read_clock()),
      events(parts.journal, parts.log),
      queues({parts.definitions, parts.journal, parts.history, parts.dispatcher, parts.log, parts.wake_by,
              parts.read_clock}),
      interlocks({parts.journal, parts.history, parts.dispatcher, queues, alarms, parts.log, parts.read_clock}),
      journal_(parts.journal),
      recorder_(parts.recorder),
      history_(parts.history),
      verifier_(parts.verifier),
      silences_(alarms, parts.wake_by) {
    recorder_.set_monitor([this](const ReceivedPacket& received) { observe(received); });
}

void Operations::use(std::shared_ptr<const targets::Plugin> plugin, Now now) {
    const auto earlier = std::exchange(plugin_, std::move(plugin));
    const targets::Rules& rules = *plugin_->rules;
    verifier_.use(*plugin_, now);
    interlocks.use(rules.interlocks, now);
    events.use(rules.events);
    limits_.use(*plugin_->catalog, now);
    silences_.use(rules.silences, now);
    if (!earlier) {
        Cop1Supervisor::stop_interrupted(journal_, now);
        history_.conclude_interrupted(now);
        queues.finish_restart(now);
    }
    alarms.advance(now);
}

void Operations::observe(const ReceivedPacket& received) {
    interlocks.observe(received);
    verifier_.observe(received);
    limits_.observe(received);
    silences_.observe(received);
    events.observe(received);
    if (observer_) {
        observer_(received);
    }
}

void Operations::advance(Now now) {
    verifier_.advance(now);
    queues.advance(now);
    silences_.advance(now);
    alarms.advance(now);
}

void Operations::finish_stopping(Now now) {
    verifier_.stop(now);
    alarms.save_all(now);
    // The links have ended, so their silence says nothing.
    silences_.stop();
}

}  // namespace groundgate::gateway
