#pragma once

#include <string>

#include "protocols/arguments.hpp"
#include "protocols/sync_pattern.hpp"

// The protocols that need to know a packet's target and name, and not only its bytes.

namespace groundgate::protocols {

/// Records that carry their packet's name and time of receipt, as from one COSMOS to another.
class PreidentifiedProtocol final : public Protocol {
public:
    /// sync=nil max_length=nil unused
    explicit PreidentifiedProtocol(Arguments& arguments);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

private:
    SyncPattern sync_;
    std::size_t max_length_;
};

class IgnorePacketProtocol final : public Protocol {
public:
    /// target packet
    IgnorePacketProtocol(Arguments& arguments, Definitions definitions);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    /// Throws IgnoredPacket.
    void edit(Bytes& packet, const Outgoing& outgoing) override;

private:
    Definitions definitions_;
    std::string target_;
    std::string packet_;
};

}  // namespace groundgate::protocols
