#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace groundgate::gateway {

struct Launch {
    std::vector<std::string> words;
    std::filesystem::path folder;
    /// Beside the few of our own variables that say where programs and libraries are. No other is passed on.
    std::map<std::string, std::string> environment;
    std::string attachment;  ///< It can read this from descriptor 3.
};

/// A program in a process group of its own, with a limit on its memory. It is killed when this object ends, and when
/// the thread that made it does.
class ChildProcess {
public:
    static constexpr std::size_t most_memory_bytes = std::size_t{2} << 30;

    /// Throws std::system_error.
    explicit ChildProcess(const Launch& launch);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    // Neither blocks. Both stay open until this object ends.
    /// A socket to its standard input and output.
    int channel() const { return channel_; }
    int standard_error() const { return standard_error_; }

    pid_t id() const { return id_; }
    void signal(int number) const;
    /// Kills its whole group, and says how it ended, as in `exited with status 1`.
    std::string kill();

private:
    pid_t id_ = 0;
    int channel_ = -1;
    int standard_error_ = -1;
};

}  // namespace groundgate::gateway
