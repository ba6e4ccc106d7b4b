#pragma once

#include <string>
#include <vector>

#include "targets/script/parser.hpp"

namespace groundgate::targets::script {

class RubyParser final : public Parser {
public:
    /// `pieces` are a template's own text, one for each mark in the source.
    RubyParser(const Source& source, const std::vector<std::string>& locals, std::vector<std::string> pieces = {})
        : Parser(source, locals), pieces_(std::move(pieces)) {}

private:
    // Statements.
    Node statements() override;
    Node function_body() override;
    void check_comment_in_tag() override;
    bool take_terminator();
    void end_construct(std::string_view keyword, int line);
    Node statement();
    Node plain_statement();
    bool at_multiple_assignment();
    Node targets();
    Node logic();
    Node negatable();
    Node condition();
    std::optional<Node> keyword_construct();
    Node conditional(bool is_inverted);
    Node case_construct();
    Node for_loop();
    void add_block(Node& call);

    // Expressions.
    Node expression() override;
    Node operand() override;
    std::span<const Infix> infixes() const override;
    Node as_target(Node node);
    Node ternary();
    Node disjunction();
    Node conjunction();
    Node prefixed();
    Node power(Node base);
    Node postfix(Node receiver);
    Node method_call(Node receiver);
    Node primary();
    Node identifier();
    Node constant(std::string path);
    Node definedness();
    std::string method_name();
    bool at_bare_argument();
    void add_arguments(Node& call);
    void add_list(Node& parent, std::string_view closer);

    // Literals.
    Node quoted();
    Node word_list();
    Node symbol();
    std::optional<Node> take_label();

    std::vector<std::string> pieces_;
    std::size_t pieces_used_ = 0;
    bool do_is_taken_ = false;  ///< The next `do` belongs to a loop or an outer call, and starts no block here.
};

}  // namespace groundgate::targets::script
