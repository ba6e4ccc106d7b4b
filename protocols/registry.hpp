#pragma once

#include <memory>
#include <span>
#include <string>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// The protocol that `words` describe: its name (`LENGTH`, `length_protocol.rb`, `LengthProtocol`), then its
/// arguments. Throws ProtocolError.
std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words, const Definitions& definitions = {});

}  // namespace groundgate::protocols
