#include "targets/language/keyword.hpp"

namespace groundgate::targets {

void check_argument_count(const Statement& statement, std::string_view usage, std::size_t fewest, std::size_t most) {
    const std::size_t count = statement.args.size();
    if (count < fewest || count > most) {
        const bool may_lack_quotes = count > most && most > 0;
        throw ConfigError(statement.where, "too {} arguments; write {}{}{}{}", count < fewest ? "few" : "many",
                          statement.keyword, usage.empty() ? "" : " ", usage,
                          may_lack_quotes ? ", with quotes around text that has spaces" : "");
    }
}

}  // namespace groundgate::targets
