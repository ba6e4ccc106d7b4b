#include "protocols/csp_protocol.hpp"

#include <algorithm>

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "protocols/big_endian.hpp"

namespace groundgate::protocols {
namespace {

constexpr std::uint64_t csp_crc_flag = 0x01;
constexpr std::size_t csp_crc_bytes = 4;

std::uint32_t crc_32c(ByteView bytes) {
    return boost::crc<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>(bytes.data(), bytes.size());
}

}  // namespace

CspProtocol::CspProtocol(NamedArguments& arguments)
    : is_version_2_(arguments.choice("version", {"1", "2"}) == 1),
      is_little_endian_(arguments.choice("order", {"BIG_ENDIAN", "LITTLE_ENDIAN"}) == 1),
      crc_(static_cast<CrcUse>(arguments.choice("crc", {"flag", "TRUE", "FALSE"}))),
      crc_covers_header_(arguments.boolean("crc_header", false)),
      has_link_crc_(arguments.boolean("link_crc", false)),
      strips_(arguments.boolean("strip", true)),
      remote_(arguments.integer("remote", 0, is_version_2_ ? 16383 : 31)),
      local_(arguments.integer("local", 0, is_version_2_ ? 16383 : 31)),
      port_(arguments.integer("port", 0, 63)),
      local_port_(arguments.integer("local_port", 0, 63).value_or(32)),
      priority_(arguments.integer("priority", 0, 3).value_or(2)) {}

CspProtocol::Header CspProtocol::header_of(ByteView packet) const {
    Bytes bytes(packet.substr(0, header_bytes()));
    if (is_little_endian_) {
        std::ranges::reverse(bytes);
    }
    const std::uint64_t bits = number_at(bytes, 0, bytes.size());
    return is_version_2_
               ? Header{bits >> 46,      bits >> 18 & 0x3FFF, bits >> 32 & 0x3FFF,
                        bits >> 12 & 63, bits >> 6 & 63,      bits & 63}
               : Header{bits >> 30, bits >> 25 & 31, bits >> 20 & 31, bits >> 14 & 63, bits >> 8 & 63, bits & 255};
}

Bytes CspProtocol::bytes_of(const Header& header) const {
    const std::uint64_t nodes = is_version_2_ ? header.priority << 28 | header.destination << 14 | header.source
                                              : header.priority << 10 | header.source << 5 | header.destination;
    Bytes bytes;
    append_number(
        bytes,
        (nodes << 12 | header.destination_port << 6 | header.source_port) << (is_version_2_ ? 6 : 8) | header.flags,
        header_bytes());
    if (is_little_endian_) {
        std::ranges::reverse(bytes);
    }
    return bytes;
}

bool CspProtocol::has_crc(const Header& header) const {
    return crc_ == CrcUse::always || (crc_ == CrcUse::by_flag && (header.flags & csp_crc_flag) != 0);
}

/// Satellites differ in whether the CRC covers the header, so either is accepted, as libcsp does.
bool CspProtocol::strip_crc(ByteView& packet) const {
    if (packet.size() < header_bytes() + csp_crc_bytes) {
        return false;
    }
    const std::uint64_t stated = number_at(packet, packet.size() - csp_crc_bytes, csp_crc_bytes);
    packet.remove_suffix(csp_crc_bytes);
    return crc_32c(packet.substr(header_bytes())) == stated || crc_32c(packet) == stated;
}

void CspProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    // RDP, XTEA, HMAC and fragments each add to the payload, or change it.
    constexpr std::uint64_t unsupported_flags = 0x1E;
    if (bytes.size() < header_bytes()) {
        report_drop(next, bytes, DropReason::bad_frame, fmt::format("{} bytes are too few for CSP", bytes.size()));
        return;
    }
    const Header header = header_of(bytes);
    ByteView packet = bytes;
    if ((has_link_crc_ && !strip_crc(packet)) || (has_crc(header) && !strip_crc(packet))) {
        report_drop(next, bytes, DropReason::bad_crc,
                    fmt::format("a CSP packet of {} bytes fails its CRC; see crc= and link_crc=", bytes.size()));
    } else if (header.source != remote_.value_or(header.source)) {
        report_drop(next, bytes, DropReason::ignored, fmt::format("a packet from node {}", header.source));
    } else if (strips_ && (header.flags & unsupported_flags) != 0) {
        report_drop(next, bytes, DropReason::bad_frame,
                    fmt::format("CSP's flags {:#04x} ask for RDP, XTEA, HMAC or fragments, which groundgate does not "
                                "have; see version= and order=",
                                header.flags));
    } else if (strips_ && packet.size() == header_bytes()) {
        report_drop(next, bytes, DropReason::empty);
    } else {
        const std::string members = fmt::format(
            R"("csp_source":{},"csp_destination":{},"csp_source_port":{},"csp_destination_port":{},"csp_priority":{})",
            header.source, header.destination, header.source_port, header.destination_port, header.priority);
        next.on_packet(packet.substr(strips_ ? header_bytes() : 0), with_extra(label, members, extra_));
    }
}

std::string_view CspProtocol::obstacle_to_writing() const {
    return strips_ && (!remote_ || !local_ || !port_) ? "to write, CSP needs remote=, local= and port=, or strip=FALSE"
                                                      : "";
}

void CspProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    Bytes& frame = frames.emplace_back(strips_ ? bytes_of({priority_, *local_, *remote_, *port_, local_port_,
                                                           crc_ == CrcUse::always ? csp_crc_flag : 0})
                                               : "");
    frame += packet;
    if (frame.size() < header_bytes()) {
        throw ProtocolError(fmt::format("with strip=FALSE, a packet starts with CSP's {} bytes", header_bytes()));
    }
    const int crcs = (has_crc(header_of(frame)) ? 1 : 0) + (has_link_crc_ ? 1 : 0);
    for (int count = 0; count < crcs; ++count) {
        append_number(frame, crc_32c(ByteView(frame).substr(crc_covers_header_ ? 0 : header_bytes())), csp_crc_bytes);
    }
}

}  // namespace groundgate::protocols
