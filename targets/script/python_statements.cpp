#include <algorithm>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parts.hpp"
#include "targets/script/python_parser.hpp"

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

/// Lines at the top need not line up, since those of a definition file seldom do.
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

}  // namespace groundgate::targets::script
