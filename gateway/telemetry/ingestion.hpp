#pragma once

#include "gateway/telemetry/packet_recorder.hpp"

namespace groundgate::gateway {

/// The gateway's end of `groundgate ingest`. That program frames and identifies a file's packets, and sends them as
/// records, in pieces that are small enough not to hold up live telemetry.
class Ingestion {
public:
    /// A record's checksum is made for this place.
    static constexpr Position record_position{};
    /// A file's packets came by no link.
    static constexpr std::uint16_t no_link = std::numeric_limits<std::uint16_t>::max();

    Ingestion(const SharedDefinitions& definitions, PacketRecorder& recorder)
        : definitions_(definitions), recorder_(recorder) {}

    /// Journals, as stored telemetry, each record that this piece completes. `offset` is where the piece lies among all
    /// that have been sent, so 0 starts another file. Throws std::runtime_error.
    void take(std::uint64_t offset, std::string_view piece, accessors::Time now);

private:
    void add(const Record& sent, accessors::Time now);

    const SharedDefinitions& definitions_;
    PacketRecorder& recorder_;
    std::uint64_t next_offset_ = 0;
    std::string pending_;
};

}  // namespace groundgate::gateway
