#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/ruby_parser.hpp"

namespace groundgate::targets::script {

Node RubyParser::quoted() {
    const char quote = rest_.front();
    Node joined = make(Kind::joined);
    std::string text;
    for (advance(1); !rest_.starts_with(quote);) {
        if (rest_.empty() || rest_.front() == tag_end) {
            throw ScriptError(ScriptError::Cause::mistake, "the quote is not closed", joined.line);
        }
        if (quote == '"' && rest_.starts_with("#{")) {
            advance(2);
            add(joined, named(Kind::text, std::exchange(text, {})));
            add(joined, statements());
            expect("}");
        } else if (quote == '"' && (rest_.starts_with("#@") || rest_.starts_with("#$"))) {
            refuse("interpolation without braces");
        } else if (quote == '"' && rest_.starts_with('\\')) {
            advance(1);
            append_escape(text);
        } else {
            advance(rest_.starts_with("\\'") || rest_.starts_with("\\\\") ? 1 : 0);
            text += rest_.front();
            advance(1);
        }
    }
    advance(1);
    add(joined, named(Kind::text, std::move(text)));
    return joined.children.size() == 1 ? std::move(joined.children.front()) : std::move(joined);
}

/// `%w[A B]`, or `%i[a b]` for symbols.
Node RubyParser::word_list() {
    const std::size_t bracket = rest_.size() > 2 ? std::string_view("[({").find(rest_[2]) : std::string_view::npos;
    const std::size_t end = bracket != std::string_view::npos ? rest_.find("])}"[bracket]) : bracket;
    if (end == std::string_view::npos || (rest_[1] != 'w' && rest_[1] != 'i') ||
        rest_.find_first_of(std::string{'\\', tag_end, rest_[2]}, 3) < end) {
        refuse("this % literal");
    }
    Node list = make(Kind::list);
    for (std::string& word : accessors::split_words(rest_.substr(3, end - 3))) {
        add(list, named(rest_[1] == 'w' ? Kind::text : Kind::symbol, std::move(word)));
    }
    advance(end + 1);
    return list;
}

Node RubyParser::symbol() {
    advance(1);
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
        return method("to_sym", quoted());
    }
    return named(Kind::symbol, take("+") ? "+" : take("*") ? "*" : name());
}

/// The key of `key: value`.
std::optional<Node> RubyParser::take_label() {
    const std::size_t size = at_name()                         ? peek().size()
                             : peek() == "\"" || peek() == "'" ? rest_.find(rest_.front(), 1) + 1
                                                               : 0;
    if (size == 0 || !rest_.substr(size).starts_with(':') || rest_.substr(size).starts_with("::")) {
        return std::nullopt;
    }
    Node label = at_name() ? named(Kind::symbol, name()) : method("to_sym", quoted());
    expect(":");
    return label;
}

}  // namespace groundgate::targets::script
