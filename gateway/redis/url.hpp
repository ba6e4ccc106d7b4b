#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

/// PEM files, each of which may be left out.
struct TlsFiles {
    std::string authorities;  ///< In place of the system's.
    std::string certificate;  ///< Ours, for a server that asks for one.
    std::string key;
};

/// `redis[s]://[[user]:password@]host[:port][,host[:port]...][/database][?name=file&...]`, with `%XX` escapes in the
/// user, the password and the files.
struct RedisUrl {
    Endpoint endpoint;
    std::vector<Endpoint> other_nodes;  ///< Of the same cluster, in case the first is down.
    std::string user;
    std::string password;
    int database = 0;
    std::optional<TlsFiles> tls;

    /// Throws std::invalid_argument, which never shows the password.
    static RedisUrl parse(std::string_view text);

    /// Without the password, for messages.
    std::string shown() const { return shown(endpoint); }
    std::string shown(const Endpoint& node) const;
};

}  // namespace groundgate::gateway
