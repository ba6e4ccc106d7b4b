#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>

#include "gateway/redis/resp.hpp"

struct redisReader;  // NOLINT(readability-identifier-naming)

namespace groundgate::gateway {

/// hiredis's reader, with each reply built in one arena. Its own way costs two allocations for every string.
class ReplyParser {
public:
    ReplyParser();

    /// Forgets what it was fed.
    void reset();
    void feed(std::string_view bytes);
    /// Valid until the next call. Nothing if more has to be fed, or it has failed.
    std::optional<Reply> next();
    /// The bytes are not Redis's, or there is no memory for them. Only reset() may follow.
    bool has_failed() const;
    bool is_out_of_memory() const { return is_out_of_memory_; }

    struct Arena {
        std::array<std::byte, 2048> first_block;
        std::pmr::monotonic_buffer_resource memory{first_block.data(), first_block.size()};
    };

private:
    Arena arena_;
    std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
    std::size_t fed_bytes_ = 0;  ///< Since it last had none waiting.
    bool has_given_reply_ = false;
    bool is_out_of_memory_ = false;
};

}  // namespace groundgate::gateway
