#include "gateway/interfaces/automatic_commands.hpp"

#include <algorithm>
#include <utility>

#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {

AutomaticCommands::AutomaticCommands(EventLoop& loop, const SharedDefinitions& definitions, Dispatcher& dispatcher,
                                     const Link& link)
    : definitions_(definitions), dispatcher_(dispatcher), link_(link) {
    for (const AutomaticCommand& command : link.config().automatic_commands) {
        senders_.emplace_back(loop, *this, command);
    }
}

void AutomaticCommands::update() {
    const bool can_write = link_.can_write();
    const bool needs_setup = std::exchange(setups_, link_.setups()) != link_.setups();
    if (can_write != std::exchange(could_write_, can_write) || needs_setup) {
        std::ranges::for_each(senders_, can_write ? &Sender::start : &Sender::stop);
    }
}

void AutomaticCommands::submit(const AutomaticCommand& command, Now now, const CommandDone& done) {
    const std::string& interface = link_.config().name();
    CommandOrder order{.interface_name = interface,
                       .goes_first = !command.period,
                       .is_automatic = true,
                       .log_message = command.is_logged,
                       .username = fmt::format("{} {}", interface, command.period ? "PERIODIC_CMD" : "CONNECT_CMD")};
    try {
        const targets::CommandText text(command.command);
        order.request = {.target_name = text.target_name(), .command_name = text.command_name()};
        order.request = text.to_request(find_command(*definitions_->catalog, text.target_name(), text.command_name()));
    } catch (const targets::CommandError& error) {
        dispatcher_.refuse(order, Outcome::refused(Refusal::invalid, error.what()), now, done);
        return;
    }
    dispatcher_.admit(order, now, done);
}

void AutomaticCommands::Sender::start() {
    if (command_.period) {
        timer_.start_at(due_ = Clock::now() + *command_.period);
    } else {
        send();
    }
}

void AutomaticCommands::Sender::send() {
    const Now now = Now::read();
    const Safeguards& safeguards = owner_.dispatcher_.safeguards();
    if (command_.period) {
        // Turns that were missed are not made up for, and one that is still under way is not joined by the next.
        due_ += *command_.period * (1 + (now.steady - due_) / *command_.period);
        timer_.start_at(due_);
    }
    // A refusal in each period of an inhibit would bury the history.
    const bool is_paused =
        safeguards.policy().no_commands || (command_.period && safeguards.check_link(owner_.link_.config(), ""));
    if (!is_paused && !std::exchange(*is_under_way_, true)) {
        owner_.submit(command_, now, [is_under_way = is_under_way_](const CommandNote&) { *is_under_way = false; });
    }
}

}  // namespace groundgate::gateway
