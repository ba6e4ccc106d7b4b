#include "protocols/ccsds/transfer_frame.hpp"

#include <fmt/core.h>

#include "protocols/big_endian.hpp"
#include "protocols/ccsds/fecf.hpp"
#include "protocols/ccsds/libfec.hpp"

namespace groundgate::protocols::ccsds {
namespace {

using Parsed = std::variant<TransferFrame, BadFrame>;

constexpr std::uint64_t aos_version = 1;
constexpr std::uint64_t uslp_version = 12;
constexpr std::size_t ocf_bytes = 4;
constexpr std::uint64_t short_pointer_mask = 0x7FF;
constexpr std::uint64_t long_pointer_mask = 0xFFFF;

/// Takes a frame's fields from either end. What is left is its data.
struct FrameFields : FieldReader {
    std::optional<std::uint32_t> take_ocf(bool is_there) {
        is_cut_short = is_cut_short || (is_there && rest.size() < ocf_bytes);
        if (!is_there || is_cut_short) {
            return std::nullopt;
        }
        const auto ocf = static_cast<std::uint32_t>(number_at(rest, rest.size() - ocf_bytes, ocf_bytes));
        rest.remove_suffix(ocf_bytes);
        return ocf;
    }
};

std::optional<BadFrame> check_origin(std::uint64_t version, std::uint64_t wanted, std::uint64_t scid,
                                     const FrameFormat& format) {
    if (version != wanted) {
        return BadFrame{FrameFault::version, fmt::format("a frame's version is {}, not {}", version, wanted)};
    }
    if (scid != format.scid) {
        return BadFrame{FrameFault::spacecraft, fmt::format("a frame is of spacecraft {}, not {}", scid, format.scid)};
    }
    return std::nullopt;
}

/// A pointer of all ones points nowhere. In TM and AOS, the value below that marks idle data.
Parsed finish_frame(const FrameFormat& format, TransferFrame& frame, const FrameFields& fields, std::uint64_t pointer,
                    std::uint64_t mask) {
    frame.data = fields.rest;
    if (fields.is_cut_short) {
        return BadFrame{FrameFault::layout, "a frame is too short for the fields that it announces"};
    }
    if (format.kind != FrameKind::uslp && pointer == mask - 1 && frame.rule == DataRule::spanning_packets) {
        frame.protocol = DataProtocol::idle;
    }
    if (pointer != mask && frame.protocol != DataProtocol::idle && frame.rule < DataRule::stream &&
        !format.ignored_channels[frame.vc]) {
        if (pointer >= frame.data.size()) {
            return BadFrame{FrameFault::layout, fmt::format("a frame's pointer is {}, but it has {} bytes of data",
                                                            pointer, frame.data.size())};
        }
        frame.pointer = pointer;
    }
    return frame;
}

/// version:2 SCID:10 VC:3 OCF:1 | master count:8 | VC count:8 | secondary header:1 sync:1 order:1 segment:2 pointer:11
Parsed parse_tm(const FrameFormat& format, FrameFields fields) {
    const std::uint64_t header = fields.number(6);
    if (auto bad = check_origin(header >> 46, 0, header >> 36 & 0x3FF, format)) {
        return std::move(*bad);
    }
    TransferFrame frame{.vc = static_cast<int>(header >> 33 & 7),
                        .count = header >> 16 & 0xFF,
                        .count_bits = 8,
                        .rule = (header & 0x4000) != 0 ? DataRule::stream : DataRule::spanning_packets};
    if ((header & 0x8000) != 0) {
        // Its first byte has its length, less one.
        frame.insert = fields.take((accessors::byte_at(fields.rest, 0) & 0x3FU) + 1);
    }
    frame.ocf = fields.take_ocf((header >> 32 & 1) != 0);
    return finish_frame(format, frame, fields, header & short_pointer_mask, short_pointer_mask);
}

/// The AOS frame header error control: a Reed-Solomon (10,6) code with 4-bit symbols, over bytes 0, 1 and 5.
class HeaderCheck {
public:
    HeaderCheck(std::uint64_t header, std::uint64_t check) {
        const std::uint64_t bits = (header >> 32) << 24 | (header & 0xFF) << 16 | check;
        for (std::size_t index = 0; index < symbols_.size(); ++index) {
            symbols_[index] = bits >> (36 - 4 * index) & 0x0F;
        }
    }

    std::uint64_t computed() {
        std::array<std::uint8_t, 4> parity{};
        code().encode(symbols_.data(), parity.data());
        return number_of(parity);
    }

    /// False if it has too many errors.
    bool correct(std::uint64_t& header) {
        // libfec reports success for a correction that lies in the fill, so its result is checked.
        if (code().decode(symbols_.data()) < 0 || computed() != (number_of(symbols_) & 0xFFFF)) {
            return false;
        }
        const std::uint64_t bits = number_of(symbols_);
        header = (bits >> 24) << 32 | (header & 0xFFFF'FF00) | (bits >> 16 & 0xFF);
        return true;
    }

private:
    static const LibfecCode& code() {
        static const LibfecCode own({.symbol_bits = 4,
                                     .field_polynomial = 0x13,
                                     .first_root = 6,
                                     .root_step = 1,
                                     .parity_symbols = 4,
                                     .fill = 5});
        return own;
    }

    static std::uint64_t number_of(std::span<const std::uint8_t> symbols) {
        std::uint64_t number = 0;
        for (const std::uint8_t symbol : symbols) {
            number = number << 4 | symbol;
        }
        return number;
    }

    std::array<std::uint8_t, 10> symbols_{};
};

/// version:2 SCID:8 VC:6 | count:24 | replay:1 has cycle:1 SCID's top:2 cycle:4 | check | insert zone | pointer
Parsed parse_aos(const FrameFormat& format, FrameFields fields) {
    std::uint64_t header = fields.number(6);
    if (format.has_header_check && !HeaderCheck(header, fields.number(2)).correct(header)) {
        return BadFrame{FrameFault::header_check, "a frame's header has more errors than its check can correct"};
    }
    const std::uint64_t scid = (header >> 38 & 0xFF) | (format.is_issue_5 ? (header & 0x30) << 4 : 0);
    if (auto bad = check_origin(header >> 46, aos_version, scid, format)) {
        return std::move(*bad);
    }
    const bool has_cycle = (header & 0x40) != 0;
    TransferFrame frame{.vc = static_cast<int>(header >> 32 & 63),
                        .count = (header >> 8 & 0xFF'FFFF) | (has_cycle ? (header & 0x0F) << 24 : 0),
                        .count_bits = has_cycle ? 28 : 24,
                        .is_replay = (header & 0x80) != 0,
                        .insert = fields.take(format.insert_bytes)};
    frame.protocol = frame.vc == idle_channel ? DataProtocol::idle : DataProtocol::packets;
    frame.ocf = fields.take_ocf(format.channels_with_ocf[frame.vc]);
    const std::uint64_t mask = format.is_issue_5 ? long_pointer_mask : short_pointer_mask;
    const std::uint64_t pointer = fields.number(2) & mask;
    return finish_frame(format, frame, fields, pointer, mask);
}

bool is_truncated_uslp(ByteView bytes) {
    return (accessors::byte_at(bytes, 3) & 1) != 0;
}

/// version:4 SCID:16 source:1 VC:6 MAP:4 truncated:1 | length:16 | bypass:1 control:1 spare:2 OCF:1 count size:3
/// | count | insert zone | rule:3 protocol:5 | pointer:16, for the first three rules
Parsed parse_uslp(const FrameFormat& format, FrameFields fields) {
    const std::uint64_t header = fields.number(4);
    TransferFrame frame{.vc = static_cast<int>(header >> 5 & 63), .map = static_cast<int>(header >> 1 & 15)};
    const std::uint64_t flags = (header & 1) == 0 ? fields.number(3) & 0xFF : 0x80;
    frame.is_expedited = (flags & 0x80) != 0;
    frame.count_bits = static_cast<int>(8 * (flags & 7));
    frame.count = fields.number(flags & 7);
    frame.insert = fields.take((header & 1) == 0 ? format.insert_bytes : 0);
    frame.ocf = fields.take_ocf((flags & 0x08) != 0);
    const std::uint64_t arrangement = fields.number(1);
    frame.rule = static_cast<DataRule>(arrangement >> 5);
    frame.protocol = frame.vc == idle_channel ? DataProtocol::idle
                     : (flags & 0x40) != 0    ? DataProtocol::cop_1
                                              : static_cast<DataProtocol>(arrangement & 31);
    const std::uint64_t pointer = fields.number(frame.rule < DataRule::stream ? 2 : 0);
    return finish_frame(format, frame, fields, pointer, long_pointer_mask);
}

std::uint64_t pointer_field(const TransferFrame& frame, std::uint64_t mask) {
    return frame.protocol == DataProtocol::idle ? mask - 1 : frame.pointer.value_or(mask);
}

void append_tm_header(Bytes& out, const FrameFormat& format, const TransferFrame& frame) {
    constexpr std::uint64_t unsegmented = 0x1800;
    append_number(out, format.scid << 4 | frame.vc << 1 | (frame.ocf ? 1 : 0), 2);
    // With one channel, the count of the master channel is the same.
    append_number(out, frame.count, 1);
    append_number(out, frame.count, 1);
    append_number(out,
                  (frame.insert.empty() ? 0 : 0x8000) | (frame.rule == DataRule::stream ? 0x4000 : unsegmented) |
                      pointer_field(frame, short_pointer_mask),
                  2);
    out += frame.insert;
}

void append_aos_header(Bytes& out, const FrameFormat& format, const TransferFrame& frame) {
    const std::uint64_t signalling = (frame.is_replay ? 0x80 : 0) | (format.scid >> 8) << 4 |
                                     (frame.count_bits == 28 ? 0x40 | (frame.count >> 24 & 0x0F) : 0);
    const std::uint64_t header =
        (aos_version << 14 | (format.scid & 0xFF) << 6 | frame.vc) << 32 | (frame.count & 0xFF'FFFF) << 8 | signalling;
    append_number(out, header, 6);
    if (format.has_header_check) {
        append_number(out, HeaderCheck(header, 0).computed(), 2);
    }
    out += frame.insert;
    append_number(out, pointer_field(frame, format.is_issue_5 ? long_pointer_mask : short_pointer_mask), 2);
}

void append_uslp_header(Bytes& out, const FrameFormat& format, const TransferFrame& frame) {
    const std::size_t count_bytes = frame.count_bits / 8;
    const std::size_t pointer_bytes = frame.rule < DataRule::stream ? 2 : 0;
    const std::size_t length = 8 + count_bytes + frame.insert.size() + pointer_bytes + frame.data.size() +
                               (frame.ocf ? ocf_bytes : 0) + format.fecf_bytes;
    append_number(out, uslp_version << 28 | format.scid << 12 | frame.vc << 5 | frame.map << 1, 4);
    append_number(out, length - 1, 2);
    append_number(out, (frame.is_expedited ? 0x80 : 0) | (frame.ocf ? 0x08 : 0) | count_bytes, 1);
    append_number(out, frame.count, count_bytes);
    out += frame.insert;
    append_number(out, static_cast<unsigned>(frame.rule) << 5 | static_cast<unsigned>(frame.protocol), 1);
    append_number(out, frame.pointer.value_or(long_pointer_mask), pointer_bytes);
}

}  // namespace

FrameFormat FrameFormat::read(FrameKind kind, NamedArguments& arguments) {
    FrameFormat format{.kind = kind};
    const bool is_uslp = kind == FrameKind::uslp;
    format.is_issue_5 = kind == FrameKind::aos && arguments.choice("issue", {"4", "5"}) == 1;
    format.length = arguments.required_integer("length", 9, is_uslp || format.is_issue_5 ? 65536 : 2048);
    format.scid = arguments.required_integer("scid", 0,
                                             is_uslp                                      ? 65535
                                             : kind == FrameKind::tm || format.is_issue_5 ? 1023
                                                                                          : 255);
    format.fecf_bytes =
        2 * (is_uslp ? arguments.choice("fecf", {"FALSE", "TRUE", "32"}) : arguments.choice("fecf", {"FALSE", "TRUE"}));
    format.ignored_channels = arguments.channels("ignore", format.highest_channel());
    if (const NamedArguments::Channels only = arguments.channels("channels", format.highest_channel()); only.any()) {
        format.ignored_channels |= ~only;
    }
    if (kind != FrameKind::tm) {
        format.insert_bytes = arguments.integer("insert", 0, 65535).value_or(0);
    }
    if (kind == FrameKind::aos) {
        format.channels_with_ocf = arguments.boolean("ocf", false) ? ~NamedArguments::Channels() : 0;
        format.channels_with_ocf |= arguments.channels("ocf_channels", format.highest_channel());
        format.has_header_check = arguments.boolean("fhec", false);
    }
    if (is_uslp) {
        format.truncated_length = arguments.integer("truncated", uslp_length_bytes, 32).value_or(0);
    }
    const std::size_t fields = (kind == FrameKind::tm ? 6 : 8) + (format.has_header_check ? 2 : 0) +
                               format.insert_bytes + (format.channels_with_ocf.any() ? ocf_bytes : 0) +
                               format.fecf_bytes;
    if (format.length <= fields) {
        arguments.refuse("length", fmt::format("more than the {} bytes of a frame's own fields", fields));
    }
    return format;
}

std::variant<std::size_t, FrameFault> uslp_length_of(const FrameFormat& format, ByteView start) {
    const std::uint64_t header = number_at(start, 0, uslp_length_bytes);
    const std::size_t length = is_truncated_uslp(start) ? format.truncated_length : (header & 0xFFFF) + 1;
    if (header >> 44 != uslp_version) {
        return FrameFault::version;
    }
    if ((header >> 28 & 0xFFFF) != format.scid) {
        return FrameFault::spacecraft;
    }
    if (length < uslp_length_bytes || length > format.length) {
        return FrameFault::length;
    }
    return length;
}

Parsed parse_frame(const FrameFormat& format, ByteView bytes) {
    const std::size_t fecf_bytes = format.kind == FrameKind::uslp && is_truncated_uslp(bytes) ? 0 : format.fecf_bytes;
    if (std::string mismatch = fecf_mismatch(bytes, fecf_bytes); !mismatch.empty()) {
        return BadFrame{FrameFault::fecf, std::move(mismatch)};
    }
    const FrameFields fields{{bytes.substr(0, bytes.size() - fecf_bytes)}};
    return format.kind == FrameKind::tm    ? parse_tm(format, fields)
           : format.kind == FrameKind::aos ? parse_aos(format, fields)
                                           : parse_uslp(format, fields);
}

Bytes build_frame(const FrameFormat& format, const TransferFrame& frame) {
    Bytes out;
    (format.kind == FrameKind::tm    ? append_tm_header
     : format.kind == FrameKind::aos ? append_aos_header
                                     : append_uslp_header)(out, format, frame);
    out += frame.data;
    append_number(out, frame.ocf.value_or(0), frame.ocf ? ocf_bytes : 0);
    append_fecf(out, format.fecf_bytes);
    return out;
}

}  // namespace groundgate::protocols::ccsds
