#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "targets/script/syntax.hpp"

namespace groundgate::targets::script {

/// What the two languages' parsers share: tokens, local variables, and operators by precedence. There is no separate
/// pass for tokens, since in Ruby they depend on what came before. Everything throws ScriptError.
class Parser {
public:
    Parser(const Source& source, const std::vector<std::string>& locals);
    Parser(const Parser&) = delete;
    Parser& operator=(const Parser&) = delete;
    virtual ~Parser() = default;

    /// All the source, as statements.
    Program program();
    /// All the source, as one `def`.
    Program function();

protected:
    using Kind = Node::Kind;

    struct Infix {
        std::string_view symbol;
        int precedence;
        Operator operation;
    };

    /// Counts one level of recursion for as long as it lives.
    class Nesting {
    public:
        explicit Nesting(Parser& parser);
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --parser_.nesting_; }

    private:
        Parser& parser_;
    };

    virtual Node statements() = 0;
    virtual Node function_body() = 0;
    virtual Node expression() = 0;
    virtual Node operand() = 0;
    /// Called when a `#` comment runs up to the end of an ERB tag.
    virtual void check_comment_in_tag() {}
    virtual std::span<const Infix> infixes() const = 0;

    /// The next word or operator, or else the next byte. Empty at the end.
    std::string_view peek();
    bool take(std::string_view token);
    void expect(std::string_view token);
    void advance(std::size_t size);
    void skip_line_ends();
    bool at_name();
    std::string name();
    Node number();
    /// After the backslash.
    void append_escape(std::string& text);
    [[noreturn]] void refuse(std::string_view what) const;
    [[noreturn]] void unexpected();

    Node infix_expression(int lowest = 0);
    /// The operator of `+=` and its like, if one is next.
    std::optional<Operator> take_compound_assignment();

    template <typename... Children>
    Node make(Kind kind, Children&&... children) const {
        Node node{.kind = kind, .line = line_};
        (add(node, std::forward<Children>(children)), ...);
        return node;
    }
    void add(Node& parent, Node child) const;
    Node literal(Datum datum) const;
    Node named(Kind kind, std::string name) const;
    Node binary(Operator operation, Node left, Node right) const;
    Node call(Kind kind, std::string name) const;
    Node method(std::string name, Node receiver) const;
    /// For `target += value`, which needs it twice.
    Node copy_of_target(const Node& target) const;

    std::optional<Node> find_local(std::string_view name) const;
    Node declare(std::string name);

    std::string_view rest_;
    int line_;
    Language language_;
    int open_brackets_ = 0;  ///< Inside Python's brackets, a line end is white space.
    const Imports* outer_imports_;
    Imports imports_;
    std::vector<std::string> locals_;
    std::vector<int> visible_;  ///< The slots that are in scope, innermost last.

private:
    void skip_blanks();
    void claim_locals(Node& node) const;
    Program finish(Program program);

    int nesting_ = 0;
    std::string_view peeked_;
};

bool is_name_character(char character);

}  // namespace groundgate::targets::script
