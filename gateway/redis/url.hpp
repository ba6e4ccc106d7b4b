#pragma once

#include <string>
#include <string_view>

#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

/// `redis://[[user]:password@]host[:port][/database]`, with `%XX` escapes in the user and the password.
struct RedisUrl {
    Endpoint endpoint;
    std::string user;
    std::string password;
    int database = 0;

    /// Throws std::invalid_argument, which never shows the password.
    static RedisUrl parse(std::string_view text);

    /// Without the password, for messages.
    std::string shown() const;
};

}  // namespace groundgate::gateway
