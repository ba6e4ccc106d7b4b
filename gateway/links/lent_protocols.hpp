#pragma once

#include <map>

#include "protocols/protocol_stack.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::gateway {

/// The built-in protocols that a host has in its chain, or that a plugin's class extends. The host has only stand-ins,
/// which call on these, so that framing is written once.
class LentProtocols final : private protocols::PacketSink {
public:
    using DropHandler = std::function<void(const protocols::Drop&)>;

    LentProtocols(protocols::Definitions definitions, DropHandler on_drop)
        : definitions_(std::move(definitions)), on_drop_(std::move(on_drop)) {}

    static bool serves(std::string_view call) { return call.starts_with("protocol_"); }
    /// Throws std::runtime_error.
    accessors::Value answer(const accessors::Value& call, const targets::Catalog& catalog);
    /// Drops the frames that have only begun.
    void reset();

private:
    struct Layer {
        protocols::ProtocolStack stack;
        protocols::Protocol* protocol = nullptr;  ///< The only one of the stack.
        bool writes = false;
    };

    void on_packet(accessors::ByteView packet, const protocols::Label& label) override;
    void on_drop(const protocols::Drop& drop) override { on_drop_(drop); }
    Layer& layer_for(const accessors::Value& call);
    accessors::Value write(Layer& layer, const accessors::Value& call, const targets::Catalog& catalog);

    protocols::Definitions definitions_;
    DropHandler on_drop_;
    std::map<std::int64_t, Layer> layers_;
    accessors::Array frames_;
};

/// `known`, updated with what a host's message says about its packet. The result points into `message` and `extra`.
protocols::Label label_in(const accessors::Value& message, protocols::Label known, std::string& extra);

}  // namespace groundgate::gateway
