#include "targets/script/python_parser.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/script/methods.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {

int PythonParser::next_indentation() {
    while (!rest_.empty()) {
        const std::string_view line = rest_.substr(0, rest_.find('\n'));
        if (const std::string_view code = accessors::trim(line); !code.empty() && !code.starts_with('#')) {
            return indentation_of(line);
        }
        advance(std::min(line.size() + 1, rest_.size()));
    }
    return -1;
}

bool PythonParser::take_at(int indentation, std::string_view keyword) {
    if (next_indentation() != indentation) {
        return false;
    }
    const std::string_view line = rest_;
    if (!take(keyword)) {
        rest_ = line;
    }
    return rest_.size() != line.size();
}

/// Top-level lines need not have the same indentation, since the code in a definition file seldom does.
Node PythonParser::statements() {
    Node sequence = make(Kind::sequence);
    for (int indentation = next_indentation(); indentation >= 0; indentation = next_indentation()) {
        add(sequence, statement(indentation));
    }
    return sequence;
}

Node PythonParser::function_body() {
    if (take("->")) {
        advance(std::min(rest_.find(':'), rest_.size()));
    }
    Node body = make(Kind::sequence, suite(-1));
    add(body, literal({}));
    return body;
}

Node PythonParser::suite(int outer_indentation) {
    const Nesting nesting(*this);
    expect(":");
    if (!take("\n")) {
        return simple_statements();
    }
    const int indentation = next_indentation();
    Node sequence = make(Kind::sequence);
    while (indentation > outer_indentation && next_indentation() == indentation) {
        add(sequence, statement(indentation));
    }
    if (sequence.children.empty() || next_indentation() > outer_indentation) {
        throw ScriptError(ScriptError::Cause::mistake, "the indentation does not match", line_);
    }
    return sequence;
}

Node PythonParser::statement(int indentation) {
    if (take("if")) {
        return conditional(indentation);
    }
    if (take("while")) {
        Node loop = make(Kind::loop, expression());
        add(loop, suite(indentation));
        return loop;
    }
    if (take("for")) {
        Node block = make(Kind::block, make(Kind::list));
        do {
            add(block.children.front(), as_target(named(Kind::global, name())));
        } while (take(","));
        expect("in");
        Node each = method("for", tuple());
        add(block, suite(indentation));
        add(each, std::move(block));
        return each;
    }
    return !find_local("match") && take("match") ? match(indentation) : simple_statements();
}

Node PythonParser::conditional(int indentation) {
    Node choice = make(Kind::choice);
    do {
        add(choice, expression());
        add(choice, suite(indentation));
    } while (take_at(indentation, "elif"));
    if (take_at(indentation, "else")) {
        add(choice, suite(indentation));
    }
    return choice;
}

/// Only literals and `_` are patterns here.
Node PythonParser::match(int indentation) {
    const Node subject = declare("");
    Node result = make(Kind::sequence, make(Kind::assign, subject, expression()));
    expect(":");
    expect("\n");
    Node choice = make(Kind::choice);
    for (const int inner = next_indentation(); inner > indentation && take_at(inner, "case");) {
        Node test = literal(take("_"));
        while (peek() != ":") {
            take("|");
            if (at_name() || peek() == "(" || peek() == "[" || peek() == "{") {
                refuse("this pattern");
            }
            test = make(Kind::either, std::move(test), binary(Operator::equal, subject, operand()));
        }
        add(choice, std::move(test));
        add(choice, suite(inner));
    }
    add(result, std::move(choice));
    return result;
}

Node PythonParser::simple_statements() {
    Node sequence = make(Kind::sequence);
    do {
        add(sequence, simple_statement());
    } while (take(";") && !peek().empty() && peek() != "\n");
    if (!peek().empty()) {
        expect("\n");
    }
    return sequence.children.size() == 1 ? std::move(sequence.children.front()) : std::move(sequence);
}

Node PythonParser::simple_statement() {
    if (take("pass")) {
        return literal({});
    }
    if (const std::string_view word = peek(); take("import") || take("from")) {
        read_import(word == "from");
        return literal({});
    }
    if (const std::string_view word = peek(); take("break") || take("continue")) {
        return make(word == "break" ? Kind::leave_loop : Kind::next_round);
    }
    if (take("return")) {
        return make(Kind::leave_function, peek().empty() || peek() == "\n" ? literal({}) : tuple());
    }
    if (take("raise")) {
        Node raise = call(Kind::function, "raise");
        add(raise, named(Kind::text, name()));
        if (take("(")) {
            add_arguments(raise);
        }
        return raise;
    }
    Node left = tuple();
    if (take(":")) {
        advance(std::min(rest_.find_first_of("=\n"), rest_.size()));  // The type.
    }
    if (const std::optional<Operator> operation = take_compound_assignment()) {
        Node value = binary(*operation, copy_of_target(left), tuple());
        value.literal = true;
        return make(Kind::assign, as_target(std::move(left)), std::move(value));
    }
    if (!take("=")) {
        return left;
    }
    Node value = tuple();
    return make(Kind::assign, as_target(std::move(left)), std::move(value));
}

std::string PythonParser::dotted_name() {
    std::string path;
    while (peek().starts_with('.') || (at_name() && peek() != "import" && (path.empty() || path.ends_with('.')))) {
        path += peek();
        advance(peek().size());
    }
    return path;
}

/// Any module may be imported. It is the use of something that is not built in here that is refused.
void PythonParser::read_import(bool has_from) {
    const std::string module = has_from ? dotted_name() + '.' : "";
    if (has_from) {
        expect("import");
    }
    if (take("*")) {
        if (module == "math.") {
            imports_["*"] = module;
        } else if (!module.starts_with("openc3.")) {
            refuse("importing names that are not listed");
        }
        return;
    }
    open_brackets_ = take("(") ? 1 : 0;
    do {
        const std::string path = dotted_name();
        if (const std::string word = take("as") ? name() : path; find_local(word)) {
            refuse("importing over a variable");
        } else {
            imports_[word] = module + path;
        }
    } while (take(",") && peek() != ")");
    if (open_brackets_ > 0) {
        expect(")");
    }
    open_brackets_ = 0;
}

Node PythonParser::as_target(Node node) {
    if (node.kind == Kind::list) {
        for (Node& part : node.children) {
            part = as_target(std::move(part));
        }
    } else if (node.kind == Kind::global && std::ranges::all_of(node.name, is_name_character)) {
        std::optional<Node> local = find_local(node.name);
        return local ? std::move(*local) : declare(node.name);
    } else if (node.kind != Kind::local && !node.name.starts_with('@') && node.name != "[]") {
        refuse("assigning to this");
    }
    return node;
}

std::span<const Parser::Infix> PythonParser::infixes() const {
    using enum Operator;
    static constexpr auto table = std::to_array<Infix>({{"|", 0, bit_or},
                                                        {"^", 1, bit_xor},
                                                        {"&", 2, bit_and},
                                                        {"<<", 3, shift_left},
                                                        {">>", 3, shift_right},
                                                        {"+", 4, add},
                                                        {"-", 4, subtract},
                                                        {"*", 5, multiply},
                                                        {"/", 5, divide},
                                                        {"//", 5, floor_divide},
                                                        {"%", 5, modulo}});
    return table;
}

Node PythonParser::tuple() {
    Node first = expression();
    if (peek() != ",") {
        return first;
    }
    Node list = make(Kind::list, std::move(first));
    list.literal = true;
    while (take(",") && peek() != ")") {
        add(list, expression());
    }
    return list;
}

Node PythonParser::expression() {
    const Nesting nesting(*this);
    Node result = disjunction();
    if (!take("if")) {
        return result;
    }
    Node choice = make(Kind::choice, disjunction(), std::move(result));
    expect("else");
    add(choice, expression());
    return choice;
}

Node PythonParser::disjunction() {
    Node left = conjunction();
    while (take("or")) {
        left = make(Kind::either, std::move(left), conjunction());
    }
    return left;
}

Node PythonParser::conjunction() {
    Node left = comparison();
    while (take("and")) {
        left = make(Kind::both, std::move(left), comparison());
    }
    return left;
}

/// `a < b < c` is `a < b and b < c`.
Node PythonParser::comparison() {
    using enum Operator;
    constexpr auto comparisons = std::to_array<Infix>({{"==", 0, equal},
                                                       {"!=", 0, not_equal},
                                                       {"<", 0, less},
                                                       {"<=", 0, less_or_equal},
                                                       {">", 0, greater},
                                                       {">=", 0, greater_or_equal},
                                                       {"in", 0, is_in},
                                                       {"not", 0, is_in},
                                                       {"is", 0, equal}});
    if (take("not")) {
        const Nesting nesting(*this);
        return make(Kind::negation, comparison());
    }
    Node left = infix_expression();
    std::optional<Node> chain;
    while (true) {
        const auto* infix = std::ranges::find(comparisons, peek(), &Infix::symbol);
        if (infix == comparisons.end()) {
            return chain ? std::move(*chain) : std::move(left);
        }
        advance(infix->symbol.size());
        const bool is_negated = infix->symbol == "not" || (infix->symbol == "is" && take("not"));
        if (infix->symbol == "not") {
            expect("in");
        } else if (infix->symbol == "is" && peek() != "None") {
            refuse("'is' with anything but None");
        }
        Node kept = declare("");
        Node test = binary(infix->operation, std::move(left), make(Kind::assign, kept, infix_expression()));
        test = is_negated ? make(Kind::negation, std::move(test)) : std::move(test);
        chain = chain ? make(Kind::both, std::move(*chain), std::move(test)) : std::move(test);
        left = std::move(kept);
    }
}

Node PythonParser::operand() {
    const Nesting nesting(*this);
    if (const std::string_view sign = peek(); take("-") || take("+") || take("~")) {
        return method(sign == "~" ? "~" : std::string(sign) + "@", operand());
    }
    Node base = postfix(primary());
    return take("**") ? binary(Operator::power, std::move(base), operand()) : std::move(base);
}

Node PythonParser::postfix(Node receiver) {
    while (true) {
        if (take(".")) {
            receiver = attribute(std::move(receiver));
        } else if (take("[")) {
            ++open_brackets_;
            receiver = subscript(std::move(receiver));
            expect("]");
            --open_brackets_;
        } else if (receiver.kind == Kind::global && take("(")) {
            receiver = call(Kind::function, receiver.name);
            add_arguments(receiver);
        } else {
            return receiver;
        }
    }
}

/// An index, or a slice, whose missing parts are None.
Node PythonParser::subscript(Node receiver) {
    const auto part = [this] { return peek() == ":" || peek() == "]" ? literal({}) : expression(); };
    Node first = peek() == "]" ? expression() : part();
    Node result = method(peek() == ":" ? "[:]" : "[]", std::move(receiver));
    add(result, std::move(first));
    for (int count = 0; count < 2 && result.name == "[:]"; ++count) {
        add(result, take(":") ? part() : literal({}));
    }
    return result;
}

Node PythonParser::attribute(Node receiver) {
    std::string word = name();
    if (receiver.kind == Kind::local && locals_[receiver.slot] == "self") {
        return named(Kind::global, "@" + word);
    }
    if (receiver.kind == Kind::text && word == "format" && take("(")) {
        return format_call(receiver.name);
    }
    const bool is_module = is_one_of(receiver.name, {"math", "struct", "datetime", "datetime.datetime"});
    if (receiver.kind == Kind::global && (is_module || peek() != "(")) {
        return named(Kind::global, receiver.name + "." + word);
    }
    const bool is_call = take("(");
    Node result = method(is_call ? std::move(word) : "." + word, std::move(receiver));
    if (is_call) {
        add_arguments(result);
    }
    return result;
}

/// After the opening bracket.
void PythonParser::add_arguments(Node& call) {
    ++open_brackets_;
    while (peek() != ")") {
        // These two keyword arguments are usually written in their positional place, so the keyword is simply dropped.
        if ((peek() == "tz" || peek() == "value_type") &&
            accessors::trim(rest_.substr(peek().size())).starts_with('=')) {
            name();
            expect("=");
        }
        add(call, expression());
        if (!take(",")) {
            break;
        }
    }
    expect(")");
    --open_brackets_;
}

Node PythonParser::primary() {
    const std::string_view token = peek();
    if (!token.empty() &&
        (accessors::is_digit(token.front()) || (token == "." && rest_.size() > 1 && accessors::is_digit(rest_[1])))) {
        return number();
    }
    if (token == "\"" || token == "'") {
        return quoted(false);
    }
    if (rest_.starts_with("f\"") || rest_.starts_with("f'")) {
        advance(1);
        return quoted(true);
    }
    if (take("(") || take("[") || take("{")) {
        return bracketed(token);
    }
    if (take("None") || take("True") || take("False")) {
        return literal(token == "None" ? Datum() : Datum(token == "True"));
    }
    std::string word = name();
    std::optional<Node> local = find_local(word);
    return local ? std::move(*local) : named(Kind::global, meaning_of(word));
}

std::string PythonParser::meaning_of(const std::string& word) const {
    bool has_all_of_math = false;
    for (const Imports* imports : {&imports_, outer_imports_}) {
        if (imports != nullptr && imports->contains(word)) {
            return imports->at(word);
        }
        has_all_of_math = has_all_of_math || (imports != nullptr && imports->contains("*"));
    }
    const std::string in_math = "math." + word;
    return has_all_of_math && (find_overloads(language_, in_math) != nullptr || find_global({}, "", in_math) != nullptr)
               ? in_math
               : word;
}

Node PythonParser::bracketed(std::string_view opener) {
    const std::string_view closer = opener == "(" ? ")" : opener == "[" ? "]" : "}";
    ++open_brackets_;
    const bool is_empty_tuple = opener == "(" && peek() == ")";
    Node result = opener == "(" && !is_empty_tuple ? tuple() : make(opener == "{" ? Kind::table : Kind::list);
    if (is_empty_tuple) {
        result.literal = true;
    }
    while (opener != "(" && peek() != closer) {
        add(result, expression());
        if (opener == "{") {
            expect(":");
            add(result, expression());
        }
        if (!take(",")) {
            break;
        }
    }
    expect(closer);
    --open_brackets_;
    return result;
}

Node PythonParser::quoted(bool is_formatted) {
    const std::string quote(rest_.starts_with(std::string(3, rest_.front())) ? 3 : 1, rest_.front());
    Node joined = make(Kind::joined);
    std::string text;
    for (advance(quote.size()); !rest_.starts_with(quote);) {
        if (rest_.empty() || (quote.size() == 1 && rest_.front() == '\n')) {
            throw ScriptError(ScriptError::Cause::mistake, "the quote is not closed", joined.line);
        }
        const bool is_doubled_brace = is_formatted && (rest_.starts_with("{{") || rest_.starts_with("}}"));
        const char character = rest_.front();
        advance(is_doubled_brace ? 2 : 1);
        if (character == '\\') {
            append_escape(text);
        } else if (character == '{' && is_formatted && !is_doubled_brace) {
            add(joined, named(Kind::text, std::exchange(text, {})));
            add(joined, replacement_field());
        } else {
            text += character;
        }
    }
    advance(quote.size());
    add(joined, named(Kind::text, std::move(text)));
    return joined.children.size() == 1 ? std::move(joined.children.front()) : std::move(joined);
}

Node PythonParser::replacement_field() {
    Node field = expression();
    if (take(":")) {
        const std::string_view specification = rest_.substr(0, rest_.find('}'));
        field = with_specification(std::move(field), specification);
        advance(specification.size());
    }
    expect("}");
    return field;
}

/// Only those that printf reads in the same way.
Node PythonParser::with_specification(Node field, std::string_view specification) const {
    if (specification.empty() || specification.find_first_not_of("0123456789.+#") != specification.size() - 1 ||
        std::string_view("dxXfeEg").find(specification.back()) == std::string_view::npos) {
        refuse("this format specification");
    }
    return binary(Operator::modulo, named(Kind::text, fmt::format("%{}", specification)), std::move(field));
}

/// After the opening bracket of `"{} {:.2f}".format(`.
Node PythonParser::format_call(std::string_view format) {
    Node arguments = make(Kind::list);
    add_arguments(arguments);
    const Node kept = declare("");
    Node joined = make(Kind::joined);
    Integer next = 0;
    for (std::size_t start = format.find_first_of("{}"); start != std::string_view::npos;
         start = format.find_first_of("{}")) {
        const bool is_doubled = format.substr(start + 1).starts_with(format[start]);
        add(joined, named(Kind::text, std::string(format.substr(0, start + (is_doubled ? 1 : 0)))));
        const std::size_t end = is_doubled ? start + 1 : format.find('}', start);
        if (!is_doubled) {
            const std::string_view field = format.substr(start + 1, end - start - 1);
            const std::string_view label = field.substr(0, field.find(':'));
            const std::optional<Integer> position = label.empty() ? next++ : accessors::parse_integer(label);
            if (end == std::string_view::npos || end == start || !position || *position < 0) {
                refuse("this field of a format");
            }
            Node value = method("[]", kept);
            add(value, literal(*position));
            add(joined, label == field ? std::move(value)
                                       : with_specification(std::move(value), field.substr(label.size() + 1)));
        }
        format.remove_prefix(end + 1);
    }
    add(joined, named(Kind::text, std::string(format)));
    return make(Kind::sequence, make(Kind::assign, kept, std::move(arguments)), std::move(joined));
}

}  // namespace groundgate::targets::script
