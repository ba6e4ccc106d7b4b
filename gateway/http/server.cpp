#include "gateway/http/server.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <deque>
#include <list>

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <fmt/core.h>

#include "gateway/http/stream.hpp"
#include "gateway/io/asio_context.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/io/tcp_arrivals.hpp"

namespace groundgate::gateway {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace websocket = boost::beast::websocket;
using asio::ip::tcp;
using boost::system::error_code;

namespace {
class Session;
}

struct HttpServer::State {
    tcp::acceptor acceptor;
    asio::basic_waitable_timer<Clock> pause;
    ClientBudget& budget;
    Handlers handlers;
    std::optional<asio::ssl::context> tls;
    std::list<std::shared_ptr<Session>> sessions;  ///< The one that was used longest ago is first.
    bool is_stopping = false;
};

namespace {

constexpr std::chrono::seconds patience(30);
/// The parser has no limit of its own on what lies between the chunks of a body.
constexpr std::size_t most_unparsed_bytes = std::size_t{64} << 10;
constexpr std::size_t most_message_bytes = std::size_t{1} << 20;

std::string head_of(const HttpResponse& response, bool keeps_alive) {
    const auto reason = http::obsolete_reason(http::int_to_status(response.status));
    return fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\nCache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: same-origin\r\n"
        "Content-Security-Policy: default-src 'self'; img-src 'self' data:; frame-ancestors 'none'\r\n\r\n",
        response.status, std::string_view(reason.data(), reason.size()), response.content_type, response.body.size(),
        keeps_alive ? "keep-alive" : "close");
}

class Session final : public std::enable_shared_from_this<Session>, WebSocket {
public:
    Session(HttpServer::State& server, tcp::socket socket, std::string peer)
        : server_(&server),
          stream_(std::move(socket), server.tls ? &*server.tls : nullptr),
          timer_(stream_.get_executor()),
          peer_(std::move(peer)),
          share_(server.budget,
                 [this] { asio::post(stream_.get_executor(), [self = shared_from_this()] { self->end(); }); }) {}

    void start() {
        quiet_at_ = Clock::now() - tcp_facts(descriptor()).since_sent;
        if (stream_.tls() == nullptr) {
            read_head();
            return;
        }
        limit_time();
        stream_.tls()->async_handshake(asio::ssl::stream_base::server, then(&Session::read_head));
    }

    bool owes_response() const { return owes_response_; }
    bool is_web_socket() const { return socket_.has_value(); }

    void end() {
        const auto self = shared_from_this();
        if (HttpServer::State* server = std::exchange(server_, nullptr)) {
            error_code ignored;
            [[maybe_unused]] const auto result = stream_.next_layer().close(ignored);
            timer_.cancel();
            reader_.reset();
            share_.hold(0);
            server->sessions.remove(self);
        }
    }

private:
    /// A handler that goes on to `step`, or ends the session if there was an error.
    struct Continuation {
        std::shared_ptr<Session> session;
        void (Session::*step)();

        void operator()(error_code error, std::size_t /*size*/ = 0) const {
            if (session->server_ == nullptr) {
                return;
            }
            if (!error) {
                // Running out of memory for one client ends only that one.
                if (!failure_from([this] { (*session.*step)(); }).empty()) {
                    session->end();
                }
            } else if (error.category() == make_error_code(http::error::bad_method).category() &&
                       error != http::error::end_of_stream && !session->is_web_socket()) {
                const int status = error == http::error::body_limit     ? 413
                                   : error == http::error::header_limit ? 431
                                                                        : 400;
                session->respond({.status = status, .body = error.message() + "\n"}, false);
            } else {
                session->end();
            }
        }
    };

    Continuation then(void (Session::*step)()) { return {shared_from_this(), step}; }

    void limit_time() {
        timer_.expires_after(patience);
        timer_.async_wait([self = shared_from_this()](error_code error) {
            if (!error && self->timer_.expiry() <= Clock::now()) {
                self->end();
            }
        });
    }

    void lift_time_limit() { timer_.expires_at(Instant::max()); }

    /// Waits for a request, with no time limit. admit() closes an idle connection when it needs the room.
    void read_head() {
        constexpr std::uint32_t most_header_bytes = 16 << 10;
        lift_time_limit();
        parser_.emplace().header_limit(most_header_bytes);
        parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
        http::async_read_header(stream_, buffer_, *parser_, then(&Session::screen));
    }

    void screen() {
        const auto& head = parser_->get();
        const std::string target(head.target());
        request_ = {.method = std::string(head.method_string()),
                    .path = target.substr(0, target.find('?')),
                    .host = std::string(head[http::field::host]),
                    .origin = head.count(http::field::origin) > 0
                                  ? std::optional(std::string(head[http::field::origin]))
                                  : std::nullopt,
                    .authorization = std::string(head[http::field::authorization]),
                    .content_type = std::string(head[http::field::content_type]),
                    .peer = peer_};
        server_->sessions.splice(server_->sessions.end(), server_->sessions,
                                 std::ranges::find(server_->sessions, shared_from_this()));
        limit_time();
        const bool is_upgrade = websocket::is_upgrade(head);
        refusal_ = server_->handlers.screen(request_, is_upgrade);
        const std::size_t limit = server_->handlers.body_limit(request_);
        if (parser_->content_length().value_or(0) > limit) {
            respond(refusal_.value_or(
                        HttpResponse{.status = 413, .body = fmt::format("The body may have {} bytes.\n", limit)}),
                    false);
        } else if (is_upgrade && !refusal_) {
            open_web_socket();
        } else if (parser_->body_limit(limit); boost::beast::iequals(head[http::field::expect], "100-continue")) {
            output_ = "HTTP/1.1 100 Continue\r\n\r\n";
            asio::async_write(stream_, asio::buffer(output_), then(&Session::read_body));
        } else {
            read_body();
        }
    }

    void read_body() {
        if (parser_->is_done()) {
            serve();
            return;
        }
        share_.hold(parser_->get().body().capacity());
        http::async_read_some(stream_, buffer_, *parser_, then(&Session::read_body));
    }

    void serve() {
        const bool keeps_alive = parser_->get().keep_alive();
        if (refusal_ || server_->is_stopping) {
            respond(refusal_.value_or(HttpResponse{.status = 503, .body = "The gateway is stopping.\n"}), keeps_alive);
            return;
        }
        lift_time_limit();
        owes_response_ = true;
        request_.body = std::move(parser_->get().body());
        request_.reached_at = arrival_of_request();
        const HttpServer::Respond answer = [weak = weak_from_this(), keeps_alive,
                                            number = ++requests_](HttpResponse response) {
            if (const auto self = weak.lock(); self && self->server_ != nullptr && self->responses_ < number) {
                self->responses_ = number;
                self->respond(std::move(response), keeps_alive);
            }
        };
        if (const std::string failure = failure_from([&] { server_->handlers.serve(request_, answer); });
            !failure.empty()) {
            answer({.status = 500, .body = failure + "\n"});
        }
    }

    int descriptor() { return stream_.next_layer().native_handle(); }

    /// Whether the client has sent more than we have parsed. Under TLS, it also sends something when it hangs up.
    bool has_more_input() {
        pollfd hang_up{.fd = descriptor(), .events = POLLRDHUP};
        return buffer_.size() > 0 || pending_bytes(descriptor()) > 0 ||
               (stream_.tls() != nullptr &&
                (SSL_pending(stream_.tls()->native_handle()) > 0 ||
                 BIO_ctrl_pending(SSL_get_rbio(stream_.tls()->native_handle())) > 0 || ::poll(&hang_up, 1, 0) > 0));
    }

    /// The earliest that the request can have arrived, from which a command's age counts. The system knows only when it
    /// last received anything. If more has followed the request, that is too late, and the last time that the
    /// connection was quiet is used.
    Instant arrival_of_request() {
        const Instant last_received = Clock::now() - tcp_facts(descriptor()).since_received;
        return has_more_input() ? quiet_at_ : last_received;
    }

    void respond(HttpResponse response, bool keeps_alive) {
        if (const Instant now = Clock::now(); !has_more_input()) {
            quiet_at_ = now;
        }
        output_ = head_of(response, keeps_alive);
        body_ = request_.method == "HEAD" ? "" : std::move(response.body);
        share_.hold(body_.size() + request_.body.size());
        limit_time();
        asio::async_write(stream_, std::array{asio::buffer(output_), asio::buffer(body_)},
                          then(keeps_alive ? &Session::take_next : &Session::linger));
    }

    void take_next() {
        finish_response();
        read_head();
    }

    /// Assigning an empty string would keep the memory.
    void finish_response() {
        owes_response_ = false;
        std::string().swap(body_);
        std::string().swap(request_.body);
        request_ = HttpRequest();
        share_.hold(0);
    }

    /// Closing with bytes unread would reset the connection, and could take the response with it.
    void linger() {
        constexpr std::size_t piece = 16 << 10;
        finish_response();
        error_code ignored;
        [[maybe_unused]] const auto result = stream_.next_layer().shutdown(tcp::socket::shutdown_send, ignored);
        output_.resize(piece);
        stream_.next_layer().async_read_some(asio::buffer(output_), then(&Session::linger));
    }

    void open_web_socket() {
        constexpr int system_buffer_bytes = 128 << 10;
        if (static_cast<std::size_t>(std::ranges::count_if(server_->sessions, &Session::is_web_socket)) >=
            HttpServer::most_web_sockets) {
            respond({.status = 503, .body = "There are too many WebSockets.\n"}, false);
            return;
        }
        // A small send buffer keeps a slow client from being sent a long queue of stale values.
        error_code ignored;
        [[maybe_unused]] const auto result =
            stream_.next_layer().set_option(asio::socket_base::send_buffer_size(system_buffer_bytes), ignored);
        buffer_.max_size(most_message_bytes + most_unparsed_bytes);
        socket_.emplace(stream_).read_message_max(most_message_bytes);
        socket_->auto_fragment(false);
        socket_->async_accept(parser_->get(), then(&Session::start_reading));
    }

    void start_reading() {
        lift_time_limit();
        reader_ = server_->handlers.open(*this);
        read_message();
    }

    void read_message() {
        buffer_.clear();
        socket_->async_read(buffer_, then(&Session::take_message));
    }

    void take_message() {
        if (!is_closing_) {
            reader_->on_message({static_cast<const char*>(buffer_.data().data()), buffer_.size()});
        }
        read_message();
    }

    void send(std::string text) override {
        if (!is_closing_) {
            backlog_ += text.size();
            messages_.push_back(std::move(text));
            share_.hold(backlog_);
            if (messages_.size() == 1) {
                write_message();
            }
        }
    }

    std::size_t backlog() const override { return backlog_; }

    void close() override {
        if (!std::exchange(is_closing_, true)) {
            limit_time();
            if (messages_.empty()) {
                write_message();
            }
        }
    }

    void write_message() {
        if (!messages_.empty()) {
            socket_->async_write(asio::buffer(messages_.front()), then(&Session::finish_message));
        } else if (is_closing_) {
            socket_->async_close(websocket::close_code::policy_error, then(&Session::end));
        } else {
            reader_->on_drained();
        }
    }

    void finish_message() {
        backlog_ -= messages_.front().size();
        messages_.pop_front();
        share_.hold(backlog_);
        write_message();
    }

    HttpServer::State* server_;  ///< Null once it has ended.
    HttpStream stream_;
    asio::basic_waitable_timer<Clock> timer_;
    std::string peer_;
    ClientBudget::Share share_;
    boost::beast::flat_buffer buffer_{most_unparsed_bytes};
    std::optional<http::request_parser<http::string_body>> parser_;
    HttpRequest request_;
    std::optional<HttpResponse> refusal_;
    std::string output_;
    std::string body_;
    std::uint64_t requests_ = 0;
    std::uint64_t responses_ = 0;
    bool owes_response_ = false;
    Instant quiet_at_;  ///< The next request had not begun to arrive by then.

    std::optional<websocket::stream<HttpStream&, false>> socket_;
    std::unique_ptr<WebSocketReader> reader_;
    std::deque<std::string> messages_;
    std::size_t backlog_ = 0;
    bool is_closing_ = false;
};

void admit(HttpServer::State& server, tcp::socket socket) {
    if (server.sessions.size() >= HttpServer::most_connections) {
        const auto idle = std::ranges::find_if(server.sessions, [](const auto& session) {
            return !session->owes_response() && !session->is_web_socket();
        });
        if (idle == server.sessions.end()) {
            return;
        }
        (*idle)->end();
    }
    error_code error;
    const std::string peer = socket.remote_endpoint(error).address().to_string();
    if (!error && !socket.set_option(tcp::no_delay(true), error) &&
        !socket.set_option(asio::socket_base::keep_alive(true), error)) {
        server.sessions.emplace_back(std::make_shared<Session>(server, std::move(socket), peer))->start();
    }
}

void accept(const std::shared_ptr<HttpServer::State>& state) {
    state->acceptor.async_accept([weak = std::weak_ptr(state)](error_code error, tcp::socket socket) {
        const auto server = weak.lock();
        if (!server || server->is_stopping) {
            return;
        }
        if (!error) {
            admit(*server, std::move(socket));
        }
        // Out of descriptors, trying again at once would spin.
        server->pause.expires_after(std::chrono::seconds(error ? 1 : 0));
        server->pause.async_wait([weak](error_code) {
            if (const auto waiting = weak.lock()) {
                accept(waiting);
            }
        });
    });
}

void load_certificate(asio::ssl::context& context, const HttpServer::Options& options) {
    context.set_options(asio::ssl::context::no_tlsv1 | asio::ssl::context::no_tlsv1_1);
    context.set_password_callback([](std::size_t, asio::ssl::context::password_purpose) { return std::string(); });
    error_code error;
    if (context.use_certificate_chain_file(options.certificate_file, error)) {
        throw std::runtime_error(
            fmt::format("{} is no certificate in PEM that can be read: {}", options.certificate_file, error.message()));
    }
    if (context.use_private_key_file(options.key_file, asio::ssl::context::pem, error) ||
        SSL_CTX_check_private_key(context.native_handle()) != 1) {
        throw std::runtime_error(
            fmt::format("{} is not that certificate's key, in PEM and without a pass phrase", options.key_file));
    }
}

}  // namespace

HttpServer::HttpServer(EventLoop& loop, ClientBudget& budget, const Options& options, Handlers handlers) {
    try {
        const tcp::endpoint local(asio::ip::make_address(options.local.host), options.local.port);
        state_ =
            std::make_shared<State>(tcp::acceptor(loop.context().io, local),
                                    asio::basic_waitable_timer<Clock>(loop.context().io), budget, std::move(handlers));
    } catch (const boost::system::system_error& error) {
        throw std::runtime_error(fmt::format("cannot listen on {}: {}", options.local.text(), error.code().message()));
    }
    if (!options.certificate_file.empty()) {
        load_certificate(state_->tls.emplace(asio::ssl::context::tls_server), options);
    }
    accept(state_);
}

HttpServer::~HttpServer() {  // NOLINT(bugprone-exception-escape): cancelling a timer cannot fail.
    while (!state_->sessions.empty()) {
        state_->sessions.front()->end();
    }
}

std::uint16_t HttpServer::port() const {
    return state_->acceptor.local_endpoint().port();
}

void HttpServer::stop() {
    state_->is_stopping = true;
}

bool HttpServer::is_idle() const {
    return std::ranges::none_of(state_->sessions, &Session::owes_response);
}

}  // namespace groundgate::gateway
