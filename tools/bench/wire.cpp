#include "tools/bench/wire.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>

#include "gateway/io/descriptor.hpp"

namespace groundgate::bench {
namespace {

using gateway::check_call;
using namespace std::chrono_literals;

sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Wire::Wire(int descriptor) : descriptor_(descriptor) {
    check_call(descriptor, "cannot make a socket");
    const int on = 1;
    ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Wire::~Wire() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

Wire Wire::listen() {
    Wire wire(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(0);
    check_call(::bind(wire.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address), "cannot bind");
    check_call(::listen(wire.descriptor_, 1), "cannot listen");
    return wire;
}

Wire Wire::connect(std::uint16_t port) {
    Wire wire(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(port);
    check_call(::connect(wire.descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address),
               "cannot connect");
    return wire;
}

std::uint16_t Wire::port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    check_call(::getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size), "cannot find a port");
    return ntohs(address.sin_port);
}

bool Wire::is_ready(short event, Duration timeout) const {
    throw_if_interrupted();
    pollfd request{.fd = descriptor_, .events = event};
    return ::poll(&request, 1, static_cast<int>(timeout / 1ms)) > 0;
}

bool Wire::is_readable(Duration timeout) const {
    return is_ready(POLLIN, timeout);
}

void Wire::await(short event) const {
    const Instant deadline = Clock::now() + patience;
    while (!is_ready(event, 100ms)) {
        if (Clock::now() > deadline) {
            throw std::runtime_error(fmt::format("a connection stood still for {} s", patience.count()));
        }
    }
}

Wire Wire::accept() const {
    await(POLLIN);
    return Wire(::accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC));
}

void Wire::send(accessors::ByteView bytes) const {
    while (!bytes.empty()) {
        const ssize_t size = ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size < 0 && errno == EAGAIN) {
            await(POLLOUT);
        } else {
            check_call(size, "cannot send");
            bytes.remove_prefix(size);
        }
    }
}

accessors::ByteView Wire::receive() const {
    await(POLLIN);
    const std::span<char> buffer = gateway::read_buffer();
    const ssize_t size = ::recv(descriptor_, buffer.data(), buffer.size(), 0);
    check_call(size, "cannot receive");
    if (size == 0) {
        throw std::runtime_error("a connection was closed by its other end");
    }
    return {buffer.data(), static_cast<std::size_t>(size)};
}

std::string Wire::receive_through(std::string_view end) const {
    std::string text;
    while (!text.ends_with(end)) {
        text += receive();
    }
    return text;
}

}  // namespace groundgate::bench
