#pragma once

#include <map>
#include <string>
#include <vector>

#include "gateway/commanding/command_form.hpp"
#include "gateway/commanding/command_queue.hpp"
#include "gateway/settings/current_settings.hpp"

namespace groundgate::gateway {

/// The one way in for a command, from any source: builds it, checks it, and puts it in the queue of its interface.
class Dispatcher {
public:
    Dispatcher(const SharedDefinitions& definitions, CurrentSettings& settings, CommandHistory& history,
               CommandPolicy policy, std::function<Now()> read_clock = Now::read);
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    ~Dispatcher() { settings_.forget(this); }

    /// Gives the command its ID and its deadline. Calls `done`, which may be empty, exactly once, perhaps before
    /// returning.
    void admit(const CommandOrder& order, Now now, CommandDone done);
    /// Records one that its source has already had to refuse.
    void refuse(const CommandOrder& order, Outcome refusal, Now now, const CommandDone& done = nullptr);

    /// Who asked for what, without any secret.
    CommandNote note_of(const CommandOrder& order) const;
    /// Why no command to `target` could be sent just now, or nothing.
    std::string obstacle_to(const std::string& target) const;
    /// The same for one command, if it were sent by hand and its hazard confirmed.
    std::string obstacle_to_manual(targets::BuiltCommand built, Now now) const;
    /// For a command of the definitions in use, and the link that it would go by. It lasts until either changes.
    CommandForm form_for(const targets::Packet& command, Now now) const;

    /// What a queue is made with.
    CommandQueue::Parts queue_parts() { return {definitions_, safeguards_, history_}; }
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

    Safeguards::Objection build(const CommandOrder& order, Command& command) const;
    Route route(const std::string& target, const std::string& interface_name) const;
    Route route_raw(const std::string& interface_name) const;
    void review(Now now);

    const SharedDefinitions& definitions_;
    CurrentSettings& settings_;
    CommandHistory& history_;
    Safeguards safeguards_;
    std::vector<CommandQueue*> queues_;
    std::map<std::string, std::vector<CommandQueue*>> by_target_;
};

}  // namespace groundgate::gateway
