#include <fmt/format.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;

std::string worst_value_of(const Value& alarm) {
    const Value& value = alarm["worst_value"];
    const auto* real = value.get_if<double>();
    const std::string_view units = value.is_number() ? alarm["units"].text() : "";
    return fmt::format("{}{}{}", real != nullptr ? fmt::format("{:.7g}", *real) : plain_text(value),
                       units.empty() ? "" : " ", units);
}

Row alarm_row(const Value& alarm) {
    std::string seen = alarm["acknowledged_by"].is_null() ? "NO" : plain_text(alarm["acknowledged_by"]);
    seen += alarm["note"].text().empty() ? "" : ": " + plain_text(alarm["note"]);
    seen += alarm["shelved_by"].is_null() ? "" : "; shelved until " + time_cell(alarm["shelved_until"]);
    return {
        time_cell(alarm["first_time"]),
        fmt::format("{} {} {}", alarm["target_name"].text(), alarm["packet_name"].text(), alarm["item_name"].text()),
        plain_text(alarm["worst_state"]),
        plain_text(alarm["present_state"]) + (alarm["is_stale"].is_true() ? " (stale)" : ""),
        seen,
        worst_value_of(alarm)};
}

void list_alarms(const AlarmsOptions& options) {
    const accessors::Array all = Gateways(options.redis).ask_for_lists("alarms");
    std::vector<Row> rows{{"FIRST (UTC)", "ITEM", "WORST", "NOW", "ACKNOWLEDGED", "WORST VALUE"}};
    std::ranges::transform(all, std::back_inserter(rows), alarm_row);
    print(options.json ? accessors::to_json(all) + "\n" : all.empty() ? "No alarm is open.\n" : format_table(rows));
}

}  // namespace

int alarms(const AlarmsOptions& options) {
    std::vector<std::string> names = accessors::split_words(accessors::join(options.words, " "));
    if (options.action == "list" && names.empty() && !options.all) {
        list_alarms(options);
        return 0;
    }
    if (options.action == "list" || names.size() != (options.all ? 0 : 3)) {
        throw UsageError("write alarms alone, or else with ack, shelve or unshelve, and TARGET PACKET ITEM or --all");
    }
    names.resize(3);
    const Value question =
        accessors::Object{{"ask", "alarms"},         {"action", options.action},   {"target_name", names[0]},
                          {"packet_name", names[1]}, {"item_name", names[2]},      {"all", options.all},
                          {"note", options.note},    {"seconds", options.seconds}, {"user", user_name()}};
    std::int64_t changed = 0;
    std::int64_t still_open = 0;
    std::string error;
    for (const Value& answer : Gateways(options.redis).ask(question, std::chrono::seconds(10))) {
        changed += answer["changed"].integer();
        still_open += answer["still_open"].integer();
        error = error.empty() ? answer["error"].text() : error;
    }
    if (changed == 0 && !error.empty()) {
        throw std::runtime_error(error);
    }
    if (options.json) {
        print(accessors::to_json(accessors::Object{{"changed", changed}, {"still_open", still_open}}) + "\n");
    } else {
        const bool is_ack = options.action == "ack";
        print(fmt::format(
            "{}: {}{}\n", is_ack ? "acknowledged" : options.action + "d", changed,
            is_ack && still_open > 0 ? fmt::format(", of which {} not yet back to normal", still_open) : ""));
    }
    return 0;
}

}  // namespace groundgate::tools
