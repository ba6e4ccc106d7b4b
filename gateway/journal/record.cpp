#include "gateway/journal/record.hpp"

#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include <fmt/core.h>

#include "gateway/io/stream_id.hpp"

namespace groundgate::gateway {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are copied as they lie in memory");

constexpr std::uint8_t stored_flag = 1;
constexpr std::uint8_t judged_flag = 2;
// Each of these says that eight more bytes follow the header, in this order.
constexpr std::uint8_t sender_time_flag = 4;
constexpr std::uint8_t command_flag = 8;
constexpr std::size_t checked_from = 8;

struct Header {
    std::array<char, 4> marker;
    std::uint32_t checksum;
    std::uint32_t size;
    RecordKind kind;
    std::uint8_t flags;
    std::uint16_t link;
    std::uint64_t definitions;
    std::int64_t time;
    std::uint64_t serial;
    std::uint64_t count;
    std::uint32_t packet_index;
    std::uint32_t extra_size;
    std::uint32_t annex_size;
};
static_assert(offsetof(Header, annex_size) + 4 == record_header_bytes);

Header header_of(std::string_view bytes) {
    Header header;
    std::memcpy(&header, &bytes.front(), record_header_bytes);
    return header;
}

std::uint8_t flags_of(const Record& record) {
    return static_cast<std::uint8_t>((record.stored ? stored_flag : 0) | (record.is_judged ? judged_flag : 0) |
                                     (record.sender_time ? sender_time_flag : 0) |
                                     (record.command != 0 ? command_flag : 0));
}

std::size_t head_bytes(const Header& header) {
    return record_header_bytes + ((header.flags & sender_time_flag) != 0 ? 8 : 0) +
           ((header.flags & command_flag) != 0 ? 8 : 0);
}

template <typename Number>
void append_number(std::string& out, Number number) {
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

template <typename Number>
Number number_at(std::string_view bytes, std::size_t offset) {
    Number number{};
    std::memcpy(&number, &bytes[offset], sizeof number);
    return number;
}

std::uint64_t seed_of(Position position) {
    return position.segment + position.offset;
}

std::uint32_t checksum_of(std::string_view record, Position position) {
    return static_cast<std::uint32_t>(content_hash(record.substr(checked_from), seed_of(position)));
}

void put_checksum(char* head, std::uint32_t checksum) {
    std::memcpy(head + offsetof(Header, checksum), &checksum, sizeof checksum);
}

void append_unchecked_head(std::string& out, const Record& record) {
    Header header{.size = static_cast<std::uint32_t>(record.size()),
                  .kind = record.kind,
                  .flags = flags_of(record),
                  .link = record.link,
                  .definitions = record.definitions,
                  .time = record.time.nanoseconds,
                  .serial = record.serial,
                  .count = record.count,
                  .packet_index = record.packet_index,
                  .extra_size = static_cast<std::uint32_t>(record.extra.size()),
                  .annex_size = static_cast<std::uint32_t>(record.annex.size())};
    record_marker.copy(header.marker.data(), header.marker.size());
    out.append(reinterpret_cast<const char*>(&header), record_header_bytes);
    if (record.sender_time) {
        append_number(out, record.sender_time->nanoseconds);
    }
    if (record.command != 0) {
        append_number(out, record.command);
    }
}

}  // namespace

Position Position::parse(std::string_view text) {
    const StreamId numbers = StreamId::parse(text);
    return {.segment = numbers.milliseconds, .offset = numbers.sequence};
}

std::string Position::text() const {
    return fmt::format("{}-{}", segment, offset);
}

std::uint64_t content_hash(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string file_header(std::uint8_t format, std::string_view signature) {
    std::string header(1, static_cast<char>(format));
    const auto checksum = std::bit_cast<std::array<char, 8>>(content_hash(header += signature));
    return header.append(checksum.data(), 4);
}

std::optional<std::uint8_t> format_of(std::string_view header, std::string_view signature) {
    const bool is_intact = !header.empty() && header.starts_with(file_header(accessors::byte_at(header, 0), signature));
    return is_intact ? std::optional(accessors::byte_at(header, 0)) : std::nullopt;
}

[[gnu::flatten]] void append_record(std::string& out, const Record& record, Position position) {
    // Running out of memory must not leave a part of it behind.
    const std::size_t start = out.size();
    if (out.capacity() < start + record.size()) {
        out.reserve(std::max(start + record.size(), 2 * start));
    }
    append_unchecked_head(out, record);
    out.append(record.bytes).append(record.extra).append(record.annex);
    put_checksum(&out[start], checksum_of(std::string_view(out).substr(start), position));
}

std::string record_head(const Record& record, Position position) {
    std::string head;
    append_unchecked_head(head, record);
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
    if (!state) {
        throw std::bad_alloc();
    }
    XXH3_64bits_reset_withSeed(state.get(), seed_of(position));
    for (const std::string_view part :
         {std::string_view(head).substr(checked_from), record.bytes, record.extra, record.annex}) {
        XXH3_64bits_update(state.get(), part.data(), part.size());
    }
    put_checksum(head.data(), static_cast<std::uint32_t>(XXH3_64bits_digest(state.get())));
    return head;
}

[[gnu::flatten]] std::size_t claimed_size(std::string_view bytes) {
    if (bytes.size() < record_header_bytes || !bytes.starts_with(record_marker)) {
        return 0;
    }
    const Header header = header_of(bytes);
    const std::uint64_t least = std::uint64_t{head_bytes(header)} + header.extra_size + header.annex_size;
    return header.size >= least && header.size <= max_record_bytes ? header.size : 0;
}

RecordKind claimed_kind(std::string_view bytes) {
    return header_of(bytes).kind;
}

[[gnu::flatten]] std::optional<Record> parse_record(std::string_view bytes, Position position) {
    const std::size_t size = claimed_size(bytes);
    if (size == 0 || size > bytes.size() || header_of(bytes).checksum != checksum_of(bytes.substr(0, size), position)) {
        return std::nullopt;
    }
    const Header header = header_of(bytes);
    const std::size_t annex_at = header.size - header.annex_size;
    const std::size_t extra_at = annex_at - header.extra_size;
    const std::size_t bytes_at = head_bytes(header);
    return Record{
        .kind = header.kind,
        .stored = (header.flags & stored_flag) != 0,
        .is_judged = (header.flags & judged_flag) != 0,
        .link = header.link,
        .definitions = header.definitions,
        .packet_index = header.packet_index,
        .time = {header.time},
        .sender_time = (header.flags & sender_time_flag) != 0
                           ? std::optional(accessors::Time{number_at<std::int64_t>(bytes, record_header_bytes)})
                           : std::nullopt,
        .command = (header.flags & command_flag) != 0 ? number_at<std::uint64_t>(bytes, bytes_at - 8) : 0,
        .serial = header.serial,
        .count = header.count,
        .bytes = bytes.substr(bytes_at, extra_at - bytes_at),
        .extra = bytes.substr(extra_at, header.extra_size),
        .annex = bytes.substr(annex_at, header.annex_size)};
}

}  // namespace groundgate::gateway
