#pragma once

#include <optional>
#include <string>

#include "accessors/bytes.hpp"

namespace groundgate::gateway {

/// What names a telecommand in PUS: the APID and the sequence count of its CCSDS header.
struct RequestId {
    std::uint16_t apid;
    std::uint16_t sequence_count;

    /// From the first four bytes of a packet, or of a report's data. Nothing if there are fewer.
    static std::optional<RequestId> at_start_of(accessors::ByteView bytes);
    auto operator<=>(const RequestId&) const = default;
};

/// A report of PUS service 1, request verification (ECSS-E-ST-70-41C, sections 6.1 and 8.1).
///
///     CCSDS header: 6 bytes | version: 1 | service: 1 | subtype: 1 | ... time | request ID: 4 | step, failure notice
struct PusReport {
    enum class Meaning : std::uint8_t { accepted, completed, failed };

    Meaning meaning;
    RequestId request;
    std::string evidence;

    /// By the headers alone.
    static bool could_be(accessors::ByteView packet);
    /// Nothing for any other packet.
    static std::optional<PusReport> read(accessors::ByteView packet, std::size_t request_id_byte);
};

}  // namespace groundgate::gateway
