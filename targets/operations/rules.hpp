// What `operations.txt` has the gateway watch for. The checks of commands are in their own definitions.
#pragma once

#include <map>

#include "targets/commands/command_request.hpp"
#include "targets/operations/condition.hpp"

namespace groundgate::targets {

/// An ON_LIMIT line.
struct InterlockRule {
    ItemName item;
    std::vector<LimitsState> states;  ///< It fires on entering any of these from none of them.
    std::vector<AlarmLevel> levels;   ///< These count as states too.
    CommandRequest command;
    bool may_be_hazardous = false;
    /// The line in a regular form, which starts with the three names of the item. It is the same after a reload.
    std::string name;
};

/// An ALARM_IF_SILENT line.
struct SilenceRule {
    PacketName packet;
    double seconds;
};

/// An EVENT line.
struct EventRule {
    PacketName packet;
    std::string message;
    std::string severity;                               ///< May be empty.
    std::vector<std::string> sources;                   ///< Items that say where on board it came from.
    std::map<std::string, std::string> severity_names;  ///< By value, for an item that has no states.
};

struct Rules {
    std::vector<InterlockRule> interlocks;
    std::vector<SilenceRule> silences;
    std::vector<EventRule> events;
};

}  // namespace groundgate::targets
