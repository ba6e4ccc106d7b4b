#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

struct HttpUrl {
    bool is_tls = false;
    Endpoint server;
    std::string target;  ///< The path, with any query.

    /// `http[s]://HOST[:PORT][/PATH][?QUERY]`
    static std::optional<HttpUrl> parse(const std::string& text);
    /// Without the query, which may have a password.
    std::string shown() const;
};

/// Posts to one URL, over a connection that is kept alive. It blocks, so it is for a worker.
class HttpClient {
public:
    struct Response {
        int status;
        std::string body;
    };

    /// `secret` is empty, a bearer token, or `USER:PASSWORD`. A call ends soon after `is_cancelled` is set. With TLS,
    /// the system's certificates are trusted.
    HttpClient(HttpUrl url, std::string_view secret, const std::atomic<bool>& is_cancelled);
    HttpClient(const HttpClient&) = delete;
    HttpClient& operator=(const HttpClient&) = delete;
    ~HttpClient();

    /// Whether the next post goes over the connection of the last, which the server may have closed meanwhile.
    bool is_connected() const;
    /// Throws std::runtime_error, and then the next call connects afresh.
    Response post(std::string_view body, Duration timeout);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace groundgate::gateway
