#pragma once

#include "protocols/arguments.hpp"
#include "protocols/sync_pattern.hpp"

namespace groundgate::protocols {

/// Whatever has arrived is one packet.
class BurstProtocol : public Protocol {
public:
    /// discard=0 sync=nil fill=FALSE
    explicit BurstProtocol(Arguments& arguments) : sync_(SyncPattern::read(arguments)) {}

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void edit(Bytes& packet, const Outgoing& /*outgoing*/) override { sync_.edit(packet); }
    void wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const override { sync_.wrap(bytes); }

protected:
    BurstProtocol() = default;

    SyncPattern sync_;
};

/// Packets that are as long as their definitions.
class FixedProtocol final : public BurstProtocol {
public:
    /// min_id_size discard=0 sync=nil telemetry=TRUE fill=FALSE unknown_raise=FALSE
    FixedProtocol(Arguments& arguments, Definitions definitions);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;

private:
    Definitions definitions_;
    std::size_t id_size_;
    bool reads_commands_ = false;
    bool unknown_is_error_ = false;
};

}  // namespace groundgate::protocols
