#include "tools/cli/readiness.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using namespace std::chrono_literals;

std::string notify_socket() {
    return from_environment("NOTIFY_SOCKET");
}

/// `name` is a path, or an abstract name after `@`. Returns errno, or 0.
int send_datagram(std::string_view name, std::string_view message) {
    sockaddr_un address{.sun_family = AF_UNIX};
    if (name.size() >= sizeof address.sun_path) {
        return ENAMETOOLONG;
    }
    name.copy(address.sun_path, name.size());
    if (name.starts_with('@')) {
        address.sun_path[0] = '\0';
    }
    const int descriptor = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        return errno;
    }
    // The manager's queue can be full for a moment at boot, but the links must not wait on it for long.
    const timeval patience{.tv_sec = 2};
    ::setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    const ssize_t sent =
        ::sendto(descriptor, message.data(), message.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
                 static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size()));
    const int error = sent < 0 ? errno : 0;
    ::close(descriptor);
    return error;
}

}  // namespace

Readiness::Readiness(gateway::EventLoop& loop)
    : timer_(loop, [this] { announce(); }), is_due_(!notify_socket().empty()) {
    if (is_due_) {
        loop.post([this] { timer_.start(2s); });
    }
}

void Readiness::announce() {
    if (!std::exchange(is_due_, false)) {
        return;
    }
    if (const int error = send_datagram(notify_socket(), "READY=1"); error != 0) {
        complain(fmt::format("warning: cannot tell NOTIFY_SOCKET {} that the gateway is ready: {}", notify_socket(),
                             std::generic_category().message(error)));
    }
}

}  // namespace groundgate::tools
