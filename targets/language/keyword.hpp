#pragma once

#include <cstddef>
#include <limits>
#include <string_view>
#include <vector>

#include "targets/language/statement_reader.hpp"

namespace groundgate::targets {

inline constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

/// One row of a keyword table. It drives dispatch, the check on the number of arguments, and that check's message.
template <typename Context>
struct Keyword {
    std::string_view name;
    std::string_view usage;
    std::size_t min_args;
    std::size_t max_args;
    void (*apply)(const Statement&, Context&);  ///< Null if the keyword is accepted and has no effect.
};

void check_argument_count(const Statement& statement, std::string_view usage, std::size_t fewest, std::size_t most);

/// Runs the statement by its row in `table`. False if it has none.
template <typename Table, typename Context>
bool apply_keyword(const Table& table, const Statement& statement, Context& context) {
    for (const Keyword<Context>& keyword : table) {
        if (keyword.name == statement.keyword) {
            check_argument_count(statement, keyword.usage, keyword.min_args, keyword.max_args);
            if (keyword.apply != nullptr) {
                keyword.apply(statement, context);
            }
            return true;
        }
    }
    return false;
}

template <typename... Tables>
[[noreturn]] void refuse_unknown_keyword(const Statement& statement, const Tables&... tables) {
    std::vector<std::string_view> names;
    const auto add_names = [&names](const auto& table) {
        for (const auto& keyword : table) {
            names.push_back(keyword.name);
        }
    };
    (add_names(tables), ...);
    throw ConfigError(statement.where, "unknown keyword '{}'{}", statement.keyword,
                      did_you_mean(statement.keyword, names));
}

}  // namespace groundgate::targets
