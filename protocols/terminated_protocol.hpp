#pragma once

#include "protocols/arguments.hpp"
#include "protocols/sync_pattern.hpp"

namespace groundgate::protocols {

/// Frames that end in a terminator, such as lines of text.
class TerminatedProtocol : public Protocol {
public:
    /// write_terminator read_terminator strip=TRUE discard=0 sync=nil fill=FALSE
    explicit TerminatedProtocol(Arguments& arguments) {
        read_terminators(arguments);
        read_framing(arguments);
    }

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void edit(Bytes& packet, const Outgoing& /*outgoing*/) override { sync_.edit(packet); }
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

protected:
    TerminatedProtocol() = default;
    void read_terminators(Arguments& arguments);
    void read_framing(Arguments& arguments);

    SyncPattern sync_;

private:
    Bytes write_terminator_;
    Bytes read_terminator_;
    bool strips_ = true;
};

/// Finds the frame that ends with the first `terminator` at or after `start`. The packet is the whole frame, terminator
/// included.
Scan scan_to(ByteView pending, ByteView terminator, std::size_t start, const SyncPattern& sync);

}  // namespace groundgate::protocols
