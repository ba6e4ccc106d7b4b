#include "gateway/hosts/child_process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "gateway/io/descriptor.hpp"

namespace groundgate::gateway {
namespace {

/// A pair of descriptors. It closes any that has not been taken out and replaced by -1.
struct Ends {
    Ends() = default;
    Ends(const Ends&) = delete;
    Ends& operator=(const Ends&) = delete;
    ~Ends() {
        for (const int end : numbers) {
            if (end >= 0) {
                ::close(end);
            }
        }
    }

    std::array<int, 2> numbers{-1, -1};
};

std::vector<std::string> environment_for(const Launch& launch) {
    std::map<std::string, std::string> variables = launch.environment;
    for (const char* name : {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "PYTHONPATH", "VIRTUAL_ENV", "RUBYLIB",
                             "GEM_HOME", "GEM_PATH"}) {
        if (const char* value = std::getenv(name)) {
            variables.emplace(name, value);
        }
    }
    std::vector<std::string> lines;
    lines.reserve(variables.size());
    for (const auto& [name, value] : variables) {
        lines.push_back(fmt::format("{}={}", name, value));
    }
    return lines;
}

std::vector<char*> as_pointers(const std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t index = 0; index < texts.size(); ++index) {
        pointers[index] = const_cast<char*>(texts[index].c_str());
    }
    return pointers;
}

/// Another thread may have held a lock at the fork, so this makes only system calls.
[[noreturn]] void become_child(pid_t parent, std::array<int, 4> descriptors, const char* folder, char* const* words,
                               char* const* environment) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::setpgid(0, 0);
    for (const int number : {SIGPIPE, SIGXFSZ, SIGALRM, SIGINT, SIGTERM, SIGHUP}) {
        std::signal(number, SIG_DFL);
    }
    // One of them may already have the number that another is to get.
    for (int& descriptor : descriptors) {
        descriptor = ::fcntl(descriptor, F_DUPFD, static_cast<int>(descriptors.size()));
    }
    bool is_ready = ::getppid() == parent;
    for (std::size_t number = 0; number < descriptors.size(); ++number) {
        is_ready = is_ready && ::dup2(descriptors[number], static_cast<int>(number)) >= 0;
    }
    ::closefrom(static_cast<int>(descriptors.size()));
    const rlimit no_core{0, 0};
    const rlimit memory{ChildProcess::most_memory_bytes, ChildProcess::most_memory_bytes};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::setrlimit(RLIMIT_DATA, &memory);
    if (is_ready && ::chdir(folder) == 0) {
        ::execvpe(words[0], words, environment);
    }
    for (const char* part : {"cannot run ", static_cast<const char*>(words[0]), ": ", ::strerrordesc_np(errno), "\n"}) {
        [[maybe_unused]] const ssize_t ignored = ::write(STDERR_FILENO, part, std::strlen(part));
    }
    ::_exit(127);
}

}  // namespace

ChildProcess::ChildProcess(const Launch& launch) {
    constexpr const char* failure = "cannot start a child process";
    Ends channel;
    Ends errors;
    Ends attachment;
    check_call(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel.numbers.data()), failure);
    check_call(::pipe2(errors.numbers.data(), O_CLOEXEC), failure);
    attachment.numbers[0] = ::memfd_create("groundgate-host", MFD_CLOEXEC);
    check_call(attachment.numbers[0], failure);
    check_call(::pwrite(attachment.numbers[0], launch.attachment.data(), launch.attachment.size(), 0), failure);
    check_call(::fcntl(channel.numbers[0], F_SETFL, O_NONBLOCK), failure);
    check_call(::fcntl(errors.numbers[0], F_SETFL, O_NONBLOCK), failure);

    const std::vector<std::string> environment = environment_for(launch);
    const std::vector<char*> word_pointers = as_pointers(launch.words);
    const std::vector<char*> environment_pointers = as_pointers(environment);
    const pid_t parent = ::getpid();
    id_ = ::fork();
    check_call(id_, failure);
    if (id_ == 0) {
        become_child(parent, {channel.numbers[1], channel.numbers[1], errors.numbers[1], attachment.numbers[0]},
                     launch.folder.c_str(), word_pointers.data(), environment_pointers.data());
    }
    channel_ = std::exchange(channel.numbers[0], -1);
    standard_error_ = std::exchange(errors.numbers[0], -1);
}

ChildProcess::~ChildProcess() {
    kill();
    ::close(channel_);
    ::close(standard_error_);
}

void ChildProcess::signal(int number) const {
    if (id_ > 0) {
        ::kill(id_, number);
    }
}

void ChildProcess::kill_at(std::optional<Instant> time) {
    const std::scoped_lock lock(mutex_);
    kill_at_ = id_ > 0 ? time : std::nullopt;
    if (kill_at_ && !watchdog_.joinable()) {
        watchdog_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    }
    changed_.notify_one();
}

void ChildProcess::watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return kill_at_.has_value(); }) && !stop.stop_requested()) {
        const Instant time = kill_at_.value_or(Instant::max());
        if (!changed_.wait_for(lock, stop, time - Clock::now(), [&] { return kill_at_ != time; })) {
            ::kill(-id_, SIGKILL);
            kill_at_.reset();
        }
    }
}

std::string ChildProcess::kill() {
    if (id_ <= 0) {
        return "";
    }
    kill_at(std::nullopt);
    // A child that was only just forked may not have made its process group yet.
    ::kill(id_, SIGKILL);
    ::kill(-id_, SIGKILL);
    int status = 0;
    while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return WIFEXITED(status)
               ? fmt::format("exited with status {}", WEXITSTATUS(status))
               : fmt::format("was ended by signal {} ({})", WTERMSIG(status), ::sigdescr_np(WTERMSIG(status)));
}

}  // namespace groundgate::gateway
