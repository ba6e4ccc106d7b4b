#pragma once

#include <functional>
#include <string_view>

#include "gateway/links/packet_lookup.hpp"
#include "protocols/ccsds/downlink_status.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

/// The stack that `--protocol` gives, or else that of the interface of `--target`, or else one for CCSDS space packets.
class Framing {
public:
    using Handler = std::function<void(accessors::ByteView, const protocols::Label&)>;

    /// `loaded` may be null. `direction` is that in which a gateway would see the packets.
    Framing(const StreamOptions& options, const LoadedPlugin* loaded, protocols::Direction direction);

    /// Calls `handle` for each packet of the input, and reports what is discarded. False if the stream fell out of
    /// step.
    bool read(Input& input, const Handler& handle);
    /// Throws std::runtime_error.
    accessors::Bytes write(accessors::Bytes command);
    /// Whether read() had bytes, and found no packet in them.
    bool has_lost_all() const { return has_lost_all_; }
    /// The bytes that read() found to be in no packet. For a radio's, only those that are a sign of misreading.
    std::uint64_t discarded_bytes() const { return discarded_bytes_; }
    /// What read() found, as JSON.
    const accessors::Value& counts() const { return counts_; }

private:
    gateway::PacketLookup lookup_;
    protocols::ProtocolStack stack_;
    const gateway::LinkConfig* link_with_code_ = nullptr;  ///< If that reads, in place of the stack.
    std::shared_ptr<const targets::Catalog> catalog_;
    bool has_definitions_;
    bool is_of_radio_ = false;
    bool has_lost_all_ = false;
    std::uint64_t discarded_bytes_ = 0;
    accessors::Value counts_;
};

/// What the framing says of a packet, as further members of a JSON object. Each starts with a comma.
void append_label_members(std::string& out, const protocols::Label& label);
/// Those whose packets the stream may hold. `loaded` may be null.
gateway::PacketLookup::Targets targets_of(const StreamOptions& options, const LoadedPlugin* loaded,
                                          protocols::Direction direction);
/// Those of --root, or else those of the target's first link. Throws std::runtime_error.
std::vector<std::string> root_containers_for(const StreamOptions& options, const LoadedPlugin& loaded);

}  // namespace groundgate::tools
