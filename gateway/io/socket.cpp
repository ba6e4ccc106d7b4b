#include "gateway/io/socket.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <limits>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include "gateway/io/account.hpp"
#include "gateway/io/asio_context.hpp"
#include "gateway/io/descriptor.hpp"
#include "gateway/io/name_lookup.hpp"
#include "gateway/io/tcp_arrivals.hpp"

namespace groundgate::gateway {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr auto connect_timeout = 5s;
// A peer that has vanished is found after 10 + 5 * 2 seconds.
constexpr int keepalive_idle_seconds = 10;
constexpr int keepalive_interval_seconds = 2;
constexpr int keepalive_probes = 5;

void set_option(tcp::socket& socket, int level, int name, int value) {
    ::setsockopt(socket.native_handle(), level, name, &value, sizeof value);
}

void configure(tcp::socket& socket) {
    socket.non_blocking(true);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_idle_seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, keepalive_interval_seconds);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, keepalive_probes);
}

void reset_on_close(tcp::socket& socket, bool resets) {
    const linger at_once{.l_onoff = resets ? 1 : 0, .l_linger = 0};
    ::setsockopt(socket.native_handle(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

std::string failure_of(error_code error) {
    if (!error || error == asio::error::would_block || error == asio::error::interrupted) {
        return "";
    }
    return error == asio::error::eof ? "closed by the other end" : error.message();
}

/// Dates what is read from a Unix socket, for which the system keeps no times. All we know is when we looked.
class LocalArrivals {
public:
    explicit LocalArrivals(int descriptor) : descriptor_(descriptor) {}

    void look() {
        const Instant now = Clock::now();
        log_.note_pending(pending_bytes(descriptor_), now);
    }
    void note_read(std::size_t size) {
        last_ = {.earliest = log_.note_read(size), .latest = Clock::now()};
        look();
    }
    Arrival last() const { return last_; }

private:
    int descriptor_;
    ArrivalLog log_{Clock::now()};
    Arrival last_;
};

}  // namespace

std::string Endpoint::text() const {
    if (!path.empty()) {
        return path;
    }
    return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

/// One connection. Closing abandons it for a new State, so whatever was pending finds it expired or closed.
struct Socket::State : std::enable_shared_from_this<State> {
    explicit State(EventLoop& owner) : loop(owner), socket(owner.context().io) {}

    /// `work`, as a handler that does nothing once this connection is closed.
    template <typename Work>
    auto guarded(Work work) {
        return [weak = weak_from_this(), work = std::move(work)](const auto&... results) {
            if (const auto state = weak.lock(); state && !state->closed) {
                work(*state, results...);
            }
        };
    }

    void wait(tcp::socket::wait_type kind, Callback State::* slot, Callback ready) {
        if (!std::exchange(this->*slot, std::move(ready))) {
            socket.async_wait(kind,
                              guarded([slot](State& state, error_code) { std::exchange(state.*slot, nullptr)(); }));
        }
    }

    void resolve(const Endpoint& peer) {
        look_up(loop, peer.host,
                guarded([port = peer.port](State& state, const std::vector<std::string>& found,
                                           const std::string& failure) {
                    for (const std::string& address : found) {
                        error_code ignored;
                        state.addresses.emplace_back(asio::ip::make_address(address, ignored), port);
                    }
                    state.try_next_address(failure);
                }));
    }

    void try_next_address(const std::string& last_failure) {
        if (addresses.empty()) {
            finish(last_failure);
            return;
        }
        const tcp::endpoint address = addresses.front();
        addresses.erase(addresses.begin());
        socket = tcp::socket(loop.context().io);
        connect_timer->start(connect_timeout);
        socket.async_connect(address, guarded([address](State& state, error_code error) {
                                 if (error == asio::error::operation_aborted || !state.on_connected) {
                                     return;
                                 }
                                 // Retrying a closed port on this machine can, by chance, connect a socket to itself.
                                 if (!error && state.socket.local_endpoint(error) == address) {
                                     error = asio::error::connection_refused;
                                 }
                                 if (error) {
                                     state.try_next_address(error.message());
                                 } else {
                                     // Asio goes on watching for room to write once it has had to, and each wait
                                     // to read then wakes the loop for nothing. A fresh registration forgets that.
                                     state.socket.assign(address.protocol(), state.socket.release());
                                     configure(state.socket);
                                     state.finish("");
                                 }
                             }));
    }

    /// Connecting to a Unix socket never waits. Asio's TCP type serves for it, as long as nobody asks for an address.
    void connect_locally(const std::string& path) {
        sockaddr_un address{.sun_family = AF_UNIX};
        path.copy(address.sun_path, Endpoint::longest_path);
        const int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        const bool has_failed =
            descriptor < 0 || ::connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
        const std::string failure = has_failed ? std::generic_category().message(errno) : "";
        if (descriptor >= 0) {
            socket.assign(tcp::v4(), descriptor);
            socket.non_blocking(true);
        }
        is_local = true;
        asio::post(loop.context().io, guarded([failure](State& state) { state.finish(failure); }));
    }

    void finish(const std::string& failure) {
        connect_timer->cancel();
        closed = !failure.empty();
        std::exchange(on_connected, nullptr)(failure);
    }

    EventLoop& loop;
    tcp::socket socket;
    bool closed = false;
    bool is_local = false;
    std::vector<tcp::endpoint> addresses;
    std::optional<Timer> connect_timer;
    std::function<void(const std::string&)> on_connected;
    Callback on_readable;
    Callback on_writable;

    std::optional<std::variant<TcpArrivals, LocalArrivals>> arrivals;
    Duration patience{};  ///< For an acknowledgement. Zero leaves it to the system.
    bool is_delivery_limited = false;
    bool has_ended_output = false;
};

Socket::Socket(EventLoop& loop) : state_(std::make_shared<State>(loop)) {}

Socket::~Socket() {
    state_->closed = true;
}

void Socket::adopt(int descriptor) {
    check_call(descriptor, "cannot take over a socket");
    close();
    state_->socket.assign(tcp::v4(), descriptor);
    configure(state_->socket);
}

void Socket::connect(const Endpoint& peer, std::function<void(const std::string& failure)> done) {
    close();
    state_->on_connected = std::move(done);
    state_->connect_timer.emplace(
        state_->loop, state_->guarded([](State& state) { state.try_next_address("Connection timed out"); }));
    if (!peer.path.empty()) {
        state_->connect_locally(peer.path);
        return;
    }
    error_code not_numeric;
    const asio::ip::address address = asio::ip::make_address(peer.host, not_numeric);
    if (not_numeric) {
        state_->resolve(peer);
    } else {
        state_->addresses.emplace_back(address, peer.port);
        state_->try_next_address("");
    }
}

void Socket::close() {
    state_->closed = true;
    state_->socket = tcp::socket(state_->loop.context().io);
    state_ = std::make_shared<State>(state_->loop);
}

std::string Socket::peer_text() const {
    error_code ignored;
    const tcp::endpoint peer = state_->socket.remote_endpoint(ignored);
    return Endpoint{peer.address().to_string(), peer.port()}.text();
}

std::string Socket::peer_account() const {
    ucred peer{};
    socklen_t size = sizeof peer;
    return ::getsockopt(state_->socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0
               ? account_name(peer.uid)
               : "an unknown account";
}

void Socket::when_readable(Callback ready) {
    state_->wait(tcp::socket::wait_read, &State::on_readable, std::move(ready));
}

void Socket::when_writable(Callback ready) {
    state_->wait(tcp::socket::wait_write, &State::on_writable, std::move(ready));
}

Transfer Socket::read() {
    const std::span<char> buffer = read_buffer();
    error_code error;
    const std::size_t size = state_->socket.read_some(asio::buffer(buffer.data(), buffer.size()), error);
    if (state_->arrivals && size > 0) {
        std::visit([size](auto& arrivals) { arrivals.note_read(size); }, *state_->arrivals);
    }
    return {.bytes = {buffer.data(), size}, .failure = failure_of(error)};
}

void Socket::watch_arrivals() {
    if (state_->arrivals) {
        std::visit([](auto& arrivals) { arrivals.look(); }, *state_->arrivals);
    } else if (state_->is_local) {
        state_->arrivals = LocalArrivals(state_->socket.native_handle());
    } else {
        state_->arrivals = TcpArrivals(state_->socket.native_handle());
    }
}

Arrival Socket::arrival() const {
    return std::visit([](const auto& arrivals) { return arrivals.last(); }, *state_->arrivals);
}

Transfer Socket::write(accessors::ByteView bytes) {
    error_code error;
    const std::size_t size = state_->socket.write_some(asio::buffer(bytes), error);
    return {.bytes = bytes.substr(0, size), .failure = failure_of(error)};
}

bool Socket::peer_has_closed() const {
    pollfd request{.fd = state_->socket.native_handle(), .events = POLLRDHUP};
    return ::poll(&request, 1, 0) > 0;
}

void Socket::transmit_promptly(Duration patience) {
    state_->patience = patience;
    set_option(state_->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1);
    set_option(state_->socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(patience / 1ms));
}

std::size_t Socket::untransmitted() const {
    int size = 0;
    ::ioctl(state_->socket.native_handle(), SIOCOUTQNSD, &size);
    return size;
}

std::optional<std::size_t> Socket::unacknowledged() {
    int size = std::numeric_limits<int>::max();
    ::ioctl(state_->socket.native_handle(), SIOCOUTQ, &size);
    // The end of the stream counts as a byte.
    return size - (state_->has_ended_output && size > 0 ? 1 : 0);
}

void Socket::limit_delivery(std::optional<Duration> limit) {
    const Duration timeout = limit ? std::clamp<Duration>(*limit, 1ms, state_->patience) : state_->patience;
    set_option(state_->socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(timeout / 1ms));
    if (std::exchange(state_->is_delivery_limited, limit.has_value()) != limit.has_value()) {
        reset_on_close(state_->socket, limit.has_value());
    }
}

void Socket::await_acknowledgement(Instant deadline) {
    if (unacknowledged() == 0U) {
        return;
    }
    // A peer may delay its acknowledgement of data, but answers the end of the stream at once.
    state_->has_ended_output = state_->has_ended_output || ::shutdown(state_->socket.native_handle(), SHUT_WR) == 0;
    while (unacknowledged() != 0U && Clock::now() < deadline) {
        std::this_thread::sleep_for(200us);
    }
}

void Socket::abort() {
    reset_on_close(state_->socket, true);
}

struct Listener::State {
    EventLoop& loop;
    tcp::acceptor acceptor;
    AcceptHandler on_accept;
    std::optional<Timer> pause;
    bool exhausted = false;
};

Listener::Listener(EventLoop& loop, const Endpoint& local, AcceptHandler on_accept) try
    : state_(std::make_shared<State>(
          loop, tcp::acceptor(loop.context().io, tcp::endpoint(asio::ip::make_address(local.host), local.port)),
          std::move(on_accept))) {
    start();
} catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", local.text(), error.code().message()));
}

// Asio's TCP types serve for any stream socket, as long as nobody asks for an address.
Listener::Listener(EventLoop& loop, int descriptor, AcceptHandler on_accept)
    : state_(std::make_shared<State>(loop, tcp::acceptor(loop.context().io, tcp::v4(), descriptor),
                                     std::move(on_accept))) {
    start();
}

void Listener::start() {
    state_->acceptor.non_blocking(true);
    state_->pause.emplace(state_->loop, [this] { wait(); });
    wait();
}

Listener::~Listener() = default;

std::uint16_t Listener::port() const {
    return state_->acceptor.local_endpoint().port();
}

void Listener::accept_waiting() {
    error_code error;
    for (tcp::socket accepted = state_->acceptor.accept(error); !error; accepted = state_->acceptor.accept(error)) {
        configure(accepted);
        auto socket = std::make_unique<Socket>(state_->loop);
        socket->state_->socket = std::move(accepted);
        state_->on_accept(std::move(socket));
    }
    state_->exhausted = error != asio::error::would_block;
}

void Listener::wait() {
    state_->acceptor.async_wait(tcp::acceptor::wait_read, [this, weak = std::weak_ptr(state_)](error_code) {
        if (weak.expired()) {
            return;
        }
        accept_waiting();
        // Out of descriptors, the connection stays waiting, and trying again at once would spin.
        if (state_->exhausted) {
            state_->pause->start(1s);
        } else {
            wait();
        }
    });
}

}  // namespace groundgate::gateway
