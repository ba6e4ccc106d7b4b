#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gateway/io/socket.hpp"
#include "gateway/redis/resp.hpp"

// How Redis Cluster shares keys among its nodes.
namespace groundgate::gateway {

using Slot = std::uint16_t;
inline constexpr std::size_t slot_count = 16384;

Slot slot_of(std::string_view key);

/// The first of some requests as append_request() writes them. A MULTI counts as one, up to its EXEC.
struct FirstRequest {
    explicit FirstRequest(std::string_view requests);

    std::string_view text;
    std::string_view key;  ///< Its first, or whatever stands in that place.
    std::size_t replies = 0;
};

/// A node's word that it has not run a request, because of where the keys are.
struct Redirect {
    enum class Kind {
        moved,
        ask,        ///< The slot is being moved, and the key is not here.
        try_again,  ///< It is being moved, and the keys are not all on one node.
    };

    /// `from` is the node that replied.
    static std::optional<Redirect> in(Reply reply, const Endpoint& from);

    Kind kind;
    Slot slot = 0;
    Endpoint to;
};

}  // namespace groundgate::gateway
