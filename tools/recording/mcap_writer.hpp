#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tools/recording/exporter.hpp"

namespace groundgate::recording {

/// An MCAP file (mcap.dev/spec) of JSON messages, in uncompressed chunks with an index. It never seeks, so it can go to
/// a pipe.
class McapWriter {
public:
    explicit McapWriter(Output output);

    /// Each channel has a schema of its own. Throws std::runtime_error beyond 65,535.
    std::uint16_t add_channel(std::string_view topic, std::string_view schema_name, std::string_view json_schema);
    /// Times are in nanoseconds since 1970.
    void add_message(std::uint16_t channel, std::uint32_t sequence, std::uint64_t log_time, std::uint64_t publish_time,
                     std::string_view json);
    void finish();

private:
    struct Span {
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        bool is_empty = true;

        void include(std::uint64_t time);
    };

    void emit(std::string_view bytes);
    void finish_chunk();

    Output output_;
    std::uint64_t offset_ = 0;
    std::uint16_t channel_count_ = 0;
    std::string chunk_;
    Span chunk_span_;
    std::map<std::uint16_t, std::string> message_indexes_;
    // For the summary.
    std::string schemas_;
    std::string channels_;
    std::string chunk_indexes_;
    std::uint32_t chunk_count_ = 0;
    std::map<std::uint16_t, std::uint64_t> message_counts_;
    Span span_;
};

}  // namespace groundgate::recording
