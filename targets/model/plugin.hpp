#pragma once

#include <map>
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

/// A SECRET line. There is no store of secrets here, so the value is read from where COSMOS would have put it.
struct SecretLine {
    SourceLocation where;
    bool is_file = false;
    std::string name;
    std::string place;   ///< An environment variable, or a file.
    std::string option;  ///< The OPTION that gets the value, if any does.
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
    std::vector<SecretLine> secrets;
    std::map<std::string, std::string> environment;  ///< Its ENV lines.
    /// The plugin's files of code that its words and its protocols name, by that word.
    std::map<std::string, std::string> own_files;
};

struct PluginCode;
struct Rules;

struct Plugin {
    std::shared_ptr<const Catalog> catalog;
    std::vector<Interface> interfaces;
    std::vector<Interface> routers;
    Warnings warnings;
    std::shared_ptr<const Rules> rules;      ///< Those of `operations.txt`. Never null once it is loaded.
    std::shared_ptr<const PluginCode> code;  ///< Null unless its own code is allowed to run.
    bool has_unrun_code = false;             ///< Something is left out that would run if it were.
};

}  // namespace groundgate::targets
