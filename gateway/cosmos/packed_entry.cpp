#include "gateway/cosmos/packed_entry.hpp"

#include <algorithm>

#include "gateway/redis/resp.hpp"

namespace groundgate::gateway {

using accessors::TextBuffer;

void PackedEntry::open(Retention::Stream& stream, std::string_view names, const Record& first,
                       targets::PacketDecoder* values, std::uint64_t layout) {
    stream_ = nullptr;  // Until it is whole, it takes nothing.
    count_ = size_ = 0;
    names_ = names;
    layout_ = layout;
    stored_ = first.stored;
    first_count_ = first.count;
    packets_.clear();
    extras_.clear();
    const auto keys = values != nullptr ? std::span(values->column_keys()) : std::span<const std::string_view>();
    columns_.resize(std::max(columns_.size(), 1 + keys.size()));
    column_count_ = 1 + keys.size();
    for (std::size_t index = 0; index < column_count_; ++index) {
        columns_[index].clear();
        size_ += ((columns_[index] += index == 0 ? R"(,"size":)" : keys[index - 1]) += '[').view().size();
    }
    stream_ = &stream;
}

bool PackedEntry::takes(const Retention::Stream& stream, const Record& record, std::uint64_t layout) const {
    // A packet that may make an entry too large for a server must not take others with it.
    constexpr std::size_t usual_bytes = std::size_t{512} << 10;
    constexpr std::size_t json_per_byte = 16;
    return stream_ == &stream && layout_ == layout && record.stored == stored_ &&
           record.count == first_count_ + count_ &&
           size_ + json_per_byte * record.bytes.size() + record.extra.size() <= usual_bytes;
}

void PackedEntry::add(const Record& record, targets::PacketDecoder* values) {
    sizes_before_.resize(column_count_);
    std::ranges::transform(columns(), sizes_before_.begin(), [](const TextBuffer& own) { return own.view().size(); });
    const std::size_t packets_before = packets_.view().size();
    const std::size_t extras_before = extras_.view().size();
    try {
        add_unguarded(record, values);
    } catch (const std::exception&) {
        // Columns of different lengths would pair values with the wrong packets.
        for (std::size_t index = 0; index < column_count_; ++index) {
            columns_[index].truncate(sizes_before_[index]);
        }
        packets_.truncate(packets_before);
        extras_.truncate(extras_before);
        throw;
    }
}

void PackedEntry::add_unguarded(const Record& record, targets::PacketDecoder* values) {
    constexpr std::size_t usual_size_cell = 4;
    const std::size_t extras_before = extras_.view().size();
    packets_ += record.bytes;
    columns_.front().append_integer(std::ssize(record.bytes));
    columns_.front() += ',';
    const std::size_t added = values != nullptr ? values->append_columns(columns().subspan(1)) : 0;
    if (!record.extra.empty() && extras_before == 0) {
        extras_ += R"(,"extra":[)";
        for (std::uint64_t earlier = 0; earlier < count_; ++earlier) {
            extras_ += "null,";
        }
    }
    if (!extras_.view().empty()) {
        (extras_ += record.extra.empty() ? "null" : record.extra) += ',';
    }
    size_ += record.bytes.size() + usual_size_cell + added + extras_.view().size() - extras_before;
    last_received_ = record.received_time();
    ++count_;
}

void PackedEntry::append_request(TextBuffer& out) const {
    // The first column's comma becomes the opening brace, and each one's last comma its closing bracket.
    std::size_t json_size = extras_.view().size() + 1;
    for (const TextBuffer& column : columns()) {
        json_size += column.view().size();
    }
    constexpr std::size_t most_other_bytes = 512;
    out.reserve(stream_->key.size() + names_.size() + json_size + packets_.view().size() + most_other_bytes);

    constexpr std::size_t fields = 8;
    append_word_count(out, 3 + 2 * fields);
    for (const std::string_view word : Words{"XADD", stream_->key, "*", "count"}) {
        append_word(out, word);
    }
    append_word(out, static_cast<std::int64_t>(count_));
    append_word(out, "received_count");
    append_word(out, static_cast<std::int64_t>(first_count_));
    append_word(out, "last_received_time");
    append_word(out, last_received_.nanoseconds);
    append_word(out, "stored");
    append_word(out, stored_ ? "true" : "false");
    append_word(out += names_, "columns");

    (out += '$').append_integer(static_cast<std::int64_t>(json_size));
    char opening = '{';
    const auto append_column = [&](std::string_view column) {
        ((out += std::exchange(opening, ',')) += column.substr(1, column.size() - 2)) += ']';
    };
    out += "\r\n";
    for (const TextBuffer& column : columns()) {
        append_column(column.view());
    }
    if (!extras_.view().empty()) {
        append_column(extras_.view());
    }
    append_word(out += "}\r\n", "buffer");
    append_word(out, packets_.view());
}

std::size_t PackedEntry::capacity() const {
    std::size_t bytes = packets_.capacity() + extras_.capacity();
    for (const TextBuffer& column : columns_) {
        bytes += sizeof column + column.capacity();
    }
    return bytes;
}

}  // namespace groundgate::gateway
