#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gateway/commands/outcome.hpp"
#include "gateway/io/log.hpp"
#include "gateway/journal/journal.hpp"
#include "gateway/links/link.hpp"
#include "targets/commands/command_builder.hpp"

namespace groundgate::gateway {

/// The one way to a link: checks a command, picks its interface, writes it and records it.
class CommandService {
public:
    using Done = std::function<void(const Outcome&)>;

    /// `on_recorded` follows each addition to the journal.
    CommandService(const targets::Catalog& catalog, Journal& journal, Log& log, Callback on_recorded);

    /// Makes `link` a way to the targets that its interface commands.
    void add_link(Link& link);

    /// Why no command to `target` could be sent just now, or nothing.
    std::string obstacle_to(const std::string& target) const;

    /// Calls `done` exactly once, perhaps before returning.
    void submit(const CommandOrder& order, const Done& done);

private:
    /// These two throw CommandError.
    Link& choose_link(const std::string& target) const;
    void write(const CommandOrder& order, targets::BuiltCommand command, std::string text, const Done& done);

    const targets::Catalog& catalog_;
    Journal& journal_;
    Log& log_;
    Callback on_recorded_;
    std::map<std::string, std::vector<Link*>> links_by_target_;
};

}  // namespace groundgate::gateway
