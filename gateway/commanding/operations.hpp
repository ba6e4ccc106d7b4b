#pragma once

#include "gateway/commanding/interlocks.hpp"
#include "gateway/commanding/target_queues.hpp"
#include "gateway/telemetry/events.hpp"
#include "gateway/telemetry/limits_watch.hpp"
#include "gateway/telemetry/silence_watch.hpp"

namespace groundgate::gateway {

/// Hands each packet, and the time, to all that acts with no operator at hand. It has no timer and no socket, so a
/// simulation runs it as the gateway does.
class Operations {
public:
    struct Parts {
        const SharedDefinitions& definitions;  ///< Those in use.
        JournalWriter& journal;
        PacketRecorder& recorder;
        CommandHistory& history;
        Verifier& verifier;
        Dispatcher& dispatcher;
        Log& log;
        WakeBy wake_by;  ///< For advance().
        std::function<Now()> read_clock;
    };

    explicit Operations(const Parts& parts);
    Operations(const Operations&) = delete;
    Operations& operator=(const Operations&) = delete;
    ~Operations() { recorder_.set_monitor(nullptr); }

    /// For each version of the plugin. The first also settles what an earlier run left open.
    void use(std::shared_ptr<const targets::Plugin> plugin, Now now);
    void advance(Now now);
    /// For what the plugin's own code does with packets. It is empty unless that is allowed to run.
    void set_observer(std::function<void(const ReceivedPacket&)> observer) { observer_ = std::move(observer); }
    /// The first half of an orderly stop, before the links end.
    void begin_stopping(Now now) { queues.stop(now); }
    /// The second, after they have.
    void finish_stopping(Now now);

    Alarms alarms;
    Events events;
    TargetQueues queues;
    Interlocks interlocks;

private:
    void observe(const ReceivedPacket& received);

    JournalWriter& journal_;
    PacketRecorder& recorder_;
    CommandHistory& history_;
    Verifier& verifier_;
    LimitsWatch limits_{alarms};
    SilenceWatch silences_;
    std::function<void(const ReceivedPacket&)> observer_;
    std::shared_ptr<const targets::Plugin> plugin_;  ///< It holds the rules that are in use.
};

}  // namespace groundgate::gateway
