#include "gateway/api/control_socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "gateway/io/account.hpp"
#include "gateway/io/file.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using accessors::Value;

constexpr std::string_view socket_name = "control";

/// A new socket, after bind() or connect() as `attach`; or -1.
int attached_socket(const fs::path& data_directory, int (*attach)(int, const sockaddr*, socklen_t)) {
    // An address has room for only 107 bytes, which the folder's own path may exceed.
    const File folder(data_directory, O_PATH);
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format("/proc/self/fd/{}/{}", folder.descriptor(), socket_name)
        .copy(address.sun_path, sizeof address.sun_path - 1);
    const int descriptor = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    // A socket's file takes its mode from the socket.
    if (::fchmod(descriptor, 0600) == 0 &&
        attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
        return descriptor;
    }
    const int error = errno;
    ::close(descriptor);
    errno = error;
    return -1;
}

int listening_socket(const fs::path& path) {
    fs::remove(path);
    const int descriptor = attached_socket(path.parent_path(), ::bind);
    if (descriptor < 0 || ::listen(descriptor, SOMAXCONN) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot listen on " + path.string());
    }
    return descriptor;
}

std::string read_line(int descriptor, Duration timeout) {
    std::string line;
    std::array<char, std::size_t{64} << 10> buffer{};
    pollfd request{.fd = descriptor, .events = POLLIN};
    while (!line.ends_with('\n') && ::poll(&request, 1, static_cast<int>(timeout / std::chrono::milliseconds(1))) > 0) {
        const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
        if (size <= 0) {
            break;
        }
        line.append(buffer.data(), size);
    }
    return line;
}

/// Sets the question's `user` to the account that is really behind the socket, unless it names that already. So a
/// caller cannot be recorded as someone else.
Value signed_question(std::string_view line, const Socket& caller) {
    Value question = accessors::parse_json(line).value_or(Value());
    if (!question["action"].is_null() || !question["user"].is_null()) {
        const std::string account = caller.peer_account();
        if (!question["user"].text().ends_with(acting_as(account))) {
            question.member("user") = account;
        }
    }
    return question;
}

}  // namespace

ControlSocket::ControlSocket(EventLoop& loop, const fs::path& data_directory, Answerer answerer)
    : path_(data_directory / socket_name),
      server_([answerer = std::move(answerer)](std::string_view line, const Socket& caller,
                                               const LineServer::Respond& respond) {
          answerer(signed_question(line, caller), [respond](const Value& answer) { respond(to_json(answer)); });
      }),
      listener_(loop, listening_socket(path_),
                [this](std::unique_ptr<Socket> socket) { server_.serve(std::move(socket)); }) {}

ControlSocket::~ControlSocket() {
    remove_quietly(path_);
}

std::optional<Value> ask_through_socket(const fs::path& data_directory, const Value& question, Duration timeout) {
    std::error_code ignored;
    const int descriptor =
        fs::exists(data_directory / socket_name, ignored) ? attached_socket(data_directory, ::connect) : -1;
    if (descriptor < 0) {
        return std::nullopt;
    }
    const std::string line = to_json(question) + "\n";
    const bool is_sent =
        ::send(descriptor, line.data(), line.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(line.size());
    const std::string answer = is_sent ? read_line(descriptor, timeout) : "";
    ::close(descriptor);
    return accessors::parse_json(answer).value_or(Value());
}

}  // namespace groundgate::gateway
