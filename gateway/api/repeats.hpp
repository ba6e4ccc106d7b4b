#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gateway/http/server.hpp"

namespace groundgate::gateway::api {

/// A browser sends a request again, unasked, if its connection drops. This gives such a repeat the first one's
/// response.
class Repeats {
public:
    static constexpr std::size_t longest_nonce = 128;
    static constexpr std::size_t most_nonces = 4096;

    /// For a new nonce, gives the function to respond through. For a repeat it gives null, and sends the first
    /// request's response itself.
    HttpServer::Respond admit(const std::string& nonce, HttpServer::Respond respond);

private:
    struct Exchange {
        std::optional<HttpResponse> response;
        std::deque<HttpServer::Respond> waiting;
    };

    std::map<std::string, std::shared_ptr<Exchange>> exchanges_;
    std::deque<std::string> by_age_;
};

}  // namespace groundgate::gateway::api
