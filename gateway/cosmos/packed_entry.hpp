#pragma once

#include <span>
#include <string>
#include <vector>

#include "accessors/text_buffer.hpp"
#include "gateway/cosmos/retention.hpp"
#include "gateway/journal/record.hpp"
#include "targets/packets/packet_decoder.hpp"

namespace groundgate::gateway {

/// One entry of a PACKED stream, while packets are being added to it. docs/redis.md has its fields.
///
/// It refers to no decoder, so it can wait for Redis through a reload. Reuse it: it keeps its buffers.
class PackedEntry {
public:
    /// Starts afresh, for `first` and those after it. `names` are the fields that name the packet, as words of a
    /// request. `values` has the keys of the columns, and is null for a packet that cannot be decoded. `layout` must
    /// differ whenever those keys may.
    void open(Retention::Stream& stream, std::string_view names, const Record& first, targets::PacketDecoder* values,
              std::uint64_t layout);
    /// Whether the record may be its next: one entry has consecutive counts, all live or all stored, and is not large.
    bool takes(const Retention::Stream& stream, const Record& record, std::uint64_t layout) const;
    /// `values` describes the record. If this throws, it has added nothing.
    void add(const Record& record, targets::PacketDecoder* values);

    /// Its whole XADD. It must have a packet. If this throws, it has appended nothing.
    void append_request(accessors::TextBuffer& out) const;
    /// Leaves it with no packet.
    void close() { count_ = 0; }

    Retention::Stream& stream() const { return *stream_; }
    std::uint64_t count() const { return count_; }
    /// Of its values, in bytes.
    std::size_t size() const { return size_; }
    std::size_t capacity() const;

private:
    std::span<accessors::TextBuffer> columns() { return std::span(columns_).first(column_count_); }
    std::span<const accessors::TextBuffer> columns() const { return std::span(columns_).first(column_count_); }
    void add_unguarded(const Record& record, targets::PacketDecoder* values);

    Retention::Stream* stream_ = nullptr;
    std::string names_;
    std::uint64_t layout_ = 0;
    bool stored_ = false;
    std::uint64_t first_count_ = 0;
    std::uint64_t count_ = 0;
    accessors::Time last_received_;
    std::size_t size_ = 0;
    accessors::TextBuffer packets_;
    /// Each is `,"KEY":[`, and then its values with a comma after each. The first has the packets' sizes.
    std::vector<accessors::TextBuffer> columns_;
    std::size_t column_count_ = 0;  ///< Any further ones are left from an earlier use.
    accessors::TextBuffer extras_;  ///< The same, but empty until a packet has an `extra`.
    std::vector<std::size_t> sizes_before_;
};

}  // namespace groundgate::gateway
