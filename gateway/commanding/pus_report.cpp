#include "gateway/commanding/pus_report.hpp"

#include <array>

#include <fmt/format.h>

#include "accessors/bits.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::size_t request_id_bytes = 4;
/// By subtype. An odd one is a success, and an even one a failure.
constexpr auto pus_subtypes = std::to_array<std::string_view>(
    {"", "successful acceptance", "failed acceptance", "successful start of execution", "failed start of execution",
     "successful progress of execution", "failed progress of execution", "successful completion", "failed completion",
     "", "failed routing"});

std::uint16_t header_field(accessors::ByteView bytes, std::int64_t bit, int size) {
    return static_cast<std::uint16_t>(accessors::read_bits(bytes, bit, size, accessors::ByteOrder::big_endian));
}

}  // namespace

std::optional<RequestId> RequestId::at_start_of(accessors::ByteView bytes) {
    return bytes.size() >= request_id_bytes
               ? std::optional(RequestId{header_field(bytes, 5, 11), header_field(bytes, 18, 14)})
               : std::nullopt;
}

bool PusReport::could_be(accessors::ByteView packet) {
    // Version 0, telemetry, with a secondary header; and then PUS version 1 (issue A) or 2 (issue C).
    return packet.size() > 8 && packet[7] == 1 && header_field(packet, 0, 5) == 1 &&
           (header_field(packet, 49, 3) == 1 || header_field(packet, 49, 3) == 2);
}

std::optional<PusReport> PusReport::read(accessors::ByteView packet, std::size_t request_id_byte) {
    constexpr std::size_t completion_subtype = 7;
    constexpr std::size_t most_shown_bytes = 32;
    if (!could_be(packet) || packet.size() < request_id_byte + request_id_bytes) {
        return std::nullopt;
    }
    const std::size_t subtype = accessors::byte_at(packet, 8);
    if (subtype >= pus_subtypes.size() || pus_subtypes[subtype].empty()) {
        return std::nullopt;
    }
    PusReport report{.meaning = subtype % 2 == 0                ? Meaning::failed
                                : subtype == completion_subtype ? Meaning::completed
                                                                : Meaning::accepted,
                     .request = *RequestId::at_start_of(packet.substr(request_id_byte))};
    report.evidence = fmt::format("TM[1,{}], {}, for APID {} and count {}", subtype, pus_subtypes[subtype],
                                  report.request.apid, report.request.sequence_count);
    if (const accessors::ByteView rest = packet.substr(request_id_byte + request_id_bytes, most_shown_bytes);
        report.meaning == Meaning::failed && !rest.empty()) {
        report.evidence += ", followed by 0x" + accessors::to_hex(rest);
    }
    return report;
}

}  // namespace groundgate::gateway
