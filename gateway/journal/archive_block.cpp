#include "gateway/journal/archive_block.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace groundgate::gateway {
namespace {

/// The numbers of a record's header, but for its time of receipt.
enum Head : std::uint8_t {
    offset_head,
    serial_head,
    count_head,
    lateness_head,  ///< Our own time, less the sender's.
    command_head,
    link_head,
    flags_head,
    tail_size_head,
    extra_size_head,
    annex_size_head,
    head_count
};
constexpr int stored_bit = 1;
constexpr int judged_bit = 2;
constexpr int sender_time_bit = 4;

constexpr std::size_t least_rows_for_columns = 16;
constexpr char most_differences = 2;
constexpr std::size_t most_columns_in_block = 4096;
constexpr std::size_t most_part_bytes = max_record_bytes + 2 * usual_block_bytes;

void require_shape(bool holds) {
    if (!holds) {
        throw MalformedBlock();
    }
}

[[gnu::always_inline]] inline void append_varint(std::string& out, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        out += static_cast<char>(number | 0x80);
    }
    out += static_cast<char>(number);
}

std::uint64_t take_varint(std::string_view& bytes) {
    std::uint64_t number = 0;
    for (std::size_t index = 0; index < bytes.size() && index < 10; ++index) {
        const std::uint8_t byte = accessors::byte_at(bytes, index);
        number |= std::uint64_t{byte & 0x7FU} << (7 * index);
        if (byte < 0x80) {
            bytes.remove_prefix(index + 1);
            return number;
        }
    }
    require_shape(false);
    return 0;
}

/// Each number as its step from the one before, with the sign in the lowest bit. The arithmetic wraps.
template <typename Rows, typename NumberOf>
void append_steps(std::string& out, const Rows& rows, const NumberOf& number_of) {
    std::uint64_t previous = 0;
    for (const auto& row : rows) {
        const auto number = static_cast<std::uint64_t>(number_of(row));
        const std::uint64_t step = number - std::exchange(previous, number);
        append_varint(out, (step << 1) ^ (0 - (step >> 63)));
    }
}

void take_steps(std::string_view& bytes, std::span<std::int64_t> numbers) {
    std::uint64_t sum = 0;
    for (std::int64_t& number : numbers) {
        const std::uint64_t step = take_varint(bytes);
        sum += (step >> 1) ^ (0 - (step & 1));
        number = static_cast<std::int64_t>(sum);
    }
}

using Heads = std::array<std::uint64_t, head_count>;

Heads heads_of(const Entry& entry, std::size_t width) {
    const Record& record = entry.record;
    return {entry.position.offset,
            record.serial,
            record.count,
            static_cast<std::uint64_t>(record.time.nanoseconds) -
                static_cast<std::uint64_t>(record.received_time().nanoseconds),
            record.command,
            record.link,
            static_cast<std::uint64_t>((record.stored ? stored_bit : 0) | (record.is_judged ? judged_bit : 0) |
                                       (record.sender_time ? sender_time_bit : 0)),
            record.bytes.size() - width,
            record.extra.size(),
            record.annex.size()};
}

/// One frame of zstd. Each `piece` of it gets codes of its own, since columns have little in common.
std::string compress_part(std::string_view bytes, std::size_t piece) {
    constexpr std::size_t least_piece = 1024;
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) {
        throw std::bad_alloc();
    }
    piece = piece < least_piece ? bytes.size() : piece;
    std::string frame(bytes.empty() ? 0 : ZSTD_compressBound(bytes.size()) + 16 * (bytes.size() / piece), '\0');
    ZSTD_outBuffer out{frame.data(), frame.size(), 0};
    ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(context.get(), bytes.size());
    for (std::size_t start = 0; start < bytes.size(); start += piece) {
        ZSTD_inBuffer in{&bytes[start], std::min(piece, bytes.size() - start), 0};
        const bool is_last = start + in.size == bytes.size();
        if (const std::size_t left =
                ZSTD_compressStream2(context.get(), &out, &in, is_last ? ZSTD_e_end : ZSTD_e_flush);
            left != 0) {
            throw std::runtime_error(std::string("cannot compress: ") + ZSTD_getErrorName(left));
        }
    }
    frame.resize(out.pos);
    return frame;
}

/// How often two bytes of a column are the same. The higher it is, the better the column compresses.
std::uint64_t sameness_of(std::span<const char> column) {
    std::array<std::uint32_t, 256> counts{};
    for (const char byte : column) {
        ++counts[static_cast<std::uint8_t>(byte)];
    }
    return std::inner_product(counts.begin(), counts.end(), counts.begin(), std::uint64_t{0});
}

void take_differences(std::span<char> column) {
    char previous = 0;
    for (char& byte : column) {
        byte = static_cast<char>(byte - std::exchange(previous, byte));
    }
}

void add_up(std::span<char> column) {
    char sum = 0;
    for (char& byte : column) {
        byte = sum = static_cast<char>(sum + byte);
    }
}

/// A counter or a slow sensor compresses far better as its steps, and an orbit as the steps of those. This replaces a
/// column by whichever looks best on a sample, and returns how many times it took differences.
char simplify_column(std::span<char> column) {
    constexpr std::size_t most_sampled = 1024;
    std::string sample(column.data(), std::min(column.size(), most_sampled));
    char best = 0;
    std::uint64_t best_sameness = sameness_of(sample);
    for (char order = 1; order <= most_differences; ++order) {
        take_differences(sample);
        if (const std::uint64_t sameness = sameness_of(sample); sameness > best_sameness + best_sameness / 8) {
            best = order;
            best_sameness = sameness;
        }
    }
    for (char order = 0; order < best; ++order) {
        take_differences(column);
    }
    return best;
}

std::size_t width_for(std::span<const Entry> entries, bool is_binary) {
    std::size_t width = is_binary && entries.size() >= least_rows_for_columns ? most_columns_in_block : 0;
    for (const Entry& entry : entries) {
        width = std::min(width, entry.record.bytes.size());
    }
    return width;
}

}  // namespace

std::string encode_block(std::span<const Entry> entries, bool is_binary) {
    // A query for one item decompresses one stripe, so they are narrow, but not so small that they compress badly.
    constexpr std::size_t least_stripe_bytes = std::size_t{16} << 10;
    const std::size_t rows = entries.size();
    const std::size_t width = width_for(entries, is_binary);
    const std::size_t stripe_width = std::max<std::size_t>(4, least_stripe_bytes / rows);

    std::string times;
    append_steps(times, entries, [](const Entry& entry) { return entry.record.received_time().nanoseconds; });
    std::vector<Heads> numbers(rows);
    std::ranges::transform(entries, numbers.begin(), [width](const Entry& entry) { return heads_of(entry, width); });
    std::string heads;
    for (std::size_t head = 0; head < head_count; ++head) {
        append_steps(heads, numbers, [head](const Heads& own) { return own[head]; });
    }
    std::string notes;
    std::string tails;
    for (const Entry& entry : entries) {
        notes.append(entry.record.extra).append(entry.record.annex);
        tails.append(entry.record.bytes.substr(width));
    }
    std::vector<std::string> parts{compress_part(times, 0), compress_part(heads, 0), compress_part(notes, 0),
                                   compress_part(tails, 0)};
    // Each stripe is a pass over all the packets, which is quicker with them side by side.
    std::string packets;
    packets.reserve(rows * width);
    for (const Entry& entry : entries) {
        packets.append(entry.record.bytes.substr(0, width));
    }
    std::string stripe;
    for (std::size_t first = 0; first < width; first += stripe_width) {
        const std::size_t columns = std::min(stripe_width, width - first);
        stripe.resize(columns * (rows + 1));
        char* out = stripe.data();
        for (std::size_t place = first; place < first + columns; ++place) {
            const char* const column = &packets[place];
            for (std::size_t row = 0; row < rows; ++row) {
                *out++ = column[row * width];
            }
        }
        for (std::size_t column = 0; column < columns; ++column) {
            stripe[columns * rows + column] = simplify_column(std::span(stripe).subspan(column * rows, rows));
        }
        parts.push_back(compress_part(stripe, rows));
    }

    std::string block;
    append_varint(block, width);
    append_varint(block, stripe_width);
    for (const std::string& part : parts) {
        append_varint(block, part.size());
    }
    for (const std::string& part : parts) {
        block += part;
    }
    return block;
}

Block::Block(std::string bytes, const BlockFacts& facts, std::uint64_t segment)
    : bytes_(std::move(bytes)), type_(facts.type), segment_(segment), records_(facts.records) {
    std::string_view rest = bytes_;
    width_ = take_varint(rest);
    stripe_width_ = take_varint(rest);
    require_shape(records_ > 0 && records_ <= most_block_records && width_ <= most_columns_in_block &&
                  stripe_width_ > 0 && stripe_width_ <= most_part_bytes);
    stripes_.resize((width_ + stripe_width_ - 1) / stripe_width_);
    while (part_sizes_.size() < first_stripe_part + stripes_.size()) {
        part_sizes_.push_back(take_varint(rest));
    }
    for (const std::size_t size : part_sizes_) {
        require_shape(size <= rest.size());
        part_starts_.push_back(bytes_.size() - rest.size());
        rest.remove_prefix(size);
    }
}

std::string Block::decompress(std::size_t part) const {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) {
        throw std::bad_alloc();
    }
    const std::string_view frame = std::string_view(bytes_).substr(part_starts_[part], part_sizes_[part]);
    const std::uint64_t size = frame.empty() ? 0 : ZSTD_getFrameContentSize(frame.data(), frame.size());
    require_shape(size <= most_part_bytes);
    std::string content(size, '\0');
    require_shape(ZSTD_decompressDCtx(context.get(), content.data(), size, frame.data(), frame.size()) == size);
    return content;
}

std::span<const std::int64_t> Block::received_times() {
    if (received_times_.empty()) {
        const std::string content = decompress(times_part);
        std::string_view rest = content;
        std::vector<std::int64_t> times(records_);
        take_steps(rest, times);
        received_times_ = std::move(times);
    }
    return received_times_;
}

std::span<const std::int64_t> Block::offsets() {
    if (heads_.empty()) {
        const std::string content = decompress(heads_part);
        std::string_view rest = content;
        std::vector<std::int64_t> heads(head_count * records_);
        for (std::size_t head = 0; head < head_count; ++head) {
            take_steps(rest, std::span(heads).subspan(head * records_, records_));
        }
        heads_ = std::move(heads);
    }
    return std::span(heads_).subspan(offset_head * records_, records_);
}

const std::string& Block::stripe(std::size_t index) {
    if (stripes_[index].empty()) {
        std::string content = decompress(first_stripe_part + index);
        const std::size_t columns = std::min(stripe_width_, width_ - index * stripe_width_);
        require_shape(content.size() == columns * (records_ + 1));
        for (std::size_t column = 0; column < columns; ++column) {
            const std::uint8_t differences = accessors::byte_at(content, columns * records_ + column);
            require_shape(differences <= most_differences);
            for (int order = 0; order < differences; ++order) {
                add_up(std::span(content).subspan(column * records_, records_));
            }
        }
        content.resize(columns * records_);
        stripes_[index] = std::move(content);
    }
    return stripes_[index];
}

std::string_view Block::column(std::size_t place) {
    return std::string_view(stripe(place / stripe_width_)).substr(place % stripe_width_ * records_, records_);
}

void Block::read_contents() {
    received_times();
    offsets();
    notes_ = decompress(notes_part);
    tails_ = decompress(tails_part);
    for (std::size_t index = 0; index < stripes_.size(); ++index) {
        stripe(index);
    }
    const auto size_in = [this](Head head, std::size_t row) {
        const auto size = static_cast<std::size_t>(heads_[head * records_ + row]);
        require_shape(size <= max_record_bytes);
        return size;
    };
    std::vector<std::size_t> tail_starts{0};
    note_starts_ = {0};
    for (std::size_t row = 0; row < records_; ++row) {
        tail_starts.push_back(tail_starts.back() + size_in(tail_size_head, row));
        note_starts_.push_back(note_starts_.back() + size_in(extra_size_head, row) + size_in(annex_size_head, row));
    }
    require_shape(tail_starts.back() == tails_.size() && note_starts_.back() == notes_.size());
    tail_starts_ = std::move(tail_starts);
}

Entry Block::entry(std::size_t row) {
    if (tail_starts_.empty()) {
        read_contents();
    }
    std::string_view bytes =
        std::string_view(tails_).substr(tail_starts_[row], tail_starts_[row + 1] - tail_starts_[row]);
    if (width_ > 0) {
        packet_.resize(width_);
        char* out = packet_.data();
        for (const std::string& columns : stripes_) {
            const std::string_view all = columns;
            for (std::size_t place = row, step = records_; place < all.size(); place += step) {
                *out++ = all[place];
            }
        }
        bytes = packet_ += bytes;
    }
    const auto head = [&](Head which) { return static_cast<std::uint64_t>(heads_[which * records_ + row]); };
    const accessors::Time received{received_times_[row]};
    const std::string_view notes = std::string_view(notes_).substr(note_starts_[row]);
    return {
        .position = {segment_, head(offset_head)},
        .record = {
            .kind = type_.kind,
            .stored = (head(flags_head) & stored_bit) != 0,
            .is_judged = (head(flags_head) & judged_bit) != 0,
            .link = static_cast<std::uint16_t>(head(link_head)),
            .definitions = type_.definitions,
            .packet_index = type_.packet_index,
            .time = {static_cast<std::int64_t>(static_cast<std::uint64_t>(received.nanoseconds) + head(lateness_head))},
            .sender_time = (head(flags_head) & sender_time_bit) != 0 ? std::optional(received) : std::nullopt,
            .command = head(command_head),
            .serial = head(serial_head),
            .count = head(count_head),
            .bytes = bytes,
            .extra = notes.substr(0, head(extra_size_head)),
            .annex = notes.substr(head(extra_size_head), head(annex_size_head))}};
}

}  // namespace groundgate::gateway
