#pragma once

#include <map>
#include <string>
#include <vector>

#include "gateway/commanding/command_form.hpp"
#include "gateway/commanding/command_queue.hpp"
#include "gateway/commanding/preconditions.hpp"
#include "gateway/settings/current_settings.hpp"

namespace groundgate::gateway {

/// The one way in for a command, from any source: builds it, checks it, and puts it in the queue of its interface.
class Dispatcher {
public:
    Dispatcher(const SharedDefinitions& definitions, CurrentSettings& settings, CommandHistory& history,
               const LatestValues& values, Verifier& verifier, CommandPolicy policy,
               std::function<Now()> read_clock = Now::read);
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    ~Dispatcher() { settings_.forget(this); }

    /// Gives the command its ID and its deadline. Calls `done`, which may be empty, exactly once, perhaps before
    /// returning.
    void admit(const CommandOrder& order, Now now, CommandDone done);
    /// Records one that its source has already had to refuse.
    void refuse(const CommandOrder& order, Outcome refusal, Now now, const CommandDone& done = nullptr);

    /// For a command that is to go later: builds it, and makes the checks that depend on neither its link's state nor
    /// telemetry. It records nothing.
    Safeguards::Objection check_ahead(const CommandOrder& order, Command& command, Now now) const;
    /// Refuses the commands that wait, and are no longer allowed.
    void review(Now now);

    /// Who asked for what, without any secret.
    CommandNote note_of(const CommandOrder& order) const;
    /// Why no command to `target` could be sent just now, or nothing.
    std::string obstacle_to(const std::string& target) const;
    /// The same for one command, if it were sent by hand and its hazard confirmed.
    std::string obstacle_to_manual(targets::BuiltCommand built, Now now) const;
    /// Those of a command that is released now.
    std::vector<UnmetPrecondition> unmet_preconditions(const targets::BuiltCommand& built, Now now) const {
        return gateway::unmet_preconditions(built, *definitions_->catalog, values_, now);
    }
    /// For a command of the definitions in use, and the link that it would go by. It lasts until either changes.
    CommandForm form_for(const targets::Packet& command, Now now) const;

    /// What a queue is made with.
    CommandQueue::Parts queue_parts() { return {definitions_, safeguards_, history_, values_, verifier_}; }
    /// They must last until the next call.
    void set_queues(std::vector<CommandQueue*> queues);
    /// A rival cancels the commands that are waiting.
    void set_authority(Authority authority, Now now);
    const Safeguards& safeguards() const { return safeguards_; }

private:
    /// A queue, or else why there is none.
    struct Route {
        CommandQueue* queue = nullptr;
        Outcome refusal;
    };

    Command command_for(const CommandOrder& order, Now now) const;
    Safeguards::Objection build(const CommandOrder& order, Command& command) const;
    Route route(const std::string& target, const std::string& interface_name) const;
    Route route_raw(const std::string& interface_name) const;

    const SharedDefinitions& definitions_;
    CurrentSettings& settings_;
    CommandHistory& history_;
    const LatestValues& values_;
    Verifier& verifier_;
    Safeguards safeguards_;
    std::vector<CommandQueue*> queues_;
    std::map<std::string, std::vector<CommandQueue*>> by_target_;
};

}  // namespace groundgate::gateway
