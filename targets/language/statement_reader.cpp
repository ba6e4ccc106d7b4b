#include "targets/language/statement_reader.hpp"

#include <algorithm>
#include <utility>

#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

using accessors::trim;

constexpr std::size_t max_joined_lines = 1000;

struct Line {
    std::vector<Token> tokens;
    bool has_comment = false;
    bool has_open_quote = false;
    /// How many bytes at the end could be tokenised differently if the line were continued: all from an open quote on,
    /// or else the last token.
    std::size_t unsettled = 0;
};

/// Also takes the no-break spaces that come with text pasted from a web page.
std::size_t space_size(std::string_view text) {
    return text.starts_with("\xC2\xA0") ? 2 : !text.empty() && accessors::is_space(text.front()) ? 1 : 0;
}

std::size_t closing_quote(std::string_view text) {
    for (std::size_t index = 1; index < text.size(); index += text[index] == '\\' ? 2 : 1) {
        if (text[index] == text.front()) {
            return index;
        }
    }
    return std::string_view::npos;
}

Line tokenise(std::string_view text, const SourceLocation& where) {
    Line line;
    while (!text.empty()) {
        std::size_t size = space_size(text);
        const bool starts_quoted = text.front() == '"' || text.front() == '\'';
        line.unsettled = size > 0 || line.has_open_quote ? line.unsettled : text.size();
        if (size > 0) {
            text.remove_prefix(size);
        } else if (text.front() == '#' && (line.tokens.empty() || !text.starts_with("#{"))) {
            line.has_comment = true;
            break;
        } else if (const std::size_t end = starts_quoted ? closing_quote(text) : text.npos; end != text.npos) {
            line.tokens.push_back({.text = std::string(text.substr(1, end - 1)), .quoted = true});
            text.remove_prefix(end + 1);
        } else if (text.starts_with("“") || text.starts_with("‘") || text.starts_with("„")) {
            throw ConfigError(where, "{} is a typographic quote; write \" or '", text.substr(0, 3));
        } else {
            while (size < text.size() && space_size(text.substr(size)) == 0) {
                ++size;
            }
            line.has_open_quote = line.has_open_quote || starts_quoted;
            line.tokens.push_back({.text = std::string(text.substr(0, size))});
            text.remove_prefix(size);
        }
    }
    return line;
}

/// Whether the tokens end in a quoted string and then `\` or `+`.
bool ends_in_splice(const std::vector<Token>& tokens) {
    return tokens.size() >= 2 && !tokens.back().quoted && (tokens.back().text == "\\" || tokens.back().text == "+") &&
           tokens[tokens.size() - 2].quoted;
}

}  // namespace

std::vector<std::string> Statement::args_from(std::size_t first) const {
    std::vector<std::string> words;
    for (std::size_t index = first; index < args.size(); ++index) {
        words.push_back(arg(index));
    }
    return words;
}

StatementReader::StatementReader(RenderedText source, Warnings& warnings)
    : source_(std::move(source)), where_(source_.files.front()), warnings_(warnings) {}

std::optional<Statement> StatementReader::next() {
    std::vector<Token> tokens;
    while (tokens.empty() && position_ < source_.text.size()) {
        read_tokens(tokens);
    }
    if (tokens.empty()) {
        return std::nullopt;
    }
    while (ends_in_splice(tokens)) {
        const std::string separator = tokens.back().text == "+" ? "\n" : "";
        tokens.pop_back();
        const std::size_t opening = tokens.size();
        read_tokens(tokens);
        if (tokens.size() == opening || !tokens[opening].quoted) {
            throw ConfigError(where_, "the line before continues a string, so this one must start with a quote");
        }
        tokens[opening - 1].text += separator + tokens[opening].text;
        tokens.erase(tokens.begin() + static_cast<std::ptrdiff_t>(opening));
    }
    std::string keyword = accessors::to_upper(tokens.front().text);
    tokens.erase(tokens.begin());
    Statement statement{.where = where_, .keyword = std::move(keyword), .args = std::move(tokens)};
    if (statement.keyword == "GENERIC_READ_CONVERSION_START" || statement.keyword == "GENERIC_WRITE_CONVERSION_START") {
        read_code(statement);
    }
    return statement;
}

std::vector<Statement> StatementReader::rest() {
    std::vector<Statement> statements;
    while (auto statement = next()) {
        statements.push_back(std::move(*statement));
    }
    return statements;
}

void StatementReader::read_code(Statement& opening) {
    const std::string end_keyword = opening.keyword.substr(0, opening.keyword.rfind('_')) + "_END";
    while (const auto line = next_line()) {
        if (accessors::equal_ignoring_case(trim(line->substr(0, line->find('#'))), end_keyword)) {
            return;
        }
        opening.code.append(*line) += '\n';
        opening.code_lines.push_back(where_);
    }
    throw ConfigError(opening.where, "{} has no {}", opening.keyword, end_keyword);
}

std::optional<std::string_view> StatementReader::next_line() {
    if (position_ >= source_.text.size()) {
        return std::nullopt;
    }
    const std::string_view rest = std::string_view(source_.text).substr(position_);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    position_ += line.size() + 1;
    where_ = source_.place_of(++line_);
    return line;
}

void StatementReader::read_tokens(std::vector<Token>& tokens) {
    std::string text(trim(next_line().value_or("")));
    Line line = tokenise(text, where_);
    std::size_t settled = text.size() - line.unsettled;
    for (std::size_t joined = 1; !line.has_comment && text.ends_with('&'); ++joined) {
        if (joined == max_joined_lines) {
            throw ConfigError(where_, "& joins at most {} lines", max_joined_lines);
        }
        text.pop_back();
        const std::string_view more = trim(next_line().value_or(""));
        text += more;
        // Tokenising the whole text again for each joined line would take quadratic time. Before the last line we only
        // need to know whether a comment has begun, so only the unsettled end is tokenised.
        bool may_be_last = !text.ends_with('&');
        if (!may_be_last && more.find('#') != std::string_view::npos) {
            const Line end = tokenise(std::string_view(text).substr(settled), where_);
            settled = text.size() - end.unsettled;
            may_be_last = end.has_comment;
        }
        if (may_be_last) {
            line = tokenise(text, where_);
        }
    }
    if (line.has_open_quote) {
        warnings_.add(where_, "a quote is not closed, so it is read as part of a word");
    }
    std::ranges::move(line.tokens, std::back_inserter(tokens));
}

}  // namespace groundgate::targets
