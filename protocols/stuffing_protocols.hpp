#pragma once

#include "protocols/arguments.hpp"
#include "protocols/sync_pattern.hpp"

// Frames that end in a byte which is kept out of their content.

namespace groundgate::protocols {

/// Consistent overhead byte stuffing, with a zero after each frame.
class CobsProtocol final : public Protocol {
public:
    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

private:
    Bytes decoded_;
};

/// RFC 1055.
class SlipProtocol final : public Protocol {
public:
    /// start=nil strip=TRUE read_unescape=TRUE write_escape=TRUE end=0xC0 esc=0xDB esc_end=0xDC esc_esc=0xDD
    explicit SlipProtocol(Arguments& arguments);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

private:
    SyncPattern start_;
    bool strips_;
    bool unescapes_;
    bool escapes_;
    char end_;
    char escape_;
    char escaped_end_;
    char escaped_escape_;
    Bytes decoded_;
};

}  // namespace groundgate::protocols
