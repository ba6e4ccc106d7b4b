#include "targets/language/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "accessors/charsets.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

const char* utf16_of(ByteView start) {
    if (start.starts_with("\xFF\xFE") || (start[0] != '\0' && start[1] == '\0')) {
        return "UTF-16LE";
    }
    return start.starts_with("\xFE\xFF") || (start[0] == '\0' && start[1] != '\0') ? "UTF-16BE" : nullptr;
}

}  // namespace

LineReader::LineReader(SourceLocation file, std::size_t longest_line, Handler handle)
    : where_{std::move(file.file), 1}, longest_line_(longest_line), handle_(std::move(handle)) {}

void LineReader::read(ByteView piece) {
    constexpr std::size_t longest_character = 4;
    if (has_started_ && utf16_ == nullptr) {
        cut(piece);
        return;
    }
    if (undecoded_.append(piece).size() < 2) {
        return;
    }
    utf16_ = std::exchange(has_started_, true) ? utf16_ : utf16_of(undecoded_);
    if (utf16_ == nullptr) {
        cut(std::exchange(undecoded_, {}));
        return;
    }
    std::string text;
    undecoded_ = Bytes(accessors::append_as_utf8(text, undecoded_, utf16_));
    cut(text);
    if (undecoded_.size() >= longest_character) {
        throw ConfigError(where_, "the file starts as UTF-16 but does not go on so; save it as UTF-8");
    }
}

void LineReader::finish() {
    constexpr char dos_end_of_file = '\x1A';
    if (utf16_ != nullptr && !undecoded_.empty()) {
        throw ConfigError({where_.file}, "the file starts as UTF-16 but {}; save it as UTF-8",
                          undecoded_.size() % 2 != 0 ? "has an odd number of bytes" : "ends within a character");
    }
    cut(undecoded_);
    end_returns(1);
    line_.erase(line_.find_last_not_of(dos_end_of_file) + 1);
    end_line(false);
}

void LineReader::cut(std::string_view text) {
    while (!text.empty()) {
        if (returns_ > 0 && text.front() != '\r') {
            // Windows text that was converted once more has two returns before each line feed.
            const bool is_feed = text.front() == '\n';
            end_returns(is_feed ? 2 : 1);
            text.remove_prefix(is_feed ? 1 : 0);
            continue;
        }
        const auto* end =
            std::ranges::find_if(text, [](char byte) { return byte == '\n' || byte == '\r' || byte == '\0'; });
        if (line_.append(text.begin(), end).size() > longest_line_) {
            throw ConfigError(where_, "a line has at most {} bytes", longest_line_);
        }
        if (end == text.end()) {
            return;
        }
        if (*end == '\0') {
            throw ConfigError(where_, "the file holds a NUL byte, so it is not text; save it as UTF-8");
        }
        if (*end == '\n' || ++returns_ == 1) {
            end_line(true);
        }
        text = {end + 1, text.end()};
    }
}

/// Ends a run of carriage returns. `kept` of them belong to the line end that has already been reported. Each of the
/// others ends an empty line.
void LineReader::end_returns(std::size_t kept) {
    for (; returns_ > kept; --returns_) {
        end_line(true);
    }
    returns_ = 0;
}

void LineReader::end_line(bool has_end) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    // Line by line, so that one pasted Latin-1 comment does not garble the UTF-8 elsewhere.
    if (!accessors::is_utf8(line_)) {
        line_ = accessors::from_windows_1252(line_.substr(line_.starts_with(byte_order_mark) ? 3 : 0));
    }
    std::string_view line = line_;
    // Files that were joined together have marks in the middle.
    while (line.starts_with(byte_order_mark)) {
        line.remove_prefix(byte_order_mark.size());
    }
    handle_(line, has_end);
    line_.clear();
    ++where_.line;
}

}  // namespace groundgate::targets
