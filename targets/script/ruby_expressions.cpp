#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/parts.hpp"
#include "targets/script/ruby_parser.hpp"

namespace groundgate::targets::script {
namespace {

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

}  // namespace groundgate::targets::script
