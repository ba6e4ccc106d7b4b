#include "targets/script/parser.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/script/methods.hpp"
#include "targets/script/parse.hpp"

namespace groundgate::targets::script {
namespace {

using accessors::is_digit;

constexpr int max_depth = 120;
constexpr std::size_t max_locals = 10'000;

constexpr auto long_operators = std::to_array<std::string_view>(
    {"**=", "<<=", ">>=", "//=", "||=", "&&=", "<=>", "===", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=",
     "&&",  "||",  "+=",  "-=",  "*=",  "/=",  "%=",  "&=",  "|=",  "^=", "..", "=>", "::", "=~", "!~", "->"});

std::size_t word_size(std::string_view text) {
    return std::ranges::find_if_not(text, is_name_character) - text.begin();
}

bool may_have_effects(const Node& node) {
    return node.kind == Node::Kind::assign ||
           (node.kind == Node::Kind::method && (node.name == "push" || node.name == "append")) ||
           std::ranges::any_of(node.children, may_have_effects);
}

}  // namespace

bool is_name_character(char character) {
    return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
           (character >= 'A' && character <= 'Z');
}

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
    if (++parser.nesting_ > max_depth) {
        parser.refuse(fmt::format("code that nests over {} deep", max_depth));
    }
}

Parser::Parser(const Source& source, const std::vector<std::string>& locals)
    : rest_(source.text), line_(source.line), language_(source.language), outer_imports_(source.imports) {
    for (const std::string& local : locals) {
        declare(local);
    }
}

Program Parser::program() {
    Program result{.parameters = locals_.size()};
    result.body = statements();
    return finish(std::move(result));
}

Program Parser::function() {
    Program result;
    skip_line_ends();
    expect("def");
    name();
    const bool has_brackets = take("(");
    open_brackets_ = has_brackets ? 1 : 0;
    while (at_name()) {
        declare(name());
        if (language_ == Language::python && take(":")) {
            advance(std::min(rest_.find_first_of(",=)"), rest_.size()));  // The type.
        }
        if (take("=")) {
            result.defaults.push_back(expression());
        } else if (!result.defaults.empty()) {
            unexpected();
        }
        ++result.parameters;
        if (!take(",")) {
            break;
        }
        skip_line_ends();
    }
    if (has_brackets) {
        expect(")");
    }
    open_brackets_ = 0;
    if (result.parameters != locals_.size()) {
        refuse("an assignment among parameters");
    }
    result.body = function_body();
    return finish(std::move(result));
}

Program Parser::finish(Program program) {
    skip_line_ends();
    if (!peek().empty()) {
        unexpected();
    }
    if (language_ == Language::python) {
        claim_locals(program.body);
    }
    program.locals = std::move(locals_);
    program.imports = std::move(imports_);
    return program;
}

/// In Python, a name that is assigned anywhere is local everywhere.
void Parser::claim_locals(Node& node) const {
    if (const auto local = node.kind == Kind::global ? find_local(node.name) : std::nullopt) {
        node = {.kind = Kind::local, .line = node.line, .slot = local->slot};
    }
    for (Node& child : node.children) {
        claim_locals(child);
    }
}

void Parser::skip_blanks() {
    while (!rest_.empty()) {
        if (rest_.front() == '#') {
            advance(
                std::ranges::find_if(rest_, [](char character) { return character == '\n' || character == tag_end; }) -
                rest_.begin());
            if (rest_.starts_with(tag_end)) {
                check_comment_in_tag();
            }
        } else if (rest_.starts_with("\\\n") || rest_.starts_with("\xC2\xA0")) {
            advance(2);
        } else if (accessors::is_space(rest_.front()) &&
                   (rest_.front() != '\n' || (open_brackets_ > 0 && language_ == Language::python))) {
            advance(1);
        } else {
            return;
        }
    }
}

std::string_view Parser::peek() {
    if (peeked_.data() == rest_.data() && !peeked_.empty()) {
        return peeked_;
    }
    skip_blanks();
    std::size_t size = word_size(rest_);
    if (size == 0) {
        const auto* found =
            std::ranges::find_if(long_operators, [this](std::string_view symbol) { return rest_.starts_with(symbol); });
        size = found != long_operators.end() ? found->size() : 1;
    }
    return peeked_ = rest_.substr(0, size);
}

bool Parser::take(std::string_view token) {
    const bool is_next = peek() == token;
    advance(is_next ? token.size() : 0);
    return is_next;
}

void Parser::expect(std::string_view token) {
    if (peek().empty()) {
        throw ScriptError(ScriptError::Cause::mistake, fmt::format("the code ends where '{}' is expected", token),
                          line_);
    }
    if (!take(token)) {
        unexpected();
    }
}

void Parser::advance(std::size_t size) {
    line_ += static_cast<int>(std::ranges::count(rest_.substr(0, size), '\n'));
    rest_.remove_prefix(size);
}

void Parser::skip_line_ends() {
    while (take("\n")) {
    }
}

bool Parser::at_name() {
    return !peek().empty() && is_name_character(rest_.front()) && !is_digit(rest_.front());
}

std::string Parser::name() {
    if (!at_name()) {
        unexpected();
    }
    std::string word(peek());
    advance(word.size());
    return word;
}

Node Parser::number() {
    const auto digit_at = [this](std::size_t index) { return index < rest_.size() && is_digit(rest_[index]); };
    const bool has_base =
        rest_.size() > 1 && rest_[0] == '0' && std::string_view("xXbBoO").find(rest_[1]) != std::string_view::npos;
    std::size_t size = word_size(rest_);
    if (!has_base && rest_.substr(size).starts_with('.') && (digit_at(size + 1) || language_ == Language::python)) {
        size += 1 + word_size(rest_.substr(size + 1));
    }
    if (!has_base && (rest_[size - 1] == 'e' || rest_[size - 1] == 'E') && digit_at(size + 1) &&
        (rest_[size] == '-' || rest_[size] == '+')) {
        size += 1 + word_size(rest_.substr(size + 1));
    }
    const std::optional<Datum> value = parse_number(rest_.substr(0, size), language_ == Language::ruby);
    if (!value) {
        refuse(fmt::format("the number {}", rest_.substr(0, size)));
    }
    advance(size);
    return literal(*value);
}

void Parser::append_escape(std::string& text) {
    constexpr std::string_view letters = "ntr\\\"'";
    constexpr std::string_view meanings = "\n\t\r\\\"'";
    const char letter = rest_.empty() ? 'x' : rest_.front();
    const auto code = letter == 'x' && rest_.size() > 2 ? accessors::from_hex(rest_.substr(1, 2)) : std::nullopt;
    if (const std::size_t index = letters.find(letter); index != std::string_view::npos) {
        text += meanings[index];
    } else if (code && code->size() == 1 && (language_ == Language::ruby || accessors::byte_at(*code, 0) < 0x80)) {
        text += *code;
        advance(2);
    } else if (letter == '#' && language_ == Language::ruby) {
        text += letter;
    } else if (letter != '\n') {
        refuse(fmt::format("the escape \\{}", letter));
    }
    advance(1);
}

void Parser::refuse(std::string_view what) const {
    throw ScriptError(ScriptError::Cause::unsupported, fmt::format("{} is not supported", what), line_);
}

void Parser::unexpected() {
    const std::string_view token = peek();
    if (token.empty() || token == "\n" || token.front() == tag_end) {
        throw ScriptError(ScriptError::Cause::mistake, "the code ends too soon", line_);
    }
    throw ScriptError(ScriptError::Cause::unsupported, fmt::format("'{}' is misplaced, or not supported", token),
                      line_);
}

Node Parser::infix_expression(int lowest) {
    Node left = operand();
    while (true) {
        const auto infix = std::ranges::find(infixes(), peek(), &Infix::symbol);
        if (infix == infixes().end() || infix->precedence < lowest) {
            return left;
        }
        advance(infix->symbol.size());
        if (language_ == Language::ruby) {
            skip_line_ends();
        }
        left = binary(infix->operation, std::move(left), infix_expression(infix->precedence + 1));
    }
}

std::optional<Operator> Parser::take_compound_assignment() {
    const std::string_view token = peek();
    if (token.size() < 2 || token.back() != '=') {
        return std::nullopt;
    }
    const auto infix = std::ranges::find(infixes(), token.substr(0, token.size() - 1), &Infix::symbol);
    if (token != "**=" && (infix == infixes().end() || infix->operation >= Operator::equal)) {
        return std::nullopt;
    }
    advance(token.size());
    return token == "**=" ? Operator::power : infix->operation;
}

void Parser::add(Node& parent, Node child) const {
    parent.depth = std::max(parent.depth, child.depth + 1);
    if (parent.depth > 2 * max_depth) {
        refuse(fmt::format("a chain of over {} operations", 2 * max_depth));
    }
    parent.children.push_back(std::move(child));
}

Node Parser::literal(Datum datum) const {
    return {.kind = Kind::literal, .line = line_, .literal = datum};
}

Node Parser::named(Kind kind, std::string name) const {
    return {.kind = kind, .line = line_, .name = std::move(name)};
}

Node Parser::binary(Operator operation, Node left, Node right) const {
    Node node = make(Kind::binary, std::move(left), std::move(right));
    node.operation = operation;
    return node;
}

Node Parser::call(Kind kind, std::string name) const {
    Node node = named(kind, std::move(name));
    node.overloads = find_overloads(language_, node.name);
    return node;
}

Node Parser::method(std::string name, Node receiver) const {
    Node node = call(Kind::method, std::move(name));
    add(node, std::move(receiver));
    return node;
}

Node Parser::copy_of_target(const Node& target) const {
    constexpr int deepest = 4;
    if (target.depth > deepest || may_have_effects(target)) {
        refuse("such a target for an assignment with an operator");
    }
    return target;
}

std::optional<Node> Parser::find_local(std::string_view name) const {
    for (std::size_t index = visible_.size(); index-- > 0;) {
        if (locals_[visible_[index]] == name) {
            return Node{.kind = Kind::local, .line = line_, .slot = visible_[index]};
        }
    }
    return std::nullopt;
}

Node Parser::declare(std::string name) {
    if (visible_.size() == max_locals) {
        refuse(fmt::format("more than {} variables", max_locals));
    }
    visible_.push_back(static_cast<int>(locals_.size()));
    locals_.push_back(std::move(name));
    return {.kind = Kind::local, .line = line_, .slot = visible_.back()};
}

}  // namespace groundgate::targets::script
