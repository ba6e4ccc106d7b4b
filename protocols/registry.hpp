#pragma once

#include <memory>
#include <span>
#include <string>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// The protocol that `words` describe: its name (`LENGTH`, `length_protocol.rb`, `LengthProtocol`), then its
/// arguments. Throws ProtocolError.
std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words, const Definitions& definitions = {});
/// Whether make_protocol() knows this name.
bool is_built_in(std::string_view name);

}  // namespace groundgate::protocols
