#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "targets/model/catalog.hpp"
#include "targets/model/diagnostics.hpp"

namespace groundgate::targets {

/// A PROTOCOL line.
struct ProtocolLine {
    SourceLocation where;
    bool reads = true;
    bool writes = true;
    std::vector<std::string> words;  ///< The class, then its arguments.
};

struct OptionLine {
    SourceLocation where;
    std::string name;
    std::vector<std::string> values;
};

/// A target that an interface carries in one direction.
struct MappedTarget {
    std::string name;
    SourceLocation where;
    bool enabled = true;
};

/// An INTERFACE or ROUTER block. Its class and arguments stay words: what they mean is for whoever opens the link.
struct Interface {
    std::string name;
    SourceLocation where;
    std::vector<std::string> words;  ///< The class, then its arguments.
    std::vector<MappedTarget> telemetry_targets;
    std::vector<MappedTarget> command_targets;
    std::vector<ProtocolLine> protocols;
    std::vector<OptionLine> options;
    bool connect_on_startup = true;
    bool auto_reconnect = true;
    bool disable_disconnect = false;
    bool log_stream = false;
    bool has_own_protocol = false;  ///< One of its words is the short name of a protocol in the plugin's own files.
    double reconnect_delay = 5;     ///< Seconds.
    /// Those of OPTION ROOT_CONTAINER, in upper case. If there are any, it reads no other containers of XTCE.
    std::vector<std::string> root_containers;
};

struct Rules;

struct Plugin {
    std::shared_ptr<const Catalog> catalog;
    std::vector<Interface> interfaces;
    std::vector<Interface> routers;
    Warnings warnings;
    std::shared_ptr<const Rules> rules;  ///< Those of `operations.txt`. Never null once it is loaded.
};

}  // namespace groundgate::targets
