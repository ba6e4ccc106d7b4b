#pragma once

#include <string>
#include <vector>

#include "targets/script/parser.hpp"

namespace groundgate::targets::script {

class PythonParser final : public Parser {
public:
    PythonParser(const Source& source, const std::vector<std::string>& locals) : Parser(source, locals) {}

private:
    // Statements.
    Node statements() override;
    Node function_body() override;
    /// Moves to the start of the next line that has code, and returns its indentation, or -1 at the end.
    int next_indentation();
    bool take_at(int indentation, std::string_view keyword);
    Node suite(int outer_indentation);
    Node statement(int indentation);
    Node conditional(int indentation);
    Node match(int indentation);
    Node simple_statements();
    Node simple_statement();
    void read_import(bool has_from);
    std::string dotted_name();
    Node as_target(Node node);

    // Expressions.
    Node expression() override;
    Node operand() override;
    std::span<const Infix> infixes() const override;
    Node tuple();
    Node disjunction();
    Node conjunction();
    Node comparison();
    Node postfix(Node receiver);
    Node subscript(Node receiver);
    Node attribute(Node receiver);
    Node primary();
    Node bracketed(std::string_view opener);
    Node quoted(bool is_formatted);
    Node replacement_field();
    Node with_specification(Node field, std::string_view specification) const;
    Node format_call(std::string_view format);
    std::string meaning_of(const std::string& word) const;
    void add_arguments(Node& call);
};

}  // namespace groundgate::targets::script
