#include "tools/bench/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "gateway/io/descriptor.hpp"
#include "gateway/io/file.hpp"
#include "gateway/io/random_token.hpp"
#include "tools/bench/waiting.hpp"

namespace groundgate::bench {
namespace {

namespace fs = std::filesystem;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) {
        pointers[index] = words[index].data();
    }
    return pointers;
}

std::vector<std::string> environment_with(const std::string& redis_url) {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (!std::string_view(*variable).starts_with("GROUNDGATE_")) {
            variables.emplace_back(*variable);
        }
    }
    if (!redis_url.empty()) {
        variables.push_back("GROUNDGATE_REDIS=" + redis_url);
    }
    return variables;
}

double seconds_of(timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Scratch::Scratch() {
    std::string name = fs::absolute(fs::temp_directory_path()) / "groundgate-bench-XXXXXX";
    gateway::check_call(::mkdtemp(name.data()) != nullptr ? 0 : -1, "cannot make a temporary folder");
    path_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
    fs::create_directories((path_ / name).parent_path());
    gateway::replace_file(path_ / name, content);
    return path_ / name;
}

Child::Child(const Scratch& scratch, std::vector<std::string> arguments, const std::string& redis_url)
    : subcommand_(arguments.front()), output_path_(scratch.path() / (gateway::random_token() + ".log")) {
    arguments.insert(arguments.begin(), "groundgate");
    std::vector<std::string> variables = environment_with(redis_url);
    const std::vector<char*> argument_list = pointers_to(arguments);
    const std::vector<char*> variable_list = pointers_to(variables);
    const gateway::File output(output_path_, O_WRONLY | O_CREAT | O_APPEND);
    const pid_t parent = ::getpid();
    process_ = ::fork();
    gateway::check_call(process_, "cannot start a process");
    if (process_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        // Out of the terminal's group, Ctrl-C reaches only the parent, which ends things in order.
        ::setpgid(0, 0);
        if (::getppid() == parent && ::dup2(output.descriptor(), STDOUT_FILENO) >= 0 &&
            ::dup2(output.descriptor(), STDERR_FILENO) >= 0) {
            ::closefrom(STDERR_FILENO + 1);
            ::execve("/proc/self/exe", argument_list.data(), variable_list.data());
        }
        ::_exit(127);
    }
}

Child::~Child() {
    if (process_ > 0) {
        ::kill(process_, SIGKILL);
        ::waitpid(process_, nullptr, 0);
    }
}

std::string Child::output() const {
    return gateway::read_whole_file(output_path_);
}

bool Child::has_ended() {
    if (rusage usage{}; process_ > 0 && ::wait4(process_, &status_, WNOHANG, &usage) == process_) {
        process_ = -1;
        cpu_seconds_ = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    }
    return process_ < 0;
}

void Child::require_running() {
    if (has_ended()) {
        fail();
    }
}

double Child::finish() {
    // The subcommands have timeouts of their own.
    while (!has_ended()) {
        sleep_for(0.0002);
    }
    if (status_ != 0) {
        fail();
    }
    return cpu_seconds_;
}

void Child::fail() const {
    constexpr std::size_t most_shown = 600;
    const std::string said = output();
    throw std::runtime_error(
        fmt::format("groundgate {} ended with {} {}: {}", subcommand_, WIFSIGNALED(status_) ? "signal" : "status",
                    WIFSIGNALED(status_) ? WTERMSIG(status_) : WEXITSTATUS(status_),
                    accessors::trim(std::string_view(said).substr(said.size() - std::min(said.size(), most_shown)))));
}

}  // namespace groundgate::bench
