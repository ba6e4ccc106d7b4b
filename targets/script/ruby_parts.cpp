#include <algorithm>
#include <span>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parser.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {
namespace {

using accessors::is_space;
using accessors::trim;

struct Token {
    enum class Role { plain, opener, closer, terminator };

    std::string_view text;
    int line;
    Role role;
};
using Role = Token::Role;

/// Tokenises any Ruby just well enough to match each opening keyword or bracket with its end. It has to skip those that
/// open nothing, such as an `if` inside quotes or after a statement.
class Scanner {
public:
    explicit Scanner(const Source& source) : rest_(source.text), line_(source.line) {
        start_line();
        while (!rest_.empty()) {
            const char next = rest_.front();
            if (next == '\n') {
                end_line();
            } else if (next == '#') {
                advance(rest_.find('\n'));
            } else if (is_space(next) || rest_.starts_with("\\\n")) {
                advance(next == '\\' ? 2 : 1);
            } else if (const std::size_t size = literal_size()) {
                add(size, Role::plain, false);
            } else if (is_name_character(next)) {
                add_word();
            } else {
                add_mark();
            }
        }
    }

    std::vector<Token> tokens;

private:
    std::string_view advance(std::size_t size) {
        const std::string_view taken = rest_.substr(0, size);
        line_ += static_cast<int>(std::ranges::count(taken, '\n'));
        rest_.remove_prefix(taken.size());
        return taken;
    }
    char at(std::size_t index) const { return index < rest_.size() ? rest_[index] : '\n'; }
    std::string_view previous() const { return tokens.empty() ? "" : tokens.back().text; }
    std::string_view take_line() { return advance(std::min(rest_.find('\n'), rest_.size()) + 1); }

    void add(std::size_t size, Role role, bool wants_value) {
        const int line = line_;
        tokens.push_back({advance(size), line, role});
        wants_value_ = wants_value;
        in_loop_header_ = in_loop_header_ && role != Role::terminator;
    }

    void end_line() {
        const std::size_t next = rest_.find_first_not_of(" \t", 1);
        if (wants_value_ || at(next) == '.' || (at(next) == '&' && at(next + 1) == '.')) {
            advance(1);
        } else {
            add(1, Role::terminator, true);
        }
        for (const std::string_view closer : std::exchange(here_documents_, {})) {
            while (!rest_.empty() && trim(take_line()) != closer) {
            }
        }
        start_line();
    }

    void start_line() {
        while (rest_.starts_with("=begin")) {
            advance(rest_.find("\n=end"));
            advance(1);
            take_line();
        }
        if (rest_.starts_with("__END__") && at(7) == '\n') {
            rest_ = {};
        }
    }

    std::size_t end_of_name(std::size_t index) const {
        while (is_name_character(at(index))) {
            ++index;
        }
        return index;
    }

    /// Just past what closes the quote or bracket at `index`.
    std::size_t end_of_quote(std::size_t index, bool interpolates, int depth = 0) const {
        const char opener = at(index);
        const std::size_t bracket = std::string_view("([{<").find(opener);
        const char closer = bracket != std::string_view::npos ? ")]}>"[bracket] : opener;
        const bool is_code = depth % 2 == 1;
        int open = 1;
        for (++index; open > 0 && index < rest_.size() && depth < max_class_depth;) {
            if (is_code ? at(index) == '"' || at(index) == '\''
                        : interpolates && at(index) == '#' && at(index + 1) == '{') {
                index = end_of_quote(index + (is_code ? 0 : 1), at(index) == '"', depth + 1);
            } else {
                open += at(index) == closer ? -1 : at(index) == opener ? 1 : 0;
                index += at(index) == '\\' ? 2 : 1;
            }
        }
        if (open > 0) {
            fail("a quote is not closed");
        }
        return index;
    }

    /// 0 if what comes next is no text, symbol, pattern or marked variable.
    std::size_t literal_size() {
        const char mark = at(0);
        // As in `puts /a/`, but not `a / b` or `a/b`.
        const bool is_argument = !tokens.empty() && is_name_character(previous().back()) &&
                                 previous().end() != rest_.begin() && !is_space(at(1)) && at(1) != '=';
        const bool may_start = (wants_value_ || is_argument) && !is_one_of(previous(), {"def", ".", "class"});
        if (mark == '"' || mark == '\'' || mark == '`' || (mark == '/' && may_start)) {
            return end_of_quote(0, mark != '\'');
        }
        if (const std::size_t opener = end_of_name(1);
            mark == '%' && may_start && opener <= 2 &&
            std::string_view("([{<|!/'\"").find(at(opener)) != std::string_view::npos) {
            return end_of_quote(opener, at(1) != 'q' && at(1) != 'w');
        }
        if (rest_.starts_with("<<") && may_start) {
            const std::size_t start = at(2) == '~' || at(2) == '-' ? 3 : 2;
            const std::size_t quotes = at(start) == '"' || at(start) == '\'' ? 1 : 0;
            const std::size_t end = end_of_name(start + quotes);
            if (end > start + quotes && !accessors::is_digit(at(start))) {
                here_documents_.push_back(rest_.substr(start + quotes, end - start - quotes));
                return end + quotes;
            }
        }
        if (mark == '$' || (mark == '?' && wants_value_ && !is_space(at(1)))) {
            return std::max<std::size_t>(end_of_name(1), 2);
        }
        if (mark == ':' && std::string_view("+-*/%").find(at(1)) != std::string_view::npos && wants_value_) {
            return 2;
        }
        return (mark == '@' || mark == ':') && is_name_character(at(1)) ? end_of_word(1) : 0;
    }

    std::size_t end_of_word(std::size_t start) const {
        const std::size_t end = end_of_name(start);
        return end + ((at(end) == '?' || at(end) == '!') && at(end + 1) != '=' ? 1 : 0);
    }

    /// As in `def twice(x) = x * 2`.
    bool at_endless_method() const {
        std::size_t index = std::min(rest_.find_first_not_of(' ', 3), rest_.size());
        index = end_of_word(index);
        index = at(index) == '.' ? end_of_word(index + 1) : index;
        if (at(index) != '(' && at(index) != ' ') {
            return false;
        }
        return at(rest_.find_first_not_of(' ', at(index) == '(' ? end_of_quote(index, false) : index)) == '=';
    }

    void add_word() {
        const std::string_view word = rest_.substr(0, end_of_word(0));
        const bool is_conditional = is_one_of(word, {"if", "unless", "while", "until"});
        if (is_one_of(previous(), {".", "def"})) {
            add(word.size(), Role::plain, false);
        } else if (at(word.size()) == ':' && at(word.size() + 1) != ':') {
            add(word.size() + 1, Role::plain, true);
        } else if (word == "end") {
            add(word.size(), Role::closer, false);
        } else if ((is_conditional && wants_value_) || is_one_of(word, {"class", "module", "case", "begin", "for"}) ||
                   (word == "def" && !at_endless_method()) ||
                   (word == "do" && !std::exchange(in_loop_header_, false))) {
            in_loop_header_ = is_one_of(word, {"while", "until", "for"});
            add(word.size(), Role::opener, true);
        } else {
            add(word.size(), Role::plain,
                is_conditional ||
                    is_one_of(word, {"and", "or", "not", "then", "do", "else", "elsif", "when", "in", "ensure"}));
        }
    }

    void add_mark() {
        const std::string_view mark = rest_.substr(0, rest_.starts_with("::") || rest_.starts_with("..") ? 2 : 1);
        const Role role = mark == ";"                        ? Role::terminator
                          : is_one_of(mark, {"(", "[", "{"}) ? Role::opener
                          : is_one_of(mark, {")", "]", "}"}) ? Role::closer
                                                             : Role::plain;
        add(mark.size(), role, role != Role::closer);
    }

    std::string_view rest_;
    int line_;
    bool wants_value_ = true;
    bool in_loop_header_ = false;                   ///< Where `do` opens nothing more.
    std::vector<std::string_view> here_documents_;  ///< The words that close those begun on this line.
};

std::vector<Part> group(std::span<const Token> tokens, int depth) {
    std::vector<Part> parts;
    while (!tokens.empty()) {
        std::size_t count = 0;
        int open = 0;
        for (; count < tokens.size() && open >= 0 && (open > 0 || tokens[count].role != Role::terminator); ++count) {
            open += tokens[count].role == Role::opener ? 1 : tokens[count].role == Role::closer ? -1 : 0;
        }
        const std::span<const Token> own = tokens.first(count);
        if (open != 0) {
            fail("the keywords do not match");
        }
        tokens = tokens.subspan(std::min(count + 1, tokens.size()));
        if (own.empty()) {
            continue;
        }
        Part& part = parts.emplace_back(Part{{{own.front().text.begin(), own.back().text.end()}, own.front().line}});
        const auto header_end = std::ranges::find(own, Role::terminator, &Token::role);
        if (is_one_of(own.front().text, {"class", "module"}) && own.back().text == "end" && header_end != own.end() &&
            depth < max_class_depth) {
            part.header = {own.front().text.begin(), header_end->text.begin()};
            part.body = group({header_end, own.end() - 1}, depth + 1);
        }
    }
    return parts;
}

}  // namespace

std::vector<Part> cut_ruby(const Source& source) {
    try {
        return group(Scanner(source).tokens, 0);
    } catch (const ScriptError&) {
        return {{source}};
    }
}

}  // namespace groundgate::targets::script
