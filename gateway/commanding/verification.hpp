#pragma once

#include "gateway/commanding/command.hpp"
#include "gateway/commanding/pus_report.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// Works out one command's fate from the telemetry that follows it. It is told the time, and records nothing itself.
///
///     written -> accepted -> completed            It skips a stage that it has no verifier for.
///           \----------\---> failed, timed_out, no_failure or unknown
///
/// Any one verifier of acceptance or of failure is enough, but all those of completion have to pass.
class Verification {
public:
    using Kind = targets::CommandCheck::Kind;

    /// One verifier, and what it has seen.
    struct Watch {
        Kind kind;
        const targets::CommandCheck* check;  ///< Null if the reports of PUS service 1 decide it.
        Duration latest;                     ///< Zero for a failure that is watched for as long as the rest are.
        std::vector<targets::Reading> readings;
        std::vector<bool> is_ignored;  ///< For each operand: another command may move it.
        std::string evidence;          ///< Once it has passed.
        /// An earlier command that is still being verified by the same items. The condition may hold merely because
        /// neither command has had its effect yet. So it counts only once that command has ended, or once the condition
        /// has been seen not to hold.
        std::weak_ptr<const Verification> earlier;
        bool was_in_doubt = false;  ///< It held in the last packet, but did not count for that reason.
        bool is_validator = false;  ///< It has no `check`, and the plugin's `post_check` decides it.

        bool is_in_doubt() const;
    };

    /// An operand that has to increase or decrease.
    struct Counter {
        Watch& watch;
        std::size_t index;

        const targets::Operand& operand() const { return watch.check->condition->operands[index]; }
        targets::Reading& reading() const { return watch.readings[index]; }
    };

    /// For a command that has just been framed.
    explicit Verification(const Command& command);

    /// The command has been written, or may have been. Only later packets count.
    void start(Instant now);
    /// For a command that the plugin's code writes in several frames: only what follows the last can count.
    void note_frame(Instant now);
    void observe(const ReceivedPacket& received);
    void observe(const PusReport& report, Instant now);
    /// What the plugin's validator has found.
    void observe(Outcome verdict, Instant now);
    /// For when deadline() has passed.
    void expire();
    void end(Stage stage, std::string reason);
    /// Stops reading a counter that another command may move too. If it was still needed, the verification ends as
    /// unknown when its time is up, with `doubt` as the reason.
    void give_up(const targets::ItemName& counter, const std::string& doubt);

    // Under COP-1 a command may arrive long after it was first written. So until its CLCW has come, or never will, no
    // window ends, and what the verifiers find is kept back.
    void await_clcw() { awaits_clcw_ = true; }
    /// The windows count from now.
    void stop_awaiting_clcw(bool is_acknowledged, Instant now);
    bool awaits_clcw() const { return awaits_clcw_; }
    /// For a command that goes again, and so may not have arrived: forgets what the verifiers have found. If that is
    /// anything, this gives true, and the counters need new starting points.
    bool start_again();

    bool has_started() const { return written_at_.has_value(); }
    std::optional<Instant> written_at() const { return written_at_; }
    bool has_ended() const { return has_ended_; }
    bool has_succeeded() const { return has_ended_ ? ended_well_ : accepted_at_.has_value(); }
    /// Whether telemetry has shown that it arrived.
    bool has_evidence() const { return has_evidence_; }
    /// When expire() is due, or Instant::max() for never. Only for one that has started.
    Instant deadline() const;
    /// The stages that it has reached since the last call.
    std::vector<Outcome> take_stages() { return std::exchange(stages_, {}); }

    std::vector<Counter> counters();
    /// Its verifiers of completion that compare values, and so can hold without its having done anything.
    std::vector<Watch*> comparisons();
    /// Whether it still depends on that watch's counters, so that other commands must wait for them.
    bool needs_counters_of(const Watch& watch) const;
    /// Of every item that it reads.
    std::vector<targets::ItemName> sources() const;
    const targets::Packet& definition() const { return definition_; }
    const std::optional<RequestId>& request_id() const { return request_id_; }

private:
    bool has(Kind kind) const;
    /// Where its window is counted from.
    Instant start_of(const Watch& watch) const;
    Instant end_of(const Watch& watch) const;
    bool is_in_window(const Watch& watch, Instant time) const;
    void judge(Instant now);
    std::string explain_lapse(const Watch& watch) const;

    SharedDefinitions definitions_;  ///< They keep `definition_` alive.
    const targets::Packet& definition_;
    std::optional<RequestId> request_id_;  ///< Only under PUS.
    std::vector<Watch> watches_;
    std::optional<Instant> written_at_;
    std::optional<Instant> accepted_at_;
    Instant clcw_settled_at_ = Instant::min();
    bool awaits_clcw_ = false;
    std::string doubt_;
    bool lacked_baseline_ = false;
    bool has_evidence_ = false;
    bool has_ended_ = false;
    bool ended_well_ = false;
    std::vector<Outcome> stages_;
};

/// The longest of a command's windows.
Duration longest_window(const targets::Packet& command);

}  // namespace groundgate::gateway
