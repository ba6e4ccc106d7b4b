#pragma once

#include <optional>
#include <string>

#include "targets/model/catalog.hpp"

// Commands that an instrument answers. All throw ValueError.

namespace groundgate::targets {

/// For the TEMPLATE protocol: the parameter CMD_TEMPLATE, with the other parameters in its places.
std::string templated_text(const Packet& command, ByteView bytes);

class ExpectedReply {
public:
    /// By the command's RESPONSE line, or with `uses_templates` by its parameters RSP_TEMPLATE and RSP_PACKET.
    /// Nothing if it expects none.
    static std::optional<ExpectedReply> of(const Packet& command, ByteView bytes, bool uses_templates);

    const PacketName& name() const { return name_; }
    const Packet& packet_in(const Catalog& catalog) const;
    /// False if the reply has ID items, and these bytes lack their values. It does not throw.
    bool could_be(const Catalog& catalog, ByteView received) const;
    /// Throws for what does not fit the definition, such as an instrument's error message.
    Bytes to_packet(const Catalog& catalog, ByteView received) const;

private:
    const Packet* find_in(const Catalog& catalog) const;

    PacketName name_;
    std::optional<accessors::TextTemplate> pattern_;
};

}  // namespace groundgate::targets
