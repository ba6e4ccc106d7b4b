#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/language/variables.hpp"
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

    const std::string& arg(std::size_t index) const { return args[index].text; }
    std::string arg_or_empty(std::size_t index) const { return index < args.size() ? arg(index) : ""; }
    std::vector<std::string> args_from(std::size_t first) const;
};

/// Cuts a file into statements. Throws ConfigError.
class StatementReader {
public:
    /// With null `variables`, templates are left as they are.
    StatementReader(const std::filesystem::path& path, const Variables* variables, Warnings& warnings);

    std::optional<Statement> next();
    /// The lines up to the one that holds only `end_keyword`, as they are.
    std::string take_block(const Statement& opening, std::string_view end_keyword);

private:
    std::optional<std::string_view> next_line();
    std::string next_rendered_line();
    /// Adds the tokens of a line, and of any lines that `&` joins to it.
    void read_tokens(std::vector<Token>& tokens);

    std::string text_;
    std::size_t position_ = 0;
    SourceLocation where_;
    const Variables* variables_;
    Warnings& warnings_;
};

}  // namespace groundgate::targets
