#pragma once

#include "gateway/links/link_host.hpp"

namespace groundgate::tools {

/// Reads a file through a link's own code, as its gateway would read the wire. The code's `connect` is not called.
class CodeFraming final : private protocols::PacketSink {
public:
    /// Throws std::runtime_error, as do the other members, if the code fails.
    CodeFraming(const gateway::LinkConfig& link, const protocols::Definitions& definitions,
                std::shared_ptr<const targets::Catalog> catalog, protocols::PacketSink& sink);

    /// False if the stream has fallen out of step.
    bool read(accessors::ByteView bytes);
    /// Reports the frames that have only begun.
    void finish();

private:
    void on_packet(accessors::ByteView packet, const protocols::Label& label) override;
    void on_drop(const protocols::Drop& drop) override { sink_.on_drop(drop); }
    protocols::ccsds::DownlinkStatus* downlink() override { return sink_.downlink(); }
    bool take_call(const accessors::Value& call);
    void wait_until(const std::function<bool()>& is_done);

    const gateway::LinkConfig& link_;
    protocols::PacketSink& sink_;
    std::shared_ptr<gateway::HostContext> context_;
    protocols::ProtocolStack outer_;
    bool is_ready_ = false;
    bool is_closed_ = false;
    gateway::LinkHost child_;
};

}  // namespace groundgate::tools
