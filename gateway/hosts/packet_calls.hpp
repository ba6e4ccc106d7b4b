// The hosts know no layouts. Whatever a plugin's code does with a packet comes here as a call.
#pragma once

#include "targets/commands/command_buffer.hpp"
#include "targets/model/catalog.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::gateway {

/// What a host makes a packet object from.
accessors::Value packet_message(const targets::Packet& packet, accessors::ByteView bytes,
                                const targets::Receipt* receipt = nullptr);

/// A conversion inside a structure may name the items beside it by their short names. This gives the call with `scope`,
/// the structure's prefix, put before such a name.
accessors::Value in_scope(accessors::Value call, const targets::Packet& packet, std::string_view scope);
/// Answers `get_item` for a packet that is at hand. Throws std::runtime_error.
accessors::Value item_for(const accessors::Value& call, const targets::Packet& packet,
                          const targets::PacketReader& reader);
/// Does what `set_item` asks for. Throws std::runtime_error.
void set_item_in(const accessors::Value& call, targets::CommandBuffer& buffer);

/// The value that answers any call about packets. Without a catalog, only fields can be read and written. Throws
/// std::runtime_error, also for a call that there is not.
accessors::Value answer_about_packets(const accessors::Value& call, const targets::Catalog* catalog);

}  // namespace groundgate::gateway
