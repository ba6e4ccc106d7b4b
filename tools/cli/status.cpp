#include <fmt/core.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/queue.hpp"
#include "tools/cli/space_link_status.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;

double number(const Value& value) {
    return value.to_double().value_or(0);
}

std::string names_in(const Value& list) {
    std::vector<std::string> names;
    for (const Value& name : list.elements()) {
        names.push_back(plain_text(name));
    }
    return accessors::join(names, ", ");
}

/// A link that is CONNECTED may have nobody at its other end.
std::string_view activity_remark(const Value& link) {
    const std::string_view activity = link["activity"].text();
    const bool is_router = !link["not_commands"].is_null();
    return activity == "listening" ? ", ONLY LISTENING" : activity == "silent" && !is_router ? ", SILENT" : "";
}

std::string link_table(const Value& links) {
    std::vector<Row> rows{{"LINK", "STATE", "PACKETS/S", "KB/S", "PACKETS", "COMMANDS", "ADDRESS"}};
    for (const Value& link : links.elements()) {
        rows.push_back({plain_text(link["name"]),
                        plain_text(link["state"]) + (link["inhibited"].is_true() ? ", INHIBITED" : "") +
                            (link["stored"].is_true() ? ", STORED" : "") + std::string(activity_remark(link)),
                        fmt::format("{:.1f}", number(link["packets_per_s"])),
                        fmt::format("{:.1f}", number(link["bytes_per_s"]) / 1000), plain_text(link["packets_in"]),
                        plain_text(link["commands_out"]), plain_text(link["address"])});
    }
    return format_table(rows);
}

/// Empty if there are none.
std::string space_link_table(const Value& links) {
    std::vector<Row> rows;
    for (const Value& link : links.elements()) {
        for (const auto& [key, describe] : {std::pair("frames", &describe_frames), std::pair("cop1", &describe_cop1)}) {
            for (const Row& row : link[key].is_null() ? std::vector<Row>() : describe(link[key])) {
                rows.push_back({plain_text(link["name"]), row[0], row[1]});
            }
        }
    }
    return rows.empty() ? "" : "\n" + format_table(rows);
}

/// Collects a row for each thing that has gone wrong.
class Troubles {
public:
    void add_link(const Value& link) {
        source_ = link["name"].text();
        if (!link["problem"].text().empty()) {
            add(plain_text(link["problem"]));
        }
        if (link["paused"].is_true()) {
            add("not reading until Redis catches up");
        }
        for (const auto& [reason, drops] : link["discarded"].members()) {
            count(drops["bytes"], fmt::format("bytes discarded, in {} places: {}, bytes {}", drops["times"].integer(),
                                              reason, drops["meaning"].text()));
        }
        for (const Value& apid : link["sequences"].elements()) {
            count(apid["missing"], fmt::format("packets missing from APID {}, in {} gaps", apid["apid"].integer(),
                                               apid["gaps"].integer()));
            count(apid["backsteps"],
                  fmt::format("repeats, restarts or gaps of unknown size in APID {}", apid["apid"].integer()));
        }
        count(link["wrong_length"], "packets of the wrong length");
        count(link["not_json"], "JSON packets that could not be parsed");
        count(link["malformed"], "other documents that could not be parsed");
        count(link["bad_crc"], "packets delivered with a bad CRC");
        count(link["overruns"], "datagrams lost to overruns");
        count(link["retained"], "retained messages, not taken as live");
        count(link["slow_clients"], "clients dropped as too slow");
        count(link["not_forwarded"], "packets not forwarded");
        count(link["not_commands"], "frames refused as no command");
        count(link["unanswered"], "commands written, with no reply");
        count(link["late_replies"], "late replies set aside");
        count(link["target_disabled"], "packets dropped for a DISABLED target");
        count(link["no_memory"], "packets lost for lack of memory");
        count(link["unknown"], "unknown packets");
        for (const Value& sample : link["unknown_samples"].elements()) {
            add(fmt::format("  {} bytes, starting {}: {}", sample["size"].integer(), sample["hex"].text(),
                            sample["reason"].text()));
        }
    }

    void add_redis(const Value& redis) {
        source_ = "Redis";
        if (!redis["problem"].text().empty()) {
            add(fmt::format("ALARM: {}", redis["problem"].text()));
        }
        for (const Value& node : redis["nodes"].elements()) {
            if (!node["connected"].is_true() && redis["nodes"].elements().size() > 1) {
                add(fmt::format("{} is not taking the streams of {}", node["address"].text(),
                                names_in(node["targets"])));
            }
        }
        count(redis["faults"], fmt::format("connection faults; the last: {}", redis["last_fault"].text()));
        for (const Value& warning : redis["warnings"].elements()) {
            add(plain_text(warning));
        }
        count(redis["entries_refused"], "stream entries refused");
        count(redis["log_lines_dropped"], "log lines left out of the log stream");
        count(redis["stages_dropped"], "stages of commands left out of their stream");
    }

    void add_journal(const Value& journal) {
        source_ = "Journal";
        if (!journal["problem"].text().empty()) {
            add(fmt::format("ALARM: {}", journal["problem"].text()));
        }
        if (journal["full"].is_true()) {
            add("full of what Redis has yet to take");
        }
        count(journal["faults"], "failed writes or syncs");
        count(journal["unrecorded"], "records that never reached the disk");
        count(journal["damaged_bytes"], "damaged bytes passed over");
        count(journal["undefined"], "packets whose definitions were lost");
    }

    void add_history(const Value& archive, const Value& influx) {
        source_ = "Archive";
        const std::string_view problem = archive["problem"].text();
        count(archive["failures"], fmt::format("compactions that failed{}{}", problem.empty() ? "" : ": ", problem));
        source_ = "Influx";
        if (!influx["problem"].text().empty()) {
            add(fmt::format("not writing: {}", influx["problem"].text()));
        }
        count(influx["rejected"], "packets rejected, wholly or in part");
        count(influx["missed"], "packets that left the journal before they were written");
        count(influx["backsteps"], "steps back in a packet's time, after which points may be replaced");
        if (!influx["last_remark"].text().empty()) {
            add(fmt::format("lately: {}", influx["last_remark"].text()));
        }
    }

    void add_decoding(const Value& decoding) {
        source_ = "Decoding";
        if (const std::int64_t packets = decoding["set_aside"].integer(); packets > 0) {
            add(fmt::format("ALARM: {} packets are set aside, since two runs ended while decoding each", packets));
        }
        count(decoding["items_too_large"], "items left null as too large");
        count(decoding["failures"], "packets whose values were not all published; see the log");
    }

    void add_plugin_code(const Value& host) {
        source_ = host["name"].text();
        count(host["failures"],
              fmt::format("failures of the plugin's code; the last: {}", host["last_failure"].text()));
    }

    void add_commands(const Value& commands, const Value& rival) {
        source_ = "Commands";
        if (!rival.text().empty()) {
            add(fmt::format("ALARM: {}", plain_text(rival)));
        }
        count(commands["unrecorded_refusals"], "refusals that the journal had no room for");
        count(commands["trimmed"], "requests trimmed by a sender's MAXLEN before they were read");
    }

    std::string text() const { return rows_.empty() ? "No losses.\n" : format_table(rows_); }

private:
    void add(std::string trouble) { rows_.push_back({source_, std::move(trouble)}); }

    void count(const Value& how_many, std::string_view what) {
        if (how_many.integer() > 0) {
            add(fmt::format("{} {}", how_many.integer(), what));
        }
    }

    std::string source_;
    std::vector<Row> rows_;
};

/// So that nothing that an operator has set is forgotten.
std::string settings_table(const Value& settings) {
    std::vector<Row> rows{{"SET AT (UTC)", "BY", "DIFFERS FROM THE PLUGIN'S FILES"}};
    for (const Value& setting : settings.elements()) {
        rows.push_back({time_cell(setting["time"]), plain_text(setting["user"]), plain_text(setting["text"])});
    }
    return rows.size() > 1 ? format_table(rows) + "\n" : "";
}

std::string rough_duration(double seconds) {
    return seconds >= 2 * 86400 ? fmt::format("{:.0f} days", seconds / 86400)
           : seconds >= 7200    ? fmt::format("{:.0f} h", seconds / 3600)
           : seconds >= 120     ? fmt::format("{:.0f} min", seconds / 60)
                                : fmt::format("{:.0f} s", seconds);
}

std::string describe_journal(const Value& journal) {
    std::string text =
        fmt::format("{:.1f} of {:.0f} MB{}", number(journal["bytes"]) / 1e6, number(journal["limit_bytes"]) / 1e6,
                    journal["is_limited_by_disk"].is_true() ? ", which is all that the disk has room for" : "");
    if (!journal["holds_s"].is_null()) {
        text += fmt::format("; at this rate it holds {}, and lasts {} without Redis",
                            rough_duration(number(journal["holds_s"])), rough_duration(number(journal["outage_s"])));
    }
    return text;
}

std::string describe_verified(const Value& counts) {
    std::string text;
    for (const auto& [stage, count] : counts.members()) {
        text += count.integer() > 0 ? fmt::format("{} {} {}", text.empty() ? ";" : ",", count.integer(), stage) : "";
    }
    std::ranges::replace(text, '_', ' ');
    return text;
}

std::string describe(const Value& gateway) {
    const Value& redis = gateway["redis"];
    const Value& commands = gateway["commands"];
    accessors::Array links = gateway["links"].elements();
    links.insert(links.end(), gateway["routers"].elements().begin(), gateway["routers"].elements().end());
    Troubles troubles;
    for (const Value& link : links) {
        troubles.add_link(link);
    }
    for (const Value& host : gateway["plugin_code"].elements()) {
        troubles.add_plugin_code(host);
    }
    troubles.add_redis(redis);
    troubles.add_journal(gateway["journal"]);
    troubles.add_history(gateway["archive"], gateway["influx"]);
    troubles.add_decoding(gateway["decoding"]);
    troubles.add_commands(commands, gateway["rival"]);
    std::vector<Row> summary{
        {"Gateway", fmt::format("{}, process {} on {}, up {:.0f} s", plain_text(gateway["id"]),
                                gateway["pid"].integer(), plain_text(gateway["host"]), number(gateway["uptime_s"]))},
        {"Redis", fmt::format("{}{}{}, streams hold about {:.1f} of {:.0f} MB", redis["url"].text(),
                              redis["primary"].is_null() ? "" : ", primary " + plain_text(redis["primary"]),
                              redis["connected"].is_true() ? "" : " (not publishing)",
                              number(redis["retained_bytes"]) / 1e6, number(redis["retention_bytes"]) / 1e6)},
        {"Journal", describe_journal(gateway["journal"])},
        {"Backlog", fmt::format("{} waiting, {:.3f} s behind; {} published", redis["waiting"].integer(),
                                number(redis["lag_s"]), redis["published"].integer())},
        {"Commands", fmt::format("{} written, {} refused, {} uncertain", commands["written"].integer(),
                                 commands["refused"].integer(), commands["uncertain"].integer()) +
                         describe_verified(gateway["verified"])}};
    if (const Value& archive = gateway["archive"]; archive["segments"].integer() > 0) {
        summary.push_back(
            {"Archive",
             fmt::format("{:.1f} MB, compacted from {:.1f} MB; it goes back to {}", number(archive["bytes"]) / 1e6,
                         number(archive["original_bytes"]) / 1e6, time_cell(archive["since"]))});
    }
    if (const Value& influx = gateway["influx"]; !influx.is_null()) {
        summary.push_back({"Influx", fmt::format("{}: {} waiting; {} written", influx["url"].text(),
                                                 influx["waiting"].integer(), influx["written"].integer())});
    }
    if (const Value& alarms = gateway["alarms"]; alarms["open"].integer() > 0) {
        summary.push_back({"Alarms", fmt::format("{} open, {} not acknowledged; see `groundgate alarms`",
                                                 alarms["open"].integer(), alarms["unacknowledged"].integer())});
    }
    if (const std::int64_t count = gateway["interlocks"].integer(); count > 0) {
        const std::int64_t tripped = gateway["interlocks_tripped"].integer();
        summary.push_back({"Interlocks", fmt::format("{} armed, {} tripped; {} fired in this run", count - tripped,
                                                     tripped, gateway["interlocks_fired"].integer())});
    }
    for (const Value& queue : gateway["queues"].elements()) {
        if (queue["commands"].integer() > 0 || queue["released"].is_true() || queue["has_failed"].is_true()) {
            summary.push_back({"Queue", describe_queue(queue)});
        }
    }
    return fmt::format("{}\n{}{}\n{}{}", format_table(summary), link_table(links), space_link_table(links),
                       settings_table(gateway["settings"]), troubles.text());
}

}  // namespace

int status(const StatusOptions& options) {
    const accessors::Array answers =
        Gateways(options.redis).ask(accessors::Object{{"ask", "status"}}, std::chrono::seconds(3));
    if (options.json) {
        print(accessors::to_json(accessors::Object{{"gateways", answers}}) + "\n");
        return 0;
    }
    for (const Value& gateway : answers) {
        print((&gateway == answers.data() ? "" : "\n") + describe(gateway));
    }
    return 0;
}

}  // namespace groundgate::tools
