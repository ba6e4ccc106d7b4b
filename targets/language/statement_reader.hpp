#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/language/rendered_text.hpp"
#include "targets/model/diagnostics.hpp"

namespace groundgate::targets {

struct Token {
    std::string text;  ///< Without its outer quotes.
    bool quoted = false;
};

/// A keyword and its arguments, on one line or continued over several.
struct Statement {
    SourceLocation where;  ///< Its last line.
    std::string keyword;   ///< In upper case.
    std::vector<Token> args;
    std::string code;  ///< For the START of a GENERIC conversion: the lines up to its END, as they are.
    std::vector<SourceLocation> code_lines;

    const std::string& arg(std::size_t index) const { return args[index].text; }
    std::string arg_or_empty(std::size_t index) const { return index < args.size() ? arg(index) : ""; }
    std::vector<std::string> args_from(std::size_t first) const;
};

/// Cuts a file into statements. Throws ConfigError.
class StatementReader {
public:
    StatementReader(RenderedText source, Warnings& warnings);

    std::optional<Statement> next();
    std::vector<Statement> rest();

private:
    std::optional<std::string_view> next_line();
    void read_code(Statement& opening);
    /// Adds the tokens of a line, and of any lines that `&` joins to it.
    void read_tokens(std::vector<Token>& tokens);

    RenderedText source_;
    int line_ = 0;
    std::size_t position_ = 0;
    SourceLocation where_;

    Warnings& warnings_;
};

}  // namespace groundgate::targets
