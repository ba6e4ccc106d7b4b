#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/cli/shell_words.hpp"
#include "tools/cli/usage.hpp"

namespace groundgate::tools {
namespace {

constexpr std::string_view opening = R"roff(.TH GROUNDGATE 1 "" "groundgate )roff" GROUNDGATE_VERSION R"roff("
.nr HY 0
.nh
.ad l
.SH NAME
groundgate, groundgatectl \- ground-station command and telemetry gateway
.SH SYNOPSIS
.B groundgate
.I SUBCOMMAND
.RI [ ARGUMENT ...]
.br
.B groundgatectl
.I SUBCOMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
.B groundgate
reaches instruments over TCP, UDP or a serial port, decodes and journals their packets, streams the values into Redis,
and sends operators' commands back.
A plugin, which is a folder of text files, says what the packets mean.
Start with
.BR "groundgate demo" .
.PP
.B groundgatectl
runs a subcommand against the gateway of
.BR groundgate.service ,
as its user and with its settings.
)roff";

constexpr std::string_view closing = R"roff(.SH EXIT STATUS
0 for success, 1 for a refusal or a failure, and 2 for a wrong call.
Results go to standard output, and all else to standard error.
.SH ENVIRONMENT
Besides those that stand in for options:
.TP
.BR GROUNDGATE_PASSWORD ", " GROUNDGATE_READ_ONLY_PASSWORD
For the console and the HTTP API.
.TP
.B NOTIFY_SOCKET
Where
.B run
says that it is ready, as in
.BR sd_notify (3).
.SH FILES
.TP
.I ~/.local/state/groundgate
The data directory, unless XDG_STATE_HOME is set or \-\-data\-dir is given.
.TP
.IR /etc/groundgate/groundgate.env ", " /var/lib/groundgate
The service's settings, and its data directory.
.SH SEE ALSO
The manual starts at
.I share/doc/groundgate/README.md
under the installation's prefix.
)roff";

/// Text that roff shows as it is, even at the start of a line.
std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char character : text) {
        if (character == '\'') {
            escaped += "\\(aq";
        } else if (character == '\n') {
            escaped += "\n\\&";
        } else {
            escaped += with_backslashes({&character, 1}, "-\\");
        }
    }
    return escaped;
}

std::string entry(const std::string& heading, const Argument& argument) {
    std::vector<std::string> sentences;
    if (!argument.help.empty()) {
        sentences.push_back(argument.help);
    }
    if (!argument.choices.empty()) {
        sentences.push_back("One of: " + accessors::join(argument.choices, ", "));
    }
    if (!argument.variable.empty()) {
        sentences.push_back(argument.variable + " stands in for it");
    }
    return sentences.empty() ? "" : fmt::format(".TP\n{}\n{}.\n", heading, roff(accessors::join(sentences, ". ")));
}

std::string option_entry(const Argument& option) {
    const std::string value = option.value.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(option.value));
    return entry(fmt::format("\\fB{}\\fR{}", roff(accessors::join(option.names, ", ")), value), option);
}

std::string section(const Usage& subcommand) {
    std::string synopsis = roff(subcommand.name);
    std::string entries;
    for (const Argument& positional : subcommand.positionals) {
        const std::string name = roff(accessors::to_upper(positional.names.front()));
        synopsis += positional.is_required ? " " + name : " [" + name + "]";
        entries += entry(".I " + name, positional);
    }
    for (const Argument& option : subcommand.options) {
        entries += option.names.back() == "--help" ? "" : option_entry(option);
    }
    return fmt::format(".SS {}\n{}.\n.PP\n.RS\n.EX\n{}\n.EE\n.RE\n{}", synopsis, roff(subcommand.summary),
                       roff(subcommand.example), entries);
}

}  // namespace

std::string man_page(const Usage& program) {
    std::string page = std::string(opening) + ".SH OPTIONS\n";
    for (const Argument& option : program.options) {
        page += option_entry(option);
    }
    page += ".SH SUBCOMMANDS\n";
    for (const Usage& subcommand : program.subcommands) {
        page += section(subcommand);
    }
    return page.append(closing);
}

}  // namespace groundgate::tools
