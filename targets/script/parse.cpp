#include "targets/script/parse.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/script/parts.hpp"
#include "targets/script/python_parser.hpp"
#include "targets/script/ruby_parser.hpp"

namespace groundgate::targets::script {
namespace {

/// Whether what follows a `<%` is the rest of a format, as in "<%-5s>", and no code.
bool is_printf_format(std::string_view tag) {
    const std::string_view start = tag.substr(0, 16);
    const std::size_t letter = start.find_first_not_of("+-.0123456789");
    return letter != std::string_view::npos && start.find_first_of("0123456789") < letter &&
           is_one_of(first_word(start.substr(letter)),
                     {"d", "i", "u", "o", "x", "X", "b", "f", "e", "E", "g", "G", "s", "c"}) &&
           !accessors::is_space(start[letter]);
}

class TemplateCutter {
public:
    explicit TemplateCutter(std::string_view text) : text_(text) {
        for (std::size_t start = text.find("<%"); start != std::string_view::npos; start = text.find("<%", position_)) {
            take_text(start);
            take_tag();
        }
        take_text(text.size());
        end_piece();
    }

    std::string code;
    std::vector<std::string> pieces;

private:
    void take_text(std::size_t end) {
        piece_ += text_.substr(position_, end - position_);
        position_ = end;
    }

    void end_piece() {
        if (!piece_.empty()) {
            code.append({tag_end, verbatim_mark, tag_end}).append(std::ranges::count(piece_, '\n'), '\n');
            pieces.push_back(std::exchange(piece_, {}));
        }
    }

    /// What comes before the tag on its line.
    std::string_view line_so_far() {
        const std::size_t found = text_.substr(searched_, position_ - searched_).rfind('\n');
        line_start_ = found != std::string_view::npos ? searched_ + found + 1 : line_start_;
        first_mark_ = found != std::string_view::npos || searched_ == 0 ? text_.find_first_not_of(" \t", line_start_)
                                                                        : first_mark_;
        searched_ = position_;
        return text_.substr(line_start_, position_ - line_start_);
    }

    void take_tag() {
        const std::string_view before = line_so_far();
        const std::size_t first_mark = first_mark_ < position_ ? first_mark_ - line_start_ : std::string_view::npos;
        const std::string_view tag = text_.substr(position_ + 2);
        closer_ = closer_ < position_ + 2 ? text_.find("%>", position_ + 2) : closer_;
        const std::size_t end = closer_ == std::string_view::npos ? std::string_view::npos : closer_ - position_ - 2;
        const bool is_format = tag.size() > 1 && tag[0] != '=' && tag[0] != '#' && !accessors::is_space(tag[0]) &&
                               (end == std::string_view::npos || is_printf_format(tag));
        const bool is_in_comment =
            first_mark != std::string_view::npos && before[first_mark] == '#' && line_start_ >= code_end_;
        if (is_in_comment || tag.starts_with('%') || is_format) {
            take_text(position_ + 2);
            position_ += !is_in_comment && tag.starts_with('%') ? 1 : 0;
            return;
        }
        if (end == std::string_view::npos) {
            const int line = 1 + static_cast<int>(std::ranges::count(text_.substr(0, position_), '\n'));
            throw ScriptError(ScriptError::Cause::mistake, "<% has no %>", line);
        }
        if (tag.starts_with('-') && first_mark == std::string_view::npos) {
            piece_.resize(piece_.size() - before.size());
        }
        end_piece();
        position_ += end + 4;
        code_end_ = tag.substr(0, end).find('\n') != std::string_view::npos ? position_ : code_end_;
        add_code(tag.substr(0, end));
    }

    void add_code(std::string_view content) {
        const bool trims = content.ends_with('-');
        content.remove_suffix(trims ? 1 : 0);
        if (content.starts_with('#')) {
            code.append(std::ranges::count(content, '\n'), '\n');
        } else if (content.starts_with('=')) {
            (code += show_mark).append(content.substr(1)) += tag_end;
        } else {
            code.append(content.substr(content.starts_with('-') ? 1 : 0)) += tag_end;
        }
        if (trims && text_.substr(position_).starts_with('\n')) {
            ++position_;
            code += '\n';
        }
    }

    std::string_view text_;
    std::size_t position_ = 0;
    std::size_t line_start_ = 0;
    std::size_t searched_ = 0;
    // Cached, so that many tags do not search the same text again: the line's first character that is not blank, and
    // the next `%>`.
    std::size_t first_mark_ = 0;
    std::size_t closer_ = 0;
    std::size_t code_end_ = 0;  ///< Of the last tag that had several lines.
    std::string piece_;
};

}  // namespace

Program parse_code(const Source& source, const std::vector<std::string>& locals) {
    return source.language == Language::ruby ? RubyParser(source, locals).program()
                                             : PythonParser(source, locals).program();
}

Program parse_function(const Source& source) {
    return source.language == Language::ruby ? RubyParser(source, {}).function() : PythonParser(source, {}).function();
}

Program parse_template(std::string_view text, const std::vector<std::string>& locals) {
    TemplateCutter cutter(text);
    return RubyParser({.text = cutter.code}, locals, std::move(cutter.pieces)).program();
}

}  // namespace groundgate::targets::script
