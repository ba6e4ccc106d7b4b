#include "targets/script/ruby_parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {
namespace {

bool ends_statements(std::string_view token) {
    constexpr auto closers = std::to_array<std::string_view>({"", "end", "else", "elsif", "when", "}", ")"});
    return std::ranges::count(closers, token) > 0;
}

bool is_terminator(std::string_view token) {
    return token == "\n" || token == ";" || token.starts_with(tag_end);
}

bool is_constant(std::string_view name) {
    return name.front() >= 'A' && name.front() <= 'Z';
}

bool is_keyword(std::string_view word) {
    constexpr auto keywords = std::to_array<std::string_view>(
        {"and", "begin",  "class", "def",    "do",   "else",   "elsif", "end",  "ensure", "if",
         "in",  "module", "or",    "rescue", "then", "unless", "until", "when", "while",  "yield"});
    return std::ranges::count(keywords, word) > 0;
}

}  // namespace

/// In the Ruby that real ERB generates, a `#` comment in a tag swallows the text after the tag, and often the next tag
/// too. If that would lose anything, we refuse it rather than render something else than COSMOS does.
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

std::span<const Parser::Infix> RubyParser::infixes() const {
    using enum Operator;
    static constexpr auto table = std::to_array<Infix>({{"==", 0, equal},
                                                        {"!=", 0, not_equal},
                                                        {"<=>", 0, order},
                                                        {"===", 0, matches},
                                                        {"<", 1, less},
                                                        {"<=", 1, less_or_equal},
                                                        {">", 1, greater},
                                                        {">=", 1, greater_or_equal},
                                                        {"|", 2, bit_or},
                                                        {"^", 2, bit_xor},
                                                        {"&", 3, bit_and},
                                                        {"<<", 4, shift_left},
                                                        {">>", 4, shift_right},
                                                        {"+", 5, add},
                                                        {"-", 5, subtract},
                                                        {"*", 6, multiply},
                                                        {"/", 6, divide},
                                                        {"%", 6, modulo}});
    return table;
}

Node RubyParser::expression() {
    const Nesting nesting(*this);
    Node left = ternary();
    const std::string_view token = peek();
    const std::optional<Operator> operation = take_compound_assignment();
    if (!operation && !take("=") && !take("||=") && !take("&&=")) {
        return left;
    }
    skip_line_ends();
    Node target = as_target(std::move(left));
    Node value = expression();
    if (operation) {
        value = binary(*operation, copy_of_target(target), std::move(value));
    } else if (token != "=") {
        Node current = target.kind == Kind::global ? make(Kind::both, named(Kind::defined, target.name), target)
                                                   : copy_of_target(target);
        value = make(token == "||=" ? Kind::either : Kind::both, std::move(current), std::move(value));
    }
    return make(Kind::assign, std::move(target), std::move(value));
}

Node RubyParser::as_target(Node node) {
    if (node.kind == Kind::function && node.children.empty()) {
        if (is_constant(node.name)) {
            return named(Kind::global, node.name);
        }
        std::optional<Node> local = find_local(node.name);
        return local ? std::move(*local) : declare(node.name);
    }
    if (node.kind != Kind::local && node.kind != Kind::global && (node.name != "[]" || node.children.size() != 2)) {
        refuse("assigning to this");
    }
    return node;
}

Node RubyParser::ternary() {
    Node left = disjunction();
    if (const std::string_view dots = peek(); take("..") || take("...")) {
        const bool is_endless = peek() == ")" || peek() == "]" || peek() == "then";
        left = make(Kind::range, std::move(left), is_endless ? literal({}) : disjunction());
        left.literal = dots == "...";
    }
    if (!take("?")) {
        return left;
    }
    const Nesting nesting(*this);
    skip_line_ends();
    Node choice = make(Kind::choice, std::move(left), expression());
    skip_line_ends();
    expect(":");
    skip_line_ends();
    add(choice, expression());
    return choice;
}

Node RubyParser::disjunction() {
    Node left = conjunction();
    while (take("||")) {
        skip_line_ends();
        left = make(Kind::either, std::move(left), conjunction());
    }
    return left;
}

Node RubyParser::conjunction() {
    Node left = infix_expression();
    while (take("&&")) {
        skip_line_ends();
        left = make(Kind::both, std::move(left), infix_expression());
    }
    return left;
}

Node RubyParser::operand() {
    if (!take("-")) {
        return power(prefixed());
    }
    const Nesting nesting(*this);
    if (rest_.empty() || !accessors::is_digit(rest_.front())) {
        return method("-@", operand());
    }
    // The sign is part of a number, so -2.abs is 2; and yet -2 ** 2 is -4.
    Node magnitude = number();
    return peek() == "**" ? method("-@", power(std::move(magnitude)))
                          : power(postfix(method("-@", std::move(magnitude))));
}

Node RubyParser::power(Node base) {
    if (!take("**")) {
        return base;
    }
    const Nesting nesting(*this);
    skip_line_ends();
    return binary(Operator::power, std::move(base), operand());
}

Node RubyParser::prefixed() {
    const std::string_view sign = peek();
    if (!take("!") && !take("~") && !take("+")) {
        return postfix(primary());
    }
    const Nesting nesting(*this);
    Node inner = peek() == "-" ? operand() : prefixed();
    return sign == "!" ? make(Kind::negation, std::move(inner)) : method(sign == "~" ? "~" : "+@", std::move(inner));
}

Node RubyParser::postfix(Node receiver) {
    while (true) {
        // A line that starts with a dot continues the one before.
        if (const std::size_t next = peek() == "\n" ? rest_.find_first_not_of(" \t", 1) : 0;
            next < rest_.size() && rest_[next] == '.') {
            advance(next);
        }
        if (take(".")) {
            skip_line_ends();
            receiver = method_call(std::move(receiver));
        } else if (take("[")) {
            receiver = method("[]", std::move(receiver));
            add_list(receiver, "]");
        } else {
            return receiver;
        }
    }
}

Node RubyParser::method_call(Node receiver) {
    std::string selector = method_name();
    const bool is_numbered = selector == "with_index" && receiver.kind == Kind::method &&
                             receiver.children.size() == 1 && is_one_of(receiver.name, {"each", "map"});
    const bool maps = is_numbered && receiver.name == "map";
    Node result = is_numbered ? method("each_with_index", std::move(receiver.children.front()))
                              : method(std::move(selector), std::move(receiver));
    add_arguments(result);
    if (maps) {
        result = method("map", std::move(result));
    }
    add_block(result);
    if (result.has_block() && result.children.back().children[0].children.size() == 1 &&
        result.children[0].name == "each_with_index" && result.children[0].kind == Kind::method) {
        if (!maps) {
            refuse("a block with one parameter after each_with_index");
        }
        add(result.children.back().children[0], declare(""));  // The index, which would otherwise join the element.
    }
    // Classes are not values here, so each that can be asked about has a method of its own.
    if (is_one_of(result.name, {"is_a?", "kind_of?"}) && result.children.size() == 2 &&
        result.children[1].kind == Kind::global) {
        return method(fmt::format("is_a?({})", result.children[1].name), std::move(result.children[0]));
    }
    return result;
}

std::string RubyParser::method_name() {
    std::string word = name();
    if ((rest_.starts_with('?') || rest_.starts_with('!')) && !rest_.substr(1).starts_with('=')) {
        word += rest_.front();
        advance(1);
    }
    return word;
}

Node RubyParser::primary() {
    const std::string_view token = peek();
    if (!token.empty() && accessors::is_digit(token.front())) {
        return number();
    }
    if (token == "\"" || token == "'") {
        return quoted();
    }
    if (token == "%") {
        return word_list();
    }
    if (token == ":") {
        return symbol();
    }
    if (take("(")) {
        Node inner = statements();
        expect(")");
        return inner;
    }
    if (take("[") || take("{")) {
        Node list = make(Kind::list);
        add_list(list, token == "[" ? "]" : "}");
        if (token == "{" && !list.children.empty() &&
            (list.children.size() > 1 || list.children[0].kind != Kind::table)) {
            refuse("a hash without keys");
        }
        return token == "[" ? list : list.children.empty() ? make(Kind::table) : list.children.front();
    }
    if (take("@")) {
        return named(Kind::global, name().insert(0, 1, '@'));
    }
    if (take("::")) {
        return constant(name());
    }
    if (token == "/" || token == "<<") {
        refuse(token == "/" ? "a regular expression" : "a here document");
    }
    std::optional<Node> construct = keyword_construct();
    return construct ? std::move(*construct) : identifier();
}

Node RubyParser::identifier() {
    if (is_keyword(peek())) {
        unexpected();
    }
    if (const std::string_view word = peek(); take("nil") || take("true") || take("false")) {
        return literal(word == "nil" ? Datum() : Datum(word == "true"));
    }
    if (std::optional<Node> local = at_name() ? find_local(peek()) : std::nullopt;
        local && !rest_.substr(peek().size()).starts_with('(')) {
        name();
        return std::move(*local);
    }
    std::string word = method_name();
    if (word == "defined?") {
        return definedness();
    }
    if (is_constant(word) && !rest_.starts_with('(')) {
        return constant(std::move(word));
    }
    Node function = call(Kind::function, std::move(word));
    add_arguments(function);
    add_block(function);
    return function;
}

Node RubyParser::constant(std::string path) {
    constexpr auto modules = std::to_array<std::string_view>({"Array", "Dir", "ENV", "File", "Kernel", "Math", "Time"});
    const auto at_constant = [this] { return at_name() && is_constant(peek()); };
    bool calls = false;
    while (!calls && take("::")) {
        calls = !at_constant();
        path += calls ? "" : "::" + name();
    }
    if (path == "ENV" && take("[")) {
        Node lookup = call(Kind::function, "ENV.[]");
        add_list(lookup, "]");
        return lookup;
    }
    if (std::ranges::count(modules, path) == 0 || (!calls && !take("."))) {
        return calls ? method_call(named(Kind::global, std::move(path))) : named(Kind::global, std::move(path));
    }
    Node function = call(Kind::function, (path == "Kernel" ? "" : path + ".") + method_name());
    add_arguments(function);
    add_block(function);
    return function;
}

Node RubyParser::definedness() {
    const Nesting nesting(*this);
    const bool has_brackets = take("(");
    const Node subject = primary();
    if (has_brackets) {
        expect(")");
    }
    if (subject.kind == Kind::global) {
        return named(Kind::defined, subject.name);
    }
    if (subject.kind != Kind::local && (subject.kind != Kind::function || !subject.children.empty())) {
        refuse("defined? of anything but a name");
    }
    return subject.kind == Kind::local ? named(Kind::text, "local-variable") : literal({});
}

/// Whether an argument follows without brackets, as in `render "_header.txt"`.
bool RubyParser::at_bare_argument() {
    if (!rest_.starts_with(' ') || peek().empty()) {
        return false;
    }
    const bool clings = rest_.size() > 1 && !accessors::is_space(rest_[1]);
    return (is_name_character(rest_.front()) && !is_keyword(peek())) || peek() == "\"" || peek() == "'" ||
           peek() == "@" || peek() == "(" || (clings && (peek() == ":" || peek() == "[" || peek() == "-"));
}

void RubyParser::add_arguments(Node& call) {
    if (rest_.starts_with('(')) {
        advance(1);
        add_list(call, ")");
    } else if (at_bare_argument()) {
        const bool outer_do = std::exchange(do_is_taken_, true);
        add_list(call, "");
        do_is_taken_ = outer_do;
    }
}

/// Expressions between commas. Those that have keys become one hash. With no `closer`, it ends with the commas.
void RubyParser::add_list(Node& parent, std::string_view closer) {
    const bool outer_do = std::exchange(do_is_taken_, do_is_taken_ && closer.empty());
    Node pairs = make(Kind::table);
    do {
        skip_line_ends();
        if (!closer.empty() && peek() == closer) {
            break;
        }
        if (take("&")) {  // As in map(&:to_i).
            const Node element = declare("");
            expect(":");
            add(parent, make(Kind::block, make(Kind::list, element), method(method_name(), element)));
            break;
        }
        std::optional<Node> label = take_label();
        Node first = label ? std::move(*label) : expression();
        if (label || take("=>")) {
            skip_line_ends();
            add(pairs, std::move(first));
            add(pairs, expression());
        } else {
            add(parent, std::move(first));
        }
    } while (take(","));
    if (!pairs.children.empty()) {
        add(parent, std::move(pairs));
    }
    if (!closer.empty()) {
        skip_line_ends();
        expect(closer);
    }
    do_is_taken_ = outer_do;
}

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
