#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gateway/io/client_budget.hpp"
#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

struct HttpRequest {
    std::string method;
    std::string path;  ///< Without any query.
    std::string host;
    std::optional<std::string> origin;
    std::string authorization;
    std::string content_type;
    std::string peer;  ///< Its address.
    std::string body;
    Instant reached_at;  ///< Its last byte reached this machine no earlier than this.
};

struct HttpResponse {
    int status = 200;
    std::string body;
    std::string_view content_type = "text/plain; charset=utf-8";
};

/// The gateway's end of a WebSocket.
class WebSocket {
public:
    virtual ~WebSocket() = default;
    virtual void send(std::string text) = 0;
    /// The bytes that have yet to be written.
    virtual std::size_t backlog() const = 0;
    /// Closes it once the backlog is written. Its reader is destroyed later, and never during this call.
    virtual void close() = 0;
};

/// It lasts as long as its WebSocket.
class WebSocketReader {
public:
    virtual ~WebSocketReader() = default;
    virtual void on_message(std::string_view text) = 0;
    virtual void on_drained() = 0;
};

/// HTTP/1.1 and WebSockets, through Beast. A connection is never closed between a request and its response.
class HttpServer {
public:
    static constexpr std::size_t most_connections = 256;
    static constexpr std::size_t most_web_sockets = 64;

    using Respond = std::function<void(HttpResponse)>;

    struct Options {
        Endpoint local;
        std::string certificate_file;  ///< With the next, for TLS.
        std::string key_file;
    };

    struct Handlers {
        /// By the headers alone: a refusal, or nothing if the body is to be read, or the WebSocket opened.
        std::function<std::optional<HttpResponse>(const HttpRequest&, bool is_web_socket)> screen;
        std::function<std::size_t(const HttpRequest&)> body_limit;
        /// Responds once, perhaps later.
        std::function<void(const HttpRequest&, const Respond&)> serve;
        std::function<std::unique_ptr<WebSocketReader>(WebSocket&)> open;
    };

    /// Throws std::runtime_error.
    HttpServer(EventLoop& loop, ClientBudget& budget, const Options& options, Handlers handlers);
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    ~HttpServer();

    std::uint16_t port() const;
    /// Reads no more requests.
    void stop();
    /// Whether every request that was read has had its response written.
    bool is_idle() const;

    struct State;

private:
    std::shared_ptr<State> state_;
};

}  // namespace groundgate::gateway
