#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/space_link_status.hpp"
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

int direct_cop1(Gateways& gateways, Value question, const LinkOptions& options) {
    question.member("directive") = options.directive;
    question.member("value") = options.value;
    const Value cop1 = gateways.ask_owner_in_time(std::move(question), 10s)["cop1"];
    print(options.json ? to_json(cop1) + "\n" : format_table(describe_cop1(cop1)));
    return 0;
}

}  // namespace

int link(const LinkOptions& options) {
    if (options.action != "cop1" && (!options.directive.empty() || options.json)) {
        throw UsageError("a directive and --json are only for cop1");
    }
    Gateways gateways(options.redis);
    const Value question =
        accessors::Object{{"ask", "link"}, {"action", options.action}, {"name", options.name}, {"user", user_name()}};
    if (options.action == "watch") {
        watch(gateways, question);
    }
    if (options.action == "cop1") {
        return direct_cop1(gateways, question, options);
    }
    const Value answer = gateways.ask_owner(question, 10s);
    print(fmt::format("{}: {}, commands {}\n", accessors::printable(answer["name"].text()), answer["state"].text(),
                      answer["inhibited"].is_true() ? "inhibited" : "allowed"));
    return 0;
}

}  // namespace groundgate::tools
