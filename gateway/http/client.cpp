#include "gateway/http/client.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include <boost/asio/connect.hpp>
#include <boost/asio/ssl/host_name_verification.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/http/stream.hpp"

namespace groundgate::gateway {

namespace {

std::string authorization_for(std::string_view secret) {
    if (secret.find(':') == std::string_view::npos) {
        return secret.empty() ? "" : fmt::format("Bearer {}", secret);
    }
    std::string encoded(secret.size() * 4 / 3 + 5, '\0');
    encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                   reinterpret_cast<const unsigned char*>(secret.data()),
                                   static_cast<int>(secret.size())));
    return "Basic " + encoded;
}

}  // namespace

std::optional<HttpUrl> HttpUrl::parse(const std::string& text) {
    HttpUrl url{.is_tls = text.starts_with("https://")};
    if ((!url.is_tls && !text.starts_with("http://")) ||
        std::ranges::any_of(text, [](char letter) { return letter <= ' ' || letter > '~'; })) {
        return std::nullopt;
    }
    const std::string_view rest = std::string_view(text).substr(text.find("//") + 2);
    std::string_view host = rest.substr(0, rest.find_first_of("/?"));
    url.target = (rest.substr(host.size()).starts_with('/') ? "" : "/") + std::string(rest.substr(host.size()));
    accessors::Integer port = url.is_tls ? 443 : 80;
    if (const std::size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
        port = accessors::parse_integer(host.substr(colon + 1)).value_or(0);
        host = host.substr(0, colon);
    }
    url.server = {std::string(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host),
                  static_cast<std::uint16_t>(port)};
    const bool is_valid =
        !host.empty() && host.find('@') == std::string_view::npos && port > 0 && url.server.port == port;
    return is_valid ? std::optional(url) : std::nullopt;
}

std::string HttpUrl::shown() const {
    return fmt::format("http{}://{}{}", is_tls ? "s" : "", server.text(), target.substr(0, target.find('?')));
}

struct HttpClient::State {
    using Done = std::function<void(boost::system::error_code)>;

    HttpUrl url;
    std::string authorization;
    const std::atomic<bool>& is_cancelled;
    boost::asio::io_context context;
    std::optional<boost::asio::ssl::context> tls;
    std::optional<HttpStream> stream;
    Instant deadline;

    /// Runs the operation that `start` begins to its end.
    void await(const std::function<void(Done)>& start) {
        std::optional<boost::system::error_code> result;
        start([&result](boost::system::error_code error) { result = error; });
        context.restart();
        while (!result && !is_cancelled && Clock::now() < deadline) {
            context.run_one_for(std::chrono::milliseconds(100));
        }
        if (!result) {
            stream->next_layer().close();
            context.run();
            throw std::runtime_error("no answer in time");
        }
        if (*result) {
            throw std::runtime_error(result->message());
        }
    }

    void connect() {
        namespace asio = boost::asio;
        const auto addresses =
            asio::ip::tcp::resolver(context).resolve(url.server.host, std::to_string(url.server.port));
        if (url.is_tls && !tls) {
            tls.emplace(asio::ssl::context::tls_client).set_default_verify_paths();
            tls->set_verify_mode(asio::ssl::verify_peer);
            tls->set_verify_callback(asio::ssl::host_name_verification(url.server.host));
        }
        stream.emplace(HttpStream::Tcp(context), tls ? &*tls : nullptr);
        await([&](const Done& done) {
            asio::async_connect(stream->next_layer(), addresses, [done](auto error, const auto&) { done(error); });
        });
        stream->next_layer().set_option(asio::ip::tcp::no_delay(true));
        if (tls) {
            SSL_set_tlsext_host_name(stream->tls()->native_handle(), url.server.host.c_str());
            await([&](const Done& done) { stream->tls()->async_handshake(asio::ssl::stream_base::client, done); });
        }
    }

    Response exchange(std::string_view body) {
        namespace http = boost::beast::http;
        constexpr int http_version = 11;
        http::request<http::string_body> request(http::verb::post, url.target, http_version, body);
        request.set(http::field::host, url.server.text());
        request.set(http::field::content_type, "text/plain; charset=utf-8");
        if (!authorization.empty()) {
            request.set(http::field::authorization, authorization);
        }
        request.prepare_payload();
        await([&](const Done& done) {
            http::async_write(*stream, request, [done](auto error, std::size_t) { done(error); });
        });
        boost::beast::flat_buffer buffer;
        http::response<http::string_body> response;
        await([&](const Done& done) {
            http::async_read(*stream, buffer, response, [done](auto error, std::size_t) { done(error); });
        });
        if (!response.keep_alive()) {
            stream.reset();
        }
        return {static_cast<int>(response.result_int()), std::move(response.body())};
    }
};

HttpClient::HttpClient(HttpUrl url, std::string_view secret, const std::atomic<bool>& is_cancelled)
    : state_(
          new State{.url = std::move(url), .authorization = authorization_for(secret), .is_cancelled = is_cancelled}) {}

HttpClient::~HttpClient() = default;

bool HttpClient::is_connected() const {
    return state_->stream.has_value();
}

HttpClient::Response HttpClient::post(std::string_view body, Duration timeout) {
    state_->deadline = Clock::now() + timeout;
    try {
        if (!state_->stream) {
            state_->connect();
        }
        return state_->exchange(body);
    } catch (const std::exception&) {
        state_->stream.reset();
        throw;
    }
}

}  // namespace groundgate::gateway
