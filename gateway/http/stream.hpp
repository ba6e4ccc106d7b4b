#pragma once

#include <memory>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/role.hpp>

namespace groundgate::gateway {

/// TCP with or without TLS, as one type, so that Beast is compiled once. It is for this folder alone.
class HttpStream {
public:
    using Tcp = boost::asio::ip::tcp::socket;
    using Tls = boost::asio::ssl::stream<Tcp&>;
    using executor_type = Tcp::executor_type;

    /// `context` may be null.
    HttpStream(Tcp socket, boost::asio::ssl::context* context)
        : socket_(std::move(socket)), tls_(context != nullptr ? std::make_unique<Tls>(socket_, *context) : nullptr) {}
    HttpStream(const HttpStream&) = delete;
    HttpStream& operator=(const HttpStream&) = delete;

    executor_type get_executor() { return socket_.get_executor(); }
    Tcp& next_layer() { return socket_; }
    Tls* tls() { return tls_.get(); }

    template <typename Buffers, typename Handler>
    void async_read_some(const Buffers& buffers, Handler&& handler) {
        const auto buffer = first_of<boost::asio::mutable_buffer>(buffers);
        tls_ ? tls_->async_read_some(buffer, erased(std::forward<Handler>(handler)))
             : socket_.async_read_some(buffer, erased(std::forward<Handler>(handler)));
    }

    /// The pieces are joined, since a frame's header should not be a segment or a TLS record of its own.
    template <typename Buffers, typename Handler>
    void async_write_some(const Buffers& buffers, Handler&& handler) {
        constexpr std::size_t most_bytes = std::size_t{64} << 10;
        output_.resize(std::min(boost::asio::buffer_size(buffers), most_bytes));
        boost::asio::buffer_copy(boost::asio::buffer(output_), buffers);
        const boost::asio::const_buffer buffer(output_.data(), output_.size());
        tls_ ? tls_->async_write_some(buffer, erased(std::forward<Handler>(handler)))
             : socket_.async_write_some(buffer, erased(std::forward<Handler>(handler)));
    }

    /// Beast ends a WebSocket with this. Its own closing frame has already told the peer that nothing is cut off.
    template <typename Handler>
    friend void async_teardown(boost::beast::role_type /*role*/, HttpStream& stream, Handler&& handler) {
        boost::system::error_code ignored;
        [[maybe_unused]] const auto result = stream.socket_.shutdown(Tcp::shutdown_send, ignored);
        boost::asio::post(stream.get_executor(),
                          [done = std::forward<Handler>(handler)]() mutable { done(boost::system::error_code()); });
    }

private:
    using Completion = std::function<void(boost::system::error_code, std::size_t)>;

    template <typename Handler>
    static Completion erased(Handler&& handler) {
        return [shared = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
                   boost::system::error_code error, std::size_t size) { (*shared)(error, size); };
    }

    template <typename Buffer, typename Buffers>
    static Buffer first_of(const Buffers& buffers) {
        for (auto piece = boost::asio::buffer_sequence_begin(buffers);
             piece != boost::asio::buffer_sequence_end(buffers); ++piece) {
            if (const Buffer buffer(*piece); buffer.size() > 0) {
                return buffer;
            }
        }
        return {};
    }

    Tcp socket_;
    std::unique_ptr<Tls> tls_;
    std::string output_;
};

}  // namespace groundgate::gateway
