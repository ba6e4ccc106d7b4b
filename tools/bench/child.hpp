#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace groundgate::bench {

/// A temporary folder that goes with this object.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    const std::filesystem::path& path() const { return path_; }
    /// Makes the folders on the way, and returns the whole path.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
    std::filesystem::path path_;
};

/// This executable, running a subcommand. It ends with this object, or with the thread that made it, even by
/// `kill -9`. Failures throw std::runtime_error.
class Child {
public:
    /// It gets `redis_url` as GROUNDGATE_REDIS, and none of the user's own such variables.
    Child(const Scratch& scratch, std::vector<std::string> arguments, const std::string& redis_url = "");
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    pid_t pid() const { return process_; }
    /// On both streams, so far.
    std::string output() const;
    /// Throws, with its last words, if it has ended.
    void require_running();
    /// Waits for it to succeed, and returns the seconds of CPU that it took.
    double finish();

private:
    bool has_ended();
    [[noreturn]] void fail() const;

    std::string subcommand_;
    std::filesystem::path output_path_;
    pid_t process_ = -1;
    int status_ = 0;
    double cpu_seconds_ = 0;
};

}  // namespace groundgate::bench
