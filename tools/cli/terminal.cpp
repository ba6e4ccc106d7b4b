#include "tools/cli/terminal.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/account.hpp"
#include "gateway/io/clock.hpp"
#include "targets/language/line_reader.hpp"

namespace groundgate::tools {
namespace {

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void print(std::string_view text) {
    if (!text.empty()) {
        std::fwrite(text.data(), 1, text.size(), stdout);
    }
}

void print_checked(std::string_view text) {
    print(text);
    if (std::ferror(stdout) != 0) {
        flush_output();
    }
}

void redirect_output(const std::string& path) {
    if (path != "-" && std::freopen(path.c_str(), "wb", stdout) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

void flush_output() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
}

void complain(std::string_view message) noexcept {
    constexpr std::size_t longest = 4000;
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", accessors::printable(message, longest).c_str());
}

bool output_is_terminal() {
    return ::isatty(STDOUT_FILENO) != 0;
}

std::string format_table(const std::vector<Row>& rows, std::string_view indent) {
    constexpr std::size_t longest_cell = 400;
    // One long cell should not push a whole column off the screen.
    constexpr std::size_t widest_column = 48;
    std::vector<Row> cells = rows;
    std::vector<std::size_t> widths;
    for (Row& row : cells) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            row[column] = accessors::printable(row[column], longest_cell);
            widths[column] = std::max(widths[column], std::min(width_of(row[column]), widest_column));
        }
    }
    std::string text;
    for (const Row& row : cells) {
        std::string line(indent);
        for (std::size_t column = 0; column < row.size(); ++column) {
            line.append(row[column]).append(2 + widths[column] - std::min(widths[column], width_of(row[column])), ' ');
        }
        text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

Progress::Progress(std::string activity) : activity_(std::move(activity)), is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void Progress::show(std::optional<double> share_done, std::uint64_t packets) {
    if (is_terminal_ && std::chrono::steady_clock::now() >= next_at_) {
        next_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
        is_shown_ = true;
        std::fputs(fmt::format("\r{}: {}{} packets\x1B[K", activity_,
                               share_done ? fmt::format("{:3.0f}%, ", *share_done * 100) : "", packets)
                       .c_str(),
                   stderr);
    }
}

void Progress::clear() {
    if (std::exchange(is_shown_, false)) {
        std::fputs("\r\x1B[K", stderr);
    }
}

Input::Input(const std::string& path) : name_(path == "-" ? "stdin" : path), buffer_(std::size_t{64} << 10, '\0') {
    descriptor_ = path == "-" ? STDIN_FILENO : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
    }
}

Input::~Input() {
    if (descriptor_ != STDIN_FILENO) {
        ::close(descriptor_);
    }
}

accessors::ByteView Input::read() {
    flush_output();
    const ssize_t size = ::read(descriptor_, buffer_.data(), buffer_.size());
    if (size < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
    }
    return {buffer_.data(), static_cast<std::size_t>(size)};
}

std::optional<double> Input::share_read() const {
    struct stat facts{};
    const bool has_size = ::fstat(descriptor_, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
    return has_size ? std::optional(static_cast<double>(::lseek(descriptor_, 0, SEEK_CUR)) /
                                    static_cast<double>(facts.st_size))
                    : std::nullopt;
}

accessors::Bytes Input::read_all(std::size_t limit) {
    accessors::Bytes content;
    for (accessors::ByteView piece = read(); !piece.empty(); piece = read()) {
        if (content.append(piece).size() > limit) {
            throw std::runtime_error(fmt::format("{} is larger than the limit of {} bytes", name_, limit));
        }
    }
    return content;
}

bool Input::for_each_line(const std::function<void(std::string_view)>& handle) {
    constexpr std::size_t longest_line = 4 * accessors::max_packet_bytes;
    bool all_handled = true;
    const targets::SourceLocation file = targets::SourceLocation::of_file(name_);
    int number = 0;
    targets::LineReader reader(file, longest_line, [&](std::string_view line, bool /*has_end*/) {
        const targets::SourceLocation where{file.file, ++number};
        try {
            if (line = accessors::trim(line); !line.empty()) {
                handle(line);
            }
        } catch (const WrongKindOfInput& error) {
            throw targets::ConfigError(where, "{}", error.what());
        } catch (const std::runtime_error& error) {
            complain(where.text() + ": " + error.what());
            all_handled = false;
        }
    });
    for (accessors::ByteView piece = read(); !piece.empty(); piece = read()) {
        reader.read(piece);
    }
    reader.finish();
    return all_handled;
}

std::string time_cell(const accessors::Value& seconds) {
    constexpr std::size_t to_the_second = 19;
    return seconds.is_null()
               ? ""
               : time_text(gateway::time_in(seconds), accessors::TimeStyle::item).substr(0, to_the_second);
}

std::string from_environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string user_name() {
    const std::string account = gateway::account_name(::getuid());
    const std::string caller = from_environment("GROUNDGATE_CALLER");
    return !caller.empty() && caller != account ? caller + gateway::acting_as(account) : account;
}

}  // namespace groundgate::tools
