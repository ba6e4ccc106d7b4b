#include "accessors/bits.hpp"

namespace groundgate::accessors {
namespace {

/// An unaligned 64-bit field touches nine bytes.
__extension__ using Window = unsigned __int128;

/// The index of the span's byte that has `rank` more significant ones.
std::size_t byte_of_rank(ByteSpan span, std::int64_t rank, ByteOrder order) {
    return order == ByteOrder::big_endian ? span.first + rank : span.end - 1 - rank;
}

Window load(ByteView bytes, ByteSpan span, ByteOrder order) {
    Window window = 0;
    for (std::int64_t rank = 0; rank < span.end - span.first; ++rank) {
        window = window << 8 | byte_at(bytes, byte_of_rank(span, rank, order));
    }
    return window;
}

std::int64_t bits_below(ByteSpan span, std::int64_t offset, std::int64_t size) {
    return (span.end - span.first) * 8 - offset % 8 - size;
}

std::uint64_t low_mask(std::int64_t size) {
    return ~std::uint64_t{0} >> (64 - size);
}

}  // namespace

std::uint64_t read_bits(ByteView bytes, std::int64_t offset, std::int64_t size, ByteOrder order) {
    const ByteSpan span = byte_span(offset, size, order);
    return static_cast<std::uint64_t>(load(bytes, span, order) >> bits_below(span, offset, size)) & low_mask(size);
}

void write_bits(Bytes& bytes, std::int64_t offset, std::int64_t size, ByteOrder order, std::uint64_t value) {
    const ByteSpan span = byte_span(offset, size, order);
    const std::int64_t shift = bits_below(span, offset, size);
    const Window mask = Window{low_mask(size)} << shift;
    Window window = (load(bytes, span, order) & ~mask) | (Window{value} << shift & mask);
    for (std::int64_t rank = span.end - span.first - 1; rank >= 0; --rank, window >>= 8) {
        bytes[byte_of_rank(span, rank, order)] = static_cast<char>(window);
    }
}

}  // namespace groundgate::accessors
