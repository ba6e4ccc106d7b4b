#include "targets/language/variables.hpp"

namespace groundgate::targets {

std::string unknown_variable(std::string_view name, const Variables& variables) {
    std::vector<std::string_view> names;
    for (const auto& [known, value] : variables) {
        names.emplace_back(known);
    }
    return fmt::format("there is no VARIABLE '{}'{}", name, did_you_mean(name, names));
}

}  // namespace groundgate::targets
