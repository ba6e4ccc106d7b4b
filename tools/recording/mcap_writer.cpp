#include "tools/recording/mcap_writer.hpp"

#include <algorithm>
#include <concepts>
#include <limits>
#include <utility>

namespace groundgate::recording {
namespace {

constexpr std::string_view magic = "\x89MCAP0\r\n";
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
constexpr std::uint32_t no_crc = 0;

enum class Opcode : std::uint8_t {
    header = 0x01,
    footer = 0x02,
    schema = 0x03,
    channel = 0x04,
    message = 0x05,
    chunk = 0x06,
    message_index = 0x07,
    chunk_index = 0x08,
    statistics = 0x0B,
    data_end = 0x0F
};

/// Bytes that have no length before them.
struct Bare {
    std::string_view bytes;
};

template <std::unsigned_integral Number>
void put(std::string& out, Number number) {
    for (std::size_t byte = 0; byte < sizeof number; ++byte) {
        out += static_cast<char>(number >> (8 * byte));
    }
}

/// Strings, byte arrays, arrays and maps all start with their size in bytes.
void put(std::string& out, std::string_view sized) {
    put(out, static_cast<std::uint32_t>(sized.size()));
    out += sized;
}

void put(std::string& out, Bare bare) {
    out += bare.bytes;
}

template <typename... Fields>
std::string fields(const Fields&... each) {
    std::string out;
    (put(out, each), ...);
    return out;
}

template <typename... Fields>
std::string record(Opcode opcode, const Fields&... each) {
    const std::string content = fields(each...);
    return fields(static_cast<std::uint8_t>(opcode), std::uint64_t{content.size()}, Bare{content});
}

}  // namespace

void McapWriter::Span::include(std::uint64_t time) {
    first = std::exchange(is_empty, false) ? time : std::min(first, time);
    last = std::max(last, time);
}

McapWriter::McapWriter(Output output) : output_(std::move(output)) {
    emit(magic);
    emit(record(Opcode::header, "", "groundgate"));
}

std::uint16_t McapWriter::add_channel(std::string_view topic, std::string_view schema_name,
                                      std::string_view json_schema) {
    if (channel_count_ == std::numeric_limits<std::uint16_t>::max()) {
        throw std::runtime_error("an MCAP file has at most 65,535 kinds of packet; choose a --target");
    }
    const std::uint16_t id = ++channel_count_;
    const std::string schema = record(Opcode::schema, id, schema_name, "jsonschema", json_schema);
    const std::string channel = record(Opcode::channel, id, id, topic, "json", "");
    chunk_.append(schema).append(channel);
    schemas_ += schema;
    channels_ += channel;
    return id;
}

void McapWriter::add_message(std::uint16_t channel, std::uint32_t sequence, std::uint64_t log_time,
                             std::uint64_t publish_time, std::string_view json) {
    message_indexes_[channel] += fields(log_time, std::uint64_t{chunk_.size()});
    chunk_ += record(Opcode::message, channel, sequence, log_time, publish_time, Bare{json});
    chunk_span_.include(log_time);
    span_.include(log_time);
    ++message_counts_[channel];
    if (chunk_.size() >= chunk_bytes) {
        finish_chunk();
    }
}

void McapWriter::finish_chunk() {
    if (chunk_.empty()) {
        return;
    }
    const std::uint64_t size = chunk_.size();
    const std::uint64_t chunk_start = offset_;
    emit(record(Opcode::chunk, chunk_span_.first, chunk_span_.last, size, no_crc, "", size, Bare{chunk_}));
    const std::uint64_t indexes_start = offset_;
    std::string index_offsets;
    for (const auto& [channel, entries] : std::exchange(message_indexes_, {})) {
        index_offsets += fields(channel, offset_);
        emit(record(Opcode::message_index, channel, entries));
    }
    chunk_indexes_ += record(Opcode::chunk_index, chunk_span_.first, chunk_span_.last, chunk_start,
                             indexes_start - chunk_start, index_offsets, offset_ - indexes_start, "", size, size);
    ++chunk_count_;
    chunk_.clear();
    chunk_span_ = {};
}

void McapWriter::finish() {
    finish_chunk();
    emit(record(Opcode::data_end, no_crc));
    const std::uint64_t summary_start = offset_;
    std::uint64_t messages = 0;
    std::string counts;
    for (const auto& [channel, count] : message_counts_) {
        messages += count;
        counts += fields(channel, count);
    }
    constexpr std::uint32_t none = 0;  // Attachments, and metadata.
    emit(schemas_);
    emit(channels_);
    emit(record(Opcode::statistics, messages, channel_count_, std::uint32_t{channel_count_}, none, none, chunk_count_,
                span_.first, span_.last, counts));
    emit(chunk_indexes_);
    emit(record(Opcode::footer, summary_start, std::uint64_t{0}, no_crc));
    emit(magic);
}

void McapWriter::emit(std::string_view bytes) {
    output_(bytes);
    offset_ += bytes.size();
}

}  // namespace groundgate::recording
