#pragma once

#include "protocols/terminated_protocol.hpp"

// These only hold the QueryRules. Pairing commands with their replies takes a clock, so the gateway's session does it.

namespace groundgate::protocols {

class CommandResponseProtocol final : public Protocol {
public:
    /// response_timeout=5 polling_period raise_exceptions
    explicit CommandResponseProtocol(Arguments& arguments);

    const QueryRules* query_rules() const override { return &rules_; }

private:
    QueryRules rules_;
};

/// Lines of text, which commands make from their parameter CMD_TEMPLATE.
class TemplateProtocol final : public TerminatedProtocol {
public:
    /// write_terminator read_terminator ignore_lines=0 initial_read_delay=nil response_lines=1 strip=TRUE discard=0
    /// sync=nil fill=FALSE response_timeout=5 polling_period raise_exceptions
    explicit TemplateProtocol(Arguments& arguments);

    void edit(Bytes& /*packet*/, const Outgoing& /*outgoing*/) override {}
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;
    const QueryRules* query_rules() const override { return &rules_; }

private:
    QueryRules rules_{.uses_templates = true};
};

}  // namespace groundgate::protocols
