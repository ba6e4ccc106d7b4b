#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

using accessors::Value;

int reload(const RedisOptions& options) {
    int exit_status = 0;
    for (const Value& answer : Gateways(options).ask(accessors::Object{{"ask", "reload"}}, std::chrono::minutes(2))) {
        if (!answer["error"].is_null()) {
            complain(answer["error"].text());
            complain("The reload was refused, and the running definitions stay.");
            exit_status = 1;
            continue;
        }
        for (const Value& warning : answer["warnings"].elements()) {
            complain(fmt::format("warning: {}", warning.text()));
        }
        print("reloaded\n");
        for (const char* change : {"added", "changed", "removed"}) {
            for (const Value& name : answer[change].elements()) {
                print(fmt::format("{}: {}\n", change, accessors::printable(name.text())));
            }
        }
    }
    return exit_status;
}

}  // namespace groundgate::tools
