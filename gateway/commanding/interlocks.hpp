#pragma once

#include "gateway/commanding/dispatcher.hpp"
#include "gateway/commanding/target_queues.hpp"
#include "gateway/telemetry/alarms.hpp"
#include "gateway/telemetry/received_packet.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::gateway {

/// Sends ON_LIMIT's commands.
///
/// An interlock fires when a live packet shows its item in its state, and not again until one has shown it outside.
/// That it has fired is journaled with the command, so a restart does not fire it again. Whatever then goes wrong with
/// the command is an alarm.
class Interlocks {
public:
    struct Parts {
        JournalWriter& journal;
        CommandHistory& history;
        Dispatcher& dispatcher;
        TargetQueues& queues;
        Alarms& alarms;
        Log& log;
        std::function<Now()> read_clock;
    };

    explicit Interlocks(Parts parts);
    Interlocks(const Interlocks&) = delete;
    Interlocks& operator=(const Interlocks&) = delete;
    ~Interlocks() { parts_.history.forget(this); }

    /// The rules must last until the next call.
    void use(std::span<const targets::InterlockRule> rules, Now now);
    void observe(const ReceivedPacket& received);

    std::uint64_t times_fired() const { return times_fired_; }
    std::size_t count() const { return interlocks_.size(); }
    /// Those that will not fire until their items have left their states.
    std::size_t count_tripped() const;
    /// It is called once a command is waiting for its link, so that other work can give way.
    void set_on_fired(std::function<void()> on_fired) { on_fired_ = std::move(on_fired); }

private:
    enum class Position : std::uint8_t {
        armed,
        fired,
        unknown,  ///< A power cut may have lost the record of its last firing, or of its item leaving the state.
    };

    struct Interlock {
        const targets::InterlockRule* rule = nullptr;
        Position position = Position::armed;
        /// It was already fired at a start or a reload. The next live packet clears this.
        bool was_found_tripped = false;
        bool is_blind = false;  ///< The last live packet did not show whether its state holds.
        bool has_told_of_blindness = false;
        bool is_sending = false;        ///< Its command has no outcome yet.
        std::set<CommandId> verifying;  ///< Its commands whose verification is open.
    };

    void take_up(const std::string& name, Interlock& interlock, Now now);
    void carry_over_edited(Interlock& interlock) const;
    void check(Interlock& interlock, const ReceivedPacket& received);
    void note_blindness(Interlock& interlock, const targets::ItemLimits& limits, Now now);
    void fire(Interlock& interlock, Instant reached_at);
    void on_stage(const CommandNote& note, Now now);
    void raise(const std::string& name, std::string state, std::string_view problem, Now now);
    void save(const std::string& name, const Interlock& interlock, Now now);

    Parts parts_;
    std::map<std::string, Interlock> interlocks_;                     ///< By the name of the rule.
    std::optional<ByPacketType<std::vector<Interlock*>>> by_packet_;  ///< Nothing if there are none.
    bool has_rules_been_given_ = false;
    std::uint64_t times_fired_ = 0;
    std::function<void()> on_fired_;
};

}  // namespace groundgate::gateway
