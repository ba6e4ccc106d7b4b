#include "gateway/journal/journal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace groundgate::gateway {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

/// Followed by the bytes, `extra` and `unconverted`.
struct Header {
    std::int64_t time;
    std::uint64_t count;
    std::uint32_t packet_index;
    std::uint32_t bytes_size;
    std::uint32_t extra_size;
    std::uint32_t unconverted_size;
};

}  // namespace

Journal::Journal(std::string id, std::size_t packet_types, std::size_t capacity)
    : id_(std::move(id)), capacity_(capacity), counts_(packet_types) {}

void Journal::resume_count(std::uint32_t packet_index, std::uint64_t count) {
    counts_[packet_index] = std::max(counts_[packet_index], count);
}

void Journal::append(const Record& record) {
    const std::size_t size = sizeof(Header) + record.bytes.size() + record.extra.size() + record.unconverted.size();
    if (chunks_.empty() || chunks_.back().bytes.size() + size > chunks_.back().bytes.capacity()) {
        chunks_.push_back({.start = end_, .bytes = std::exchange(spare_, {})});
        chunks_.back().bytes.clear();
        chunks_.back().bytes.reserve(std::max(size, chunk_bytes));
    }
    const auto header = std::bit_cast<std::array<char, sizeof(Header)>>(
        Header{.time = record.time.nanoseconds,
               .count = ++counts_[record.packet_index],
               .packet_index = record.packet_index,
               .bytes_size = static_cast<std::uint32_t>(record.bytes.size()),
               .extra_size = static_cast<std::uint32_t>(record.extra.size()),
               .unconverted_size = static_cast<std::uint32_t>(record.unconverted.size())});
    std::string& out = chunks_.back().bytes;
    out.append(header.data(), header.size()).append(record.bytes).append(record.extra).append(record.unconverted);
    end_ += size;
    ++appended_;
}

std::optional<Record> Journal::read(Position& position) const {
    if (position >= end_) {
        return std::nullopt;
    }
    const Chunk& chunk = *std::prev(std::ranges::upper_bound(chunks_, position, {}, &Chunk::start));
    std::string_view rest = std::string_view(chunk.bytes).substr(position - chunk.start);
    const auto take = [&rest, &position](std::size_t size) {
        position += size;
        return std::exchange(rest, rest.substr(size)).substr(0, size);
    };
    Header header{};
    const std::string_view header_bytes = take(sizeof header);
    std::memcpy(&header, header_bytes.data(), header_bytes.size());
    return Record{.packet_index = header.packet_index,
                  .time = {header.time},
                  .count = header.count,
                  .bytes = take(header.bytes_size),
                  .extra = take(header.extra_size),
                  .unconverted = take(header.unconverted_size)};
}

void Journal::release(Position position) {
    released_ = std::max(released_, position);
    while (chunks_.size() > 1 && chunks_[1].start <= released_) {
        if (chunks_.front().bytes.capacity() == chunk_bytes) {
            spare_ = std::move(chunks_.front().bytes);
        }
        chunks_.pop_front();
    }
}

}  // namespace groundgate::gateway
