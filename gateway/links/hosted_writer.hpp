#pragma once

#include <deque>

#include "gateway/hosts/host.hpp"
#include "gateway/links/transmitter.hpp"

namespace groundgate::gateway {

/// Takes packets through a link's own code, one at a time, and tells each what became of it.
///
/// Where the gateway has the transport, the code gives back frames. They go through the transmitter like any others, so
/// they are checked once more, and are never late. Where the code has it, the only way to stop a command is to kill the
/// child, so that is done before its deadline, or as soon as it is no longer allowed.
class HostedWriter final : public Framer {
public:
    struct Events {
        Callback on_host_used;
        Callback on_write_over;
        std::function<void(const std::string& error)> on_error;  ///< An exception in the code.
        std::function<void(const std::string& reason)> on_link_failure;
    };

    HostedWriter(const LinkConfig& config, const protocols::Definitions& definitions, Transmitter& transmitter,
                 Events events);

    void frame(SharedTransmission transmission, Now now) override;
    std::size_t size() const override { return waiting_.size() + (write_ ? 1 : 0); }
    void review(Now now) override;

    /// The link is open, with this host, which must last until on_host_failure().
    void on_open(Host& host);
    void on_close(const std::string& reason, Now now);
    void on_host_failure(const std::string& reason, Now now);
    /// Takes a frame from the child's call `transmit`, and answers that call later. If it refuses the frame, it gives
    /// the reason, and the caller has to answer.
    std::string transmit(const accessors::Value& call);
    /// The child has a packet that it may be writing by itself.
    bool is_writing_elsewhere() const { return write_ && code_.is_transport; }

private:
    struct Write;
    class Piece;

    void begin_next(Now now);
    /// `call_id` is null unless the child waits to hear of it.
    void push_frame(const std::shared_ptr<Write>& write, accessors::Bytes bytes, const accessors::Value& call_id,
                    Now now);
    void finish(const accessors::Value& answer);
    void finish_here(const std::shared_ptr<Write>& write, const accessors::Value& answer, Now now);
    void finish_elsewhere(Write& write, const accessors::Value& answer, Now now);
    void refuse(Write& write, const std::string& reason, Now now);
    void mark_uncertain(Write& write, std::string_view reason, Now now);

    const LinkConfig& config_;
    const LinkCode& code_ = *config_.code;
    Transmitter& transmitter_;
    Events events_;
    protocols::ProtocolStack outer_;
    Host* host_ = nullptr;
    bool is_open_ = false;
    std::deque<SharedTransmission> waiting_;  ///< Only a router's packets ever wait here.
    std::size_t waiting_bytes_ = 0;
    std::shared_ptr<Write> write_;
};

}  // namespace groundgate::gateway
