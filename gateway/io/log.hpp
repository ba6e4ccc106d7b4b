#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

enum class Level { info, warn, error };

std::string_view name_of(Level level);

struct LogEntry {
    Level level = Level::info;
    std::string message;
    std::string_view type = "log";  ///< For COSMOS's tools: `log`, `notification` or `alert`.
    std::string user;
    std::optional<accessors::Time> packet_time;
    accessors::Time time = wall_time();
};

/// Lets a few messages through at once and then one in each period, so that a flood of faults is a few lines.
class Throttle {
public:
    explicit Throttle(int burst = 3, Duration period = std::chrono::seconds(10)) : burst_(burst), period_(period) {}

    bool admit(Instant now = Clock::now());
    /// For the message just admitted: how many were held back before it, or nothing.
    std::string note();

private:
    int burst_;
    Duration period_;
    Instant paid_until_;
    std::uint64_t held_back_ = 0;
};

/// Writes one line an entry to standard error, and hands the entry on to a listener.
class Log {
public:
    enum class Format { text, json, none };

    explicit Log(Format format = Format::text) : format_(format) {}

    void write(LogEntry entry);
    void set_listener(std::function<void(const LogEntry&)> listener) { listener_ = std::move(listener); }

    template <typename... Args>
    void info(fmt::format_string<Args...> format, Args&&... args) {
        write({.level = Level::info, .message = fmt::format(format, std::forward<Args>(args)...)});
    }

    template <typename... Args>
    void warn(fmt::format_string<Args...> format, Args&&... args) {
        write({.level = Level::warn, .message = fmt::format(format, std::forward<Args>(args)...)});
    }

    template <typename... Args>
    void warn(Throttle& throttle, fmt::format_string<Args...> format, Args&&... args) {
        if (throttle.admit()) {
            warn("{}{}", fmt::format(format, std::forward<Args>(args)...), throttle.note());
        }
    }

    template <typename... Args>
    void error(fmt::format_string<Args...> format, Args&&... args) {
        write({.level = Level::error, .message = fmt::format(format, std::forward<Args>(args)...)});
    }

private:
    std::string line_of(const LogEntry& entry) const;

    Format format_;
    std::function<void(const LogEntry&)> listener_;
    std::uint64_t skipped_lines_ = 0;
};

/// Writes at most 4 KiB to a descriptor, or returns false if its reader has stalled. A paused terminal or a full pipe
/// must not stop the event loop.
bool write_unless_stalled(int descriptor, std::string_view text);

}  // namespace groundgate::gateway
