// InfluxDB's line protocol. docs/history.md says how packets are laid out in it.
#pragma once

#include <string>

#include "gateway/journal/definitions.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::gateway {

/// Writes the packets of one type, by one version of the definitions.
class LineWriter {
public:
    LineWriter(SharedDefinitions definitions, const targets::Packet& packet);

    bool is_for(const Definitions& definitions) const { return definitions.id == definitions_->id; }
    /// Appends a packet's line, up to the space before its time. `reader` has a receipt.
    void append(std::string& out, bool is_stored, const targets::PacketReader& reader) const;

private:
    SharedDefinitions definitions_;
    std::string measurement_;
    std::vector<std::pair<const targets::Item*, std::string>> fields_;
};

}  // namespace groundgate::gateway
