#include "gateway/redis/private_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/io/socket.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view not_installed = "redis-server is not installed; install it, or name a server with --redis";

class Pipe {
public:
    Pipe() {
        if (::pipe2(ends_.data(), O_CLOEXEC) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
        }
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() {
        ::close(ends_[0]);
        close_writing();
    }

    int reading() const { return ends_[0]; }
    int writing() const { return ends_[1]; }
    void close_writing() {
        if (ends_[1] >= 0) {
            ::close(std::exchange(ends_[1], -1));
        }
    }

private:
    std::array<int, 2> ends_{};
};

std::uint16_t free_port() {
    EventLoop loop;
    return Listener(loop, {.host = "127.0.0.1"}, nullptr).port();
}

[[noreturn]] void become_server(pid_t parent, int input, int output) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Out of the terminal's group, Ctrl-C leaves it up while the gateway writes what it still holds.
    ::setpgid(0, 0);
    if (::getppid() == parent && ::dup2(input, STDIN_FILENO) >= 0 && ::dup2(output, STDOUT_FILENO) >= 0 &&
        ::dup2(output, STDERR_FILENO) >= 0) {
        ::closefrom(STDERR_FILENO + 1);
        // The configuration comes on standard input, which keeps the password out of `ps` and off the disk.
        ::execlp("redis-server", "redis-server", "-", nullptr);
        ::execlp("valkey-server", "valkey-server", "-", nullptr);
        [[maybe_unused]] const ssize_t ignored = ::write(STDERR_FILENO, not_installed.data(), not_installed.size());
    }
    ::_exit(1);
}

}  // namespace

PrivateServer::PrivateServer(const std::filesystem::path& working_directory, const std::string& password) {
    std::string complaint;
    // Another program may take the port between our finding it free and the server's binding it.
    for (int attempt = 0; attempt < 3; ++attempt) {
        const std::uint16_t port = free_port();
        complaint = start(fmt::format("bind 127.0.0.1\nport {}\nrequirepass {}\ndir {}\nsave \"\"\nappendonly no\n",
                                      port, password, accessors::to_json(working_directory.string())));
        if (complaint.empty()) {
            url_ = fmt::format("redis://default:{}@127.0.0.1:{}", password, port);
            return;
        }
        stop();
    }
    throw std::runtime_error(fmt::format("cannot start a private Redis: {}", accessors::printable(complaint, 1000)));
}

PrivateServer::~PrivateServer() {
    stop();
}

std::string PrivateServer::start(const std::string& configuration) {
    Pipe input;
    Pipe output;
    const pid_t parent = ::getpid();
    process_ = ::write(input.writing(), configuration.data(), configuration.size()) < 0 ? -1 : ::fork();
    if (process_ < 0) {
        return std::generic_category().message(errno);
    }
    if (process_ == 0) {
        become_server(parent, input.reading(), output.writing());
    }
    input.close_writing();
    output.close_writing();

    constexpr int patience_ms = 10'000;
    std::string said;
    while (accessors::to_upper(said).find("READY TO ACCEPT CONNECTIONS") == std::string::npos) {
        pollfd request{.fd = output.reading(), .events = POLLIN};
        std::array<char, 4096> buffer{};
        const ssize_t size =
            ::poll(&request, 1, patience_ms) > 0 ? ::read(request.fd, buffer.data(), buffer.size()) : 0;
        if (size <= 0) {
            const std::string_view lines = accessors::trim(said);
            return lines.empty() ? "it said nothing" : std::string(lines.substr(lines.rfind('\n') + 1));
        }
        said.append(buffer.data(), size);
    }
    return "";
}

void PrivateServer::stop() {
    if (process_ > 0) {
        ::kill(process_, SIGKILL);
        ::waitpid(std::exchange(process_, -1), nullptr, 0);
    }
}

}  // namespace groundgate::gateway
