#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/ruby_parser.hpp"

namespace groundgate::targets::script {
namespace {

bool ends_statements(std::string_view token) {
    constexpr auto closers = std::to_array<std::string_view>({"", "end", "else", "elsif", "when", "}", ")"});
    return std::ranges::count(closers, token) > 0;
}

bool is_terminator(std::string_view token) {
    return token == "\n" || token == ";" || token.starts_with(tag_end);
}

}  // namespace

/// In the Ruby that ERB makes, such a comment runs on over the text up to the next tag, and often that tag too.
void RubyParser::check_comment_in_tag() {
    const std::string_view after = rest_.substr(1);
    const bool is_before_text = after.starts_with(std::string{tag_end, verbatim_mark}) && pieces_used_ < pieces_.size();
    std::string_view lost = is_before_text ? accessors::trim(pieces_[pieces_used_]) : "";
    while (lost.starts_with('#')) {
        lost = accessors::trim(lost.substr(std::min(lost.find('\n'), lost.size())));
    }
    const std::string_view next = after.substr(is_before_text ? std::min<std::size_t>(3, after.size()) : 0);
    if (!lost.empty() || (!next.empty() && !next.starts_with('\n'))) {
        throw ScriptError(ScriptError::Cause::mistake,
                          "Ruby would take what follows this tag for part of its comment; write <%# comment %>", line_);
    }
}

bool RubyParser::take_terminator() {
    bool found = false;
    for (; is_terminator(peek()); found = true) {
        advance(1);
    }
    return found;
}

Node RubyParser::statements() {
    const Nesting nesting(*this);
    const bool outer_do = std::exchange(do_is_taken_, false);
    Node sequence = make(Kind::sequence);
    for (take_terminator(); !ends_statements(peek());) {
        add(sequence, statement());
        if (!take_terminator() && !ends_statements(peek())) {
            unexpected();
        }
    }
    do_is_taken_ = outer_do;
    return sequence.children.size() == 1 ? std::move(sequence.children.front()) : std::move(sequence);
}

void RubyParser::end_construct(std::string_view keyword, int line) {
    if (peek().empty()) {
        throw ScriptError(ScriptError::Cause::mistake, fmt::format("this '{}' has no 'end'", keyword), line);
    }
    expect("end");
}

Node RubyParser::function_body() {
    const int line = line_;
    Node body = statements();
    end_construct("def", line);
    return body;
}

Node RubyParser::statement() {
    if (peek().starts_with(verbatim_mark) && pieces_used_ < pieces_.size()) {
        advance(1);
        return named(Kind::verbatim, std::move(pieces_[pieces_used_++]));
    }
    if (peek().starts_with(show_mark)) {
        const Nesting nesting(*this);
        advance(1);
        Node show = make(Kind::show);
        skip_line_ends();
        do {
            add(show, is_terminator(peek()) ? literal({}) : statement());
            while (take(";") || take("\n")) {
            }
        } while (!peek().empty() && !peek().starts_with(tag_end));
        return show;
    }
    Node result = plain_statement();
    while (true) {
        const std::string_view modifier = peek();
        if (!take("if") && !take("unless") && !take("while") && !take("until")) {
            return result;
        }
        Node test = modifier.starts_with('u') ? make(Kind::negation, logic()) : logic();
        result = make(modifier == "if" || modifier == "unless" ? Kind::choice : Kind::loop, std::move(test),
                      std::move(result));
    }
}

Node RubyParser::plain_statement() {
    if (!at_multiple_assignment()) {
        return logic();
    }
    Node assignment = make(Kind::assign, make(Kind::list));
    do {
        add(assignment.children.front(), as_target(named(Kind::function, name())));
    } while (take(","));
    expect("=");
    Node values = make(Kind::list);
    add_list(values, "");
    add(assignment, values.children.size() == 1 ? std::move(values.children.front()) : std::move(values));
    return assignment;
}

bool RubyParser::at_multiple_assignment() {
    const auto* end = std::ranges::find_if(
        rest_, [](char character) { return !is_name_character(character) && character != ',' && character != ' '; });
    const std::string_view names(rest_.begin(), end);
    return at_name() && end != rest_.end() && *end == '=' &&
           accessors::trim(names.substr(peek().size())).starts_with(',');
}

/// A block's parameters, or the variables of a `for`.
Node RubyParser::targets() {
    const Nesting nesting(*this);
    Node list = make(Kind::list);
    do {
        if (take("(")) {
            add(list, targets());
            expect(")");
        } else {
            add(list, declare(name()));
        }
    } while (take(","));
    return list;
}

Node RubyParser::logic() {
    Node left = negatable();
    for (std::string_view word = peek(); take("and") || take("or"); word = peek()) {
        skip_line_ends();
        left = make(word == "and" ? Kind::both : Kind::either, std::move(left), negatable());
    }
    return left;
}

Node RubyParser::negatable() {
    if (!take("not")) {
        return expression();
    }
    const Nesting nesting(*this);
    return make(Kind::negation, negatable());
}

Node RubyParser::condition() {
    const bool outer_do = std::exchange(do_is_taken_, true);
    Node test = logic();
    do_is_taken_ = outer_do;
    take("do");
    return test;
}

std::optional<Node> RubyParser::keyword_construct() {
    const std::string_view keyword = peek();
    const int line = line_;
    if (take("break") || take("next") || take("return")) {
        Node jump = make(keyword == "break"  ? Kind::leave_loop
                         : keyword == "next" ? Kind::next_round
                                             : Kind::leave_function);
        if (!is_terminator(peek()) && !ends_statements(peek()) && peek() != "if" && peek() != "unless") {
            add(jump, expression());
        }
        return jump;
    }
    Node construct;
    if (take("if") || take("unless")) {
        construct = conditional(keyword == "unless");
    } else if (take("while") || take("until")) {
        construct = make(Kind::loop, keyword == "until" ? make(Kind::negation, condition()) : condition());
        add(construct, statements());
    } else if (take("case")) {
        construct = case_construct();
    } else if (take("for")) {
        construct = for_loop();
    } else {
        return std::nullopt;
    }
    end_construct(keyword, line);
    return construct;
}

Node RubyParser::conditional(bool is_inverted) {
    Node choice = make(Kind::choice);
    do {
        add(choice, std::exchange(is_inverted, false) ? make(Kind::negation, logic()) : logic());
        take("then");
        add(choice, statements());
    } while (take("elsif"));
    if (take("else")) {
        add(choice, statements());
    }
    return choice;
}

Node RubyParser::case_construct() {
    const bool has_subject = !is_terminator(peek());
    const Node subject = declare("");
    Node result = make(Kind::sequence, make(Kind::assign, subject, has_subject ? logic() : literal({})));
    // A template has white space between `case` and its first `when`.
    for (take_terminator(); peek().starts_with(verbatim_mark); take_terminator()) {
        statement();
    }
    Node choice = make(Kind::choice);
    while (take("when")) {
        Node test = literal(false);
        do {
            skip_line_ends();
            test = make(Kind::either, std::move(test),
                        has_subject ? binary(Operator::matches, expression(), subject) : expression());
        } while (take(","));
        take("then");
        add(choice, std::move(test));
        add(choice, statements());
    }
    if (take("else")) {
        add(choice, statements());
    }
    add(result, std::move(choice));
    return result;
}

Node RubyParser::for_loop() {
    Node block = make(Kind::block, make(Kind::list));
    do {
        add(block.children.front(), as_target(named(Kind::function, name())));
    } while (take(","));
    expect("in");
    Node each = method("each", condition());
    add(block, statements());
    add(each, std::move(block));
    return each;
}

void RubyParser::add_block(Node& call) {
    const bool has_braces = take("{");
    const int line = line_;
    if (!has_braces && (do_is_taken_ || !take("do"))) {
        return;
    }
    const std::size_t outer_scope = visible_.size();
    Node block = make(Kind::block);
    block.slot = static_cast<int>(locals_.size());
    if (take("|")) {
        add(block, targets());
        expect("|");
    } else {
        add(block, make(Kind::list));
    }
    add(block, statements());
    if (has_braces) {
        expect("}");
    } else {
        end_construct("do", line);
    }
    block.slots = static_cast<int>(locals_.size()) - block.slot;
    visible_.resize(outer_scope);
    add(call, std::move(block));
}

}  // namespace groundgate::targets::script
