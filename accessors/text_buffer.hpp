#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace groundgate::accessors {

/// A buffer that is reused keeps at most this much room between uses, so one big packet leaves nothing behind.
inline constexpr std::size_t max_idle_buffer_bytes = std::size_t{2} << 20;

/// Gives back the room of a buffer that has grown past that, once most of it is unused.
inline void shrink_if_large(std::string& buffer) {
    if (buffer.capacity() > max_idle_buffer_bytes && buffer.size() < buffer.capacity() / 4) {
        buffer.shrink_to_fit();
    }
}

/// Text that is built from many short pieces. Appending one is a few inline moves, where std::string makes two calls.
class TextBuffer {
public:
    void clear() { size_ = 0; }
    /// Clears it, and gives back its room if that is large.
    void reset() {
        size_ = 0;
        if (storage_.size() > max_idle_buffer_bytes) {
            std::string().swap(storage_);
        }
    }
    /// Makes room for this much more.
    void reserve(std::size_t size) { room_for(size); }
    /// Takes out a part. What follows moves down.
    void erase(std::size_t offset, std::size_t size) {
        storage_.erase(offset, size);
        size_ -= size;
    }
    /// Hands over the text without a copy.
    std::string take() {
        storage_.resize(std::exchange(size_, 0));
        return std::exchange(storage_, {});
    }
    /// Keeps only the first `size` characters.
    void truncate(std::size_t size) { size_ = std::min(size_, size); }
    std::string_view view() const { return {storage_.data(), size_}; }
    std::size_t capacity() const { return storage_.size(); }

    [[gnu::always_inline]] TextBuffer& operator+=(char character) {
        *room_for(1) = character;
        ++size_;
        return *this;
    }

    [[gnu::always_inline]] TextBuffer& operator+=(std::string_view text) {
        char* const out = room_for(text.size());
        size_ += text.size();
        if (text.size() > 32) {
            std::memcpy(out, text.data(), text.size());
        } else if (text.size() >= 16) {
            copy_ends<16>(text, out);
        } else if (text.size() >= 8) {
            copy_ends<8>(text, out);
        } else if (text.size() >= 4) {
            copy_ends<4>(text, out);
        } else if (!text.empty()) {
            copy_ends<1>(text, out);
            out[text.size() / 2] = text[text.size() / 2];
        }
        return *this;
    }

    [[gnu::always_inline]] void append_integer(std::int64_t number) {
        constexpr std::size_t longest = 20;
        char* const out = room_for(longest);
        *out = static_cast<char>('0' + (number & 0xF));
        size_ += number >= 0 && number < 10 ? 1 : write_integer(out, number) - out;
    }

    /// `write` is given room for `most` characters, and returns the end of those that it has put there.
    template <typename Write>
    [[gnu::always_inline]] void append_at_most(std::size_t most, const Write& write) {
        char* const out = room_for(most);
        size_ += write(out) - out;
    }

private:
    static char* write_integer(char* out, std::int64_t number);

    /// Between them, the two ends cover a text of up to twice their size.
    template <std::size_t Size>
    [[gnu::always_inline]] static void copy_ends(std::string_view text, char* out) {
        std::memcpy(out, text.data(), Size);
        std::memcpy(out + text.size() - Size, text.data() + text.size() - Size, Size);
    }

    [[gnu::always_inline]] char* room_for(std::size_t size) {
        if (storage_.size() - size_ < size) {
            grow(size);
        }
        return storage_.data() + size_;
    }

    [[gnu::noinline, gnu::cold]] void grow(std::size_t size) {
        // The spare room is for the short pieces that follow a long one.
        storage_.resize(std::max(2 * storage_.size(), size_ + size + size / 64));
    }

    std::string storage_;
    std::size_t size_ = 0;
};

}  // namespace groundgate::accessors
