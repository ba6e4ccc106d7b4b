#pragma once

#include <memory>
#include <span>
#include <string>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// The protocol that `words` describe: its name (`LENGTH`, `length_protocol.rb`, `LengthProtocol`), then its
/// arguments. Throws ProtocolError.
std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words, const Definitions& definitions = {});
/// Whether make_protocol() knows this name, other than as that of a layer of a space link.
bool is_built_in(std::string_view name);
/// Whether it names a layer of a space link. Only the bare name counts, such as `KISS`, since a plugin may well have a
/// `kiss_protocol.rb` of its own.
bool is_space_link_layer(std::string_view name);

}  // namespace groundgate::protocols
