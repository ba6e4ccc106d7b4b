#include "targets/language/variables.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

const std::string& value_of_tag(std::string_view code, const Variables& variables, const SourceLocation& where) {
    std::string_view name = accessors::trim(code.substr(code.starts_with('=') ? 1 : 0));
    name.remove_prefix(name.starts_with('@') ? 1 : 0);
    const bool is_name = !name.empty() && std::ranges::all_of(name, [](unsigned char character) {
        return std::isalnum(character) != 0 || character == '_';
    });
    if (!code.starts_with('=') || !is_name) {
        throw ConfigError(where, "<%{}%> needs Ruby; of ERB, only <%= variable %> is supported", code);
    }
    const auto found = variables.find(name);
    if (found == variables.end()) {
        refuse_unknown_variable(name, variables, where);
    }
    return found->second;
}

}  // namespace

void refuse_unknown_variable(std::string_view name, const Variables& variables, const SourceLocation& where) {
    std::vector<std::string_view> names;
    for (const auto& [known, value] : variables) {
        names.emplace_back(known);
    }
    throw ConfigError(where, "there is no VARIABLE '{}'{}", name, did_you_mean(name, names));
}

std::string substitute_variables(std::string_view line, const Variables& variables, const SourceLocation& where) {
    std::string result;
    for (std::size_t start = line.find("<%"); start != std::string_view::npos; start = line.find("<%")) {
        const std::size_t end = line.find("%>", start + 2);
        if (end == std::string_view::npos) {
            // A format such as "<%-5s>" is no template.
            const bool opens_tag = start + 2 == line.size() || std::string_view("= #").find(line[start + 2]) < 3;
            if (opens_tag) {
                throw ConfigError(where, "<% is not closed on its line; of ERB, only <%= variable %> is supported");
            }
            break;
        }
        result += line.substr(0, start);
        if (const std::string_view code = line.substr(start + 2, end - start - 2); !code.starts_with('#')) {
            result += value_of_tag(code, variables, where);
        }
        line.remove_prefix(end + 2);
    }
    return result.append(line);
}

}  // namespace groundgate::targets
