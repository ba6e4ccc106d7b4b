#include "gateway/io/log.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {

std::string_view name_of(Level level) {
    return level == Level::info ? "INFO" : level == Level::warn ? "WARN" : "ERROR";
}

bool Throttle::admit(Instant now) {
    if (paid_until_ > now + (burst_ - 1) * period_) {
        ++held_back_;
        return false;
    }
    paid_until_ = std::max(paid_until_, now) + period_;
    return true;
}

std::string Throttle::note() {
    return held_back_ == 0 ? "" : fmt::format(" (and {} more like it)", std::exchange(held_back_, 0));
}

std::string Log::line_of(const LogEntry& entry) const {
    const std::string time = time_text(entry.time, accessors::TimeStyle::iso);
    if (format_ == Format::text) {
        const std::string skipped =
            skipped_lines_ == 0 ? ""
                                : fmt::format("({} lines were skipped while nothing read this log)\n", skipped_lines_);
        return fmt::format("{}{} {:5} {}\n", skipped, time, name_of(entry.level), entry.message);
    }
    // Escapes can double a message, and a line must fit one write.
    constexpr std::size_t longest_message = 1800;
    accessors::Value json = accessors::Object{{"time", time},
                                              {"level", name_of(entry.level)},
                                              {"message", accessors::printable(entry.message, longest_message)}};
    if (!entry.user.empty()) {
        json.member("user") = accessors::printable(entry.user);
    }
    if (skipped_lines_ > 0) {
        json.member("skipped_lines") = skipped_lines_;
    }
    return to_json(json) + "\n";
}

void Log::write(LogEntry entry) {
    constexpr std::size_t longest_message = 3000;
    entry.message = accessors::printable(entry.message, longest_message);
    if (format_ != Format::none) {
        skipped_lines_ = write_unless_stalled(STDERR_FILENO, line_of(entry)) ? 0 : skipped_lines_ + 1;
    }
    if (listener_) {
        listener_(entry);
    }
}

bool write_unless_stalled(int descriptor, std::string_view text) {
    pollfd request{.fd = descriptor, .events = POLLOUT};
    return ::poll(&request, 1, 0) > 0 && ::write(descriptor, text.data(), text.size()) > 0;
}

}  // namespace groundgate::gateway
