#pragma once

#include <set>

#include "gateway/commanding/command_history.hpp"
#include "gateway/commanding/counter_claims.hpp"
#include "gateway/commanding/verification.hpp"
#include "gateway/telemetry/latest_values.hpp"

namespace groundgate::gateway {

class Validators;

/// Runs the verifications that are open: hands each the packets that it reads, keeps their counters apart, and records
/// their stages. A packet that none reads costs one look-up.
class Verifier {
public:
    /// Where PUS reports have the request ID: at a byte, or else at the item of this name.
    using RequestIdPlace = std::pair<std::size_t, std::string>;

    /// Whether a packet that had come by some time still waits for the plugin's code. With no name, any of the target.
    using IsUnconverted = std::function<bool(const std::string& target, const std::string& packet, Instant by)>;

    /// Beyond this, commands that have verifiers wait.
    static constexpr std::size_t most_open = 10'000;

    Verifier(JournalWriter& journal, CommandHistory& history, const LatestValues& values, WakeBy wake_by)
        : journal_(journal), history_(history), values_(values), wake_by_(std::move(wake_by)) {}

    /// It is called when a command that had an obstacle should be looked at again.
    void set_on_free(std::function<void()> on_free) { on_free_ = std::move(on_free); }
    /// Needed before any command that has a validator. It must last as long as this does.
    void set_validators(Validators& validators);
    void set_is_unconverted(IsUnconverted is_unconverted) { is_unconverted_ = std::move(is_unconverted); }
    /// For each version of the plugin. At the start, this must precede CommandHistory::conclude_interrupted().
    void use(const targets::Plugin& plugin, Now now);

    // For the queue of a link, in this order.
    /// Whether a packet that its checks read had come by `read_at`, but still waits for the plugin's conversions. The
    /// checks would then see an older value.
    bool awaits_conversions(const Command& command, Instant read_at, Instant now);
    /// Why the command has to wait, if it has. One that takes no turn waits only for its own validator.
    std::string obstacle_to(const Command& command, Instant now);
    /// For a command that has been framed. Null if it has no verifiers.
    std::shared_ptr<Verification> begin(const Command& command, Now now);
    /// Only where the plugin's code frames it: one of its frames has gone.
    void note_frame(CommandId id, Now now);
    /// It has been written, or may have been.
    void start(CommandId id, bool awaits_clcw, Now now);
    /// Only under COP-1.
    void note_retransmitted(CommandId id, Now now);
    bool is_open(CommandId id) const { return open_.contains(id); }
    /// After each outcome has been recorded. No stage is recorded before the first, and a refusal ends the matter.
    void note_outcome(const CommandNote& note, Now now);

    void observe(const ReceivedPacket& received) {
        if (has_begun_any_) {
            hand_out(received);
        }
    }
    void advance(Now now);
    /// Ends those that are open as unknown.
    void stop(Now now);

private:
    struct Open {
        std::shared_ptr<Verification> verification;
        std::optional<CommandNote> note;  ///< Once it has its outcome.
        std::optional<Instant> deadline;
        std::optional<targets::ItemName> request_claim;
        std::shared_ptr<Validation> validation;
        bool has_arrived = false;  ///< It has been written, or may have been, and no CLCW is awaited.
    };

    std::string counter_in_use(const Command& command, Instant now);
    void hand_out(const ReceivedPacket& received);
    void hand_out_report(const ReceivedPacket& received);
    void note_earlier_mover(Verification::Watch& watch, const std::shared_ptr<Verification>& own, Now now);
    void claim_counter(const Verification::Counter& counter, Verification& verification, Now now);
    /// Acts on what has changed in one verification.
    void follow(CommandId id, Now now);
    void release_counters(Verification& verification, CommandId id, Now now);
    void release_counter(const Verification::Counter& counter, const targets::ItemName& name,
                         const Verification& verification, Now now);
    void close(CommandId id);
    void hold_interrupted_counters(const targets::Catalog& catalog, Now now);
    void wake_waiting();

    JournalWriter& journal_;
    CommandHistory& history_;
    const LatestValues& values_;
    WakeBy wake_by_;
    std::function<void()> on_free_;
    Validators* validators_ = nullptr;
    IsUnconverted is_unconverted_;
    bool has_begun_any_ = false;
    bool has_waiting_ = false;
    bool has_plugin_ = false;
    std::optional<Instant> restart_hold_ends_at_;

    std::map<CommandId, Open> open_;
    std::set<std::pair<Instant, CommandId>> deadlines_;
    ByPacketType<std::set<CommandId>> readers_;
    std::map<RequestId, std::set<CommandId>> by_request_;
    std::set<std::pair<std::string, std::string>> link_targets_;  ///< Each link, with each target that it reads.
    std::map<RequestIdPlace, std::size_t> request_id_places_;     ///< How many open verifications use each place.
    /// For each item, the last command that had a verifier of completion compare it.
    std::map<targets::ItemName, std::weak_ptr<const Verification>> last_movers_;
    CounterClaims claims_;
};

}  // namespace groundgate::gateway
