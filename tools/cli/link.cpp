#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;
using namespace std::chrono_literals;

[[noreturn]] void watch(Gateways& gateways, Value question) {
    Value answer = gateways.ask_owner(question, 10s);
    complain(fmt::format("Watching {}. Ctrl-C stops.", question["name"].text()));
    while (true) {
        std::this_thread::sleep_for(100ms);
        question.member("next") = answer["next"];
        answer = gateways.ask_owner(question, 10s);
        if (answer["missed"].integer() > 0) {
            complain(fmt::format("({} reads and writes came too fast to show)", answer["missed"].integer()));
        }
        for (const Value& piece : answer["pieces"].elements()) {
            print(fmt::format("{} {:5} {}\n", piece["time"].text(), piece["direction"].text(), piece["hex"].text()));
        }
        flush_output();
    }
}

}  // namespace

int link(const LinkOptions& options) {
    Gateways gateways(options.redis);
    const Value question =
        accessors::Object{{"ask", "link"}, {"action", options.action}, {"name", options.name}, {"user", user_name()}};
    if (options.action == "watch") {
        watch(gateways, question);
    }
    const Value answer = gateways.ask_owner(question, 10s);
    print(fmt::format("{}: {}, commands {}\n", accessors::printable(answer["name"].text()), answer["state"].text(),
                      answer["inhibited"].is_true() ? "inhibited" : "allowed"));
    return 0;
}

}  // namespace groundgate::tools
