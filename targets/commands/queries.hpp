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
    static std::optional<ExpectedReply> of(const Catalog& catalog, const Packet& command, ByteView bytes,
                                           bool uses_templates);

    const Packet& packet() const { return *packet_; }
    /// False if the reply has ID items, and these bytes lack their values.
    bool could_be(ByteView received) const;
    Bytes to_packet(ByteView received) const;

private:
    const Packet* packet_ = nullptr;
    std::optional<accessors::TextTemplate> pattern_;
};

}  // namespace groundgate::targets
