#pragma once

#include "gateway/commanding/command.hpp"
#include "gateway/hosts/action_hosts.hpp"

namespace groundgate::gateway {

/// How far one command is with its VALIDATOR.
struct Validation {
    enum class State : std::uint8_t { unasked, asked, answered, released, over };

    std::shared_ptr<const targets::PluginClass> code;
    State state = State::unasked;
    std::uint64_t round = 0;  ///< Counts the times that pre_check has been asked.
    std::string objection;    ///< Once it is answered.
    Instant answered_at;
    bool is_urgent = false;
    bool is_overlapped = false;  ///< Another command went while this was open, so the evidence could be that one's.
    accessors::Value packet;
};

/// Runs the plugin's validators: `pre_check` just before a command is released, and `post_check` once it is written.
///
/// The usual validator notes a counter, and then waits for that to rise. So a target's commands that have one take
/// turns, from the first check to the end of the second. An interlock's does not wait.
class Validators {
public:
    static constexpr Duration pre_check_limit = std::chrono::seconds(5);
    static constexpr Duration post_check_limit = std::chrono::seconds(60);

    Validators(EventLoop& loop, HostContext& context) : context_(context), hosts_(loop, context, "validators", false) {}

    void use(const targets::PluginCode* code) { hosts_.use(code); }
    /// It is called when a command that had an obstacle should be looked at again.
    void set_on_free(Callback on_free) { on_free_ = std::move(on_free); }

    /// For the command that would go next: why it has to wait, or nothing. When this gives nothing, pre_check has
    /// answered, and the validation has any `objection`.
    std::string obstacle_to(const Command& command, Instant now);
    void note_released(const Command& command);
    /// `done` gets the stage that it has found, perhaps before this returns.
    void check_after(const std::shared_ptr<Validation>& validation, Instant written_at,
                     const std::function<void(Outcome)>& done);
    /// Lets the next command have its turn. Call it for a command that was released, and then not sent.
    void end(Validation& validation);

private:
    void check_before(const Command& command);

    HostContext& context_;
    ActionHosts hosts_;
    Callback on_free_;
    std::map<std::string, std::vector<std::weak_ptr<Validation>>> open_;  ///< By target: those that are released.
};

}  // namespace groundgate::gateway
