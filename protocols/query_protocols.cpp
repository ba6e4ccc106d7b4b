#include "protocols/query_protocols.hpp"

namespace groundgate::protocols {
namespace {

constexpr std::int64_t most_lines = 1000;

void read_timing(Arguments& arguments, QueryRules& rules) {
    rules.timeout_seconds = arguments.seconds("response timeout").value_or(rules.timeout_seconds);
    // Accepted for COSMOS's sake, and ignored: we never poll for a reply, and always report one that is missing.
    arguments.seconds("polling period");
    arguments.boolean("raise exceptions");
}

}  // namespace

CommandResponseProtocol::CommandResponseProtocol(Arguments& arguments) {
    read_timing(arguments, rules_);
}

TemplateProtocol::TemplateProtocol(Arguments& arguments) {
    read_terminators(arguments);
    rules_.ignored_lines = arguments.integer("lines to ignore", 0, most_lines).value_or(0);
    rules_.banner_seconds = arguments.seconds("initial read delay").value_or(0);
    rules_.lines = arguments.integer("response lines", 1, most_lines).value_or(1);
    read_framing(arguments);
    read_timing(arguments, rules_);
}

void TemplateProtocol::wrap(Bytes& bytes, const Outgoing& outgoing) const {
    if (!outgoing.text) {
        throw ProtocolError("TEMPLATE needs a command that has the parameter CMD_TEMPLATE");
    }
    bytes = outgoing.text();
    sync_.edit(bytes);
    TerminatedProtocol::wrap(bytes, outgoing);
}

}  // namespace groundgate::protocols
