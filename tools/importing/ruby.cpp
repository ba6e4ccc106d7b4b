#include "tools/importing/ruby.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "accessors/json_writer.hpp"
#include "gateway/hosts/host_sources.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::importing {
namespace {

namespace fs = std::filesystem;

std::string describe(const RubyJob& job) {
    accessors::Object variables;
    for (const auto& [name, value] : job.variables) {
        variables.push_back({name, value});
    }
    accessors::Array folders;
    for (const fs::path& folder : job.library_folders) {
        folders.emplace_back(fs::absolute(folder).string());
    }
    return accessors::to_json(
        accessors::Object{{"file", fs::absolute(job.file).string()},
                          {"text", targets::read_text_file(job.file)},
                          {"variables", std::move(variables)},
                          {"folders", std::move(folders)},
                          {"required", accessors::Array(job.required.begin(), job.required.end())}});
}

}  // namespace

void Ruby::start() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot talk to ruby");
    }
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], 3);
    const std::string project = fs::absolute(project_).lexically_normal().string();
    const std::string renderer(gateway::ruby_renderer_sources().front().text);
    const std::array<const char*, 5> words{"ruby", "-e", renderer.c_str(), project.c_str(), nullptr};
    const int error =
        ::posix_spawnp(&child_, words[0], &actions, nullptr, const_cast<char* const*>(words.data()), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (error != 0) {
        child_ = 0;
        throw std::system_error(error, std::generic_category(),
                                "import needs Ruby 3 (apt install ruby), but cannot run `ruby`");
    }
}

Ruby::~Ruby() {
    if (socket_ >= 0) {
        ::close(socket_);
    }
    if (child_ != 0) {
        ::waitpid(child_, nullptr, 0);
    }
}

std::string Ruby::render(const RubyJob& job) {
    if (socket_ < 0) {
        start();
    }
    const auto where = targets::SourceLocation::of_file(job.file.string());
    const std::string request = describe(job) + '\n';
    bool is_alive =
        ::send(socket_, request.data(), request.size(), MSG_NOSIGNAL) == static_cast<ssize_t>(request.size());
    std::string text;
    for (std::array<char, 65536> piece{}; is_alive && !text.ends_with('\0');) {
        const ssize_t size = ::read(socket_, piece.data(), piece.size());
        is_alive = size > 0;
        if (text.append(piece.data(), is_alive ? size : 0).size() > targets::max_file_bytes) {
            throw targets::ConfigError(where, "the template writes more than the limit of {} bytes",
                                       targets::max_file_bytes);
        }
    }
    if (!is_alive) {
        throw targets::ConfigError(where, "ruby could not render it; its own message is above");
    }
    text.pop_back();
    return normalise_text(text, where);
}

}  // namespace groundgate::importing
