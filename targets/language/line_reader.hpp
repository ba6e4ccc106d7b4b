#pragma once

#include <functional>
#include <string>

#include "targets/model/diagnostics.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// Cuts what an editor or a shell saved into lines of UTF-8, as it comes. It takes UTF-8 and UTF-16, with or without a
/// byte order mark, and reads any other line as Windows-1252. Throws ConfigError for what is not text.
class LineReader {
public:
    /// The line is without its end. Only the last has none, and that one may be empty.
    using Handler = std::function<void(std::string_view line, bool has_end)>;

    LineReader(SourceLocation file, std::size_t longest_line, Handler handle);

    void read(ByteView piece);
    void finish();

private:
    void cut(std::string_view text);
    void end_returns(std::size_t kept);
    void end_line(bool has_end);

    SourceLocation where_;
    std::size_t longest_line_;
    Handler handle_;
    bool has_started_ = false;
    const char* utf16_ = nullptr;  ///< Its name for iconv, if the text is in UTF-16.
    Bytes undecoded_;
    std::string line_;
    std::size_t returns_ = 0;  ///< How many carriage returns have just been read. The first ended its line at once.
};

}  // namespace groundgate::targets
