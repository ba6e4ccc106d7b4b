#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/bytes.hpp"
#include "accessors/value.hpp"

// Results go to standard output, and all else to standard error.
namespace groundgate::tools {

void print(std::string_view text);
/// The same, but it throws as soon as the output has failed.
void print_checked(std::string_view text);
/// From now on, the output goes to this file, unless that is `-`. Throws std::system_error.
void redirect_output(const std::string& path);
/// Throws if the output could not be written.
void flush_output();
/// One line on standard error, with control codes made harmless.
void complain(std::string_view message) noexcept;
bool output_is_terminal();

using Row = std::vector<std::string>;
/// Left-aligned columns of printable text.
std::string format_table(const std::vector<Row>& rows, std::string_view indent = "");

/// As in `2031-04-09 17:05:09`, for seconds since 1970 in JSON. Empty for null.
std::string time_cell(const accessors::Value& seconds);

/// One line on standard error that is redrawn as work goes on, if that is a terminal.
class Progress {
public:
    explicit Progress(std::string activity);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { clear(); }

    void show(std::optional<double> share_done, std::uint64_t packets);
    /// Before writing anything else there.
    void clear();

private:
    std::string activity_;
    bool is_terminal_;
    bool is_shown_ = false;
    std::chrono::steady_clock::time_point next_at_;
};

/// Thrown for a line which shows that the whole input is of the wrong kind, so that reading on is pointless.
struct WrongKindOfInput : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A file, or standard input for `-`. Output is flushed before each read, so a pipeline sees results as they come.
class Input {
public:
    explicit Input(const std::string& path);
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;
    ~Input();

    const std::string& name() const { return name_; }
    /// Empty at the end. Valid until the next call.
    accessors::ByteView read();
    /// Of a file. Nothing for a pipe, whose size is not known.
    std::optional<double> share_read() const;
    /// Throws if there is more than `limit`.
    accessors::Bytes read_all(std::size_t limit);

    /// Calls `handle` for each line that is not blank, without its white space. If that throws, the error is reported
    /// with the line's number and reading goes on, but for WrongKindOfInput. False if any did.
    bool for_each_line(const std::function<void(std::string_view)>& handle);

private:
    std::string name_;
    int descriptor_ = 0;
    accessors::Bytes buffer_;
};

/// Empty if the variable is not set.
std::string from_environment(const char* name);

/// Whoever runs this program, for the record. `groundgatectl` says in GROUNDGATE_CALLER who has run it.
std::string user_name();

}  // namespace groundgate::tools
