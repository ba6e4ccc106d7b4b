#pragma once

#include <functional>
#include <string_view>

#include "protocols/protocol_stack.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

/// The stack that `--protocol` gives, or else that of the interface of `--target`, or else one for CCSDS space
/// packets. `loaded` may be null.
protocols::ProtocolStack choose_stack(const StreamOptions& options, const LoadedPlugin* loaded,
                                      protocols::Direction direction);

/// Calls `handle` for each packet of the input, and reports what is discarded. False if the stream fell out of step.
bool read_packets(Input& input, protocols::ProtocolStack& stack,
                  const std::function<void(accessors::ByteView)>& handle);

/// Throws if `line` is not hexadecimal.
accessors::Bytes parse_hex_line(std::string_view line);

}  // namespace groundgate::tools
