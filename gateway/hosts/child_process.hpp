#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

struct Launch {
    std::vector<std::string> words;
    std::filesystem::path folder;
    /// The child gets these, and the few of our own variables that say where programs and libraries are. It inherits no
    /// others.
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
    /// Has another thread kill it then, however busy this one is. With nothing, that is called off.
    void kill_at(std::optional<Instant> time);

private:
    void watch(const std::stop_token& stop);

    pid_t id_ = 0;
    int channel_ = -1;
    int standard_error_ = -1;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::optional<Instant> kill_at_;
    std::jthread watchdog_;
};

}  // namespace groundgate::gateway
