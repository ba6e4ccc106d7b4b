#include "gateway/api/metrics.hpp"

#include <algorithm>
#include <array>

#include "accessors/value_text.hpp"

namespace groundgate::gateway::api {
namespace {

std::string label(std::string_view name, std::string_view value) {
    std::string text = fmt::format("{}=\"", name);
    for (const char character : value) {
        text.append(character == '\\' || character == '"' ? 1 : 0, '\\') += character;
    }
    return text += '"';
}

class Exposition {
public:
    /// One whose name ends in `_total` is a counter.
    void start(std::string_view name, std::string_view help, std::string_view type = "") {
        name_ = fmt::format("groundgate_{}", name);
        text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                            !type.empty()              ? type
                            : name.ends_with("_total") ? "counter"
                                                       : "gauge");
    }

    void sample(const Value& value, std::string_view labels = "", std::string_view suffix = "") {
        text += fmt::format("{}{}{} {}\n", name_, suffix, labels.empty() ? "" : fmt::format("{{{}}}", labels),
                            value.is_number() ? plain_text(value)
                            : value.is_true() ? "1"
                                              : "0");
    }

    void single(std::string_view name, std::string_view help, const Value& value) {
        start(name, help);
        sample(value);
    }

    void histogram(std::string_view name, std::string_view help, const Histogram& histogram) {
        start(name, help, "histogram");
        std::uint64_t count = 0;
        for (std::size_t index = 0; index < histogram.counts.size(); ++index) {
            sample(count += histogram.counts[index],
                   label("le", index < Histogram::bounds.size() ? fmt::format("{}", Histogram::bounds[index]) : "+Inf"),
                   "_bucket");
        }
        sample(histogram.sum, "", "_sum");
        sample(count, "", "_count");
    }

    std::string text;

private:
    std::string name_;
};

struct Figure {
    std::string_view key;
    std::string_view name;
    std::string_view help;
};

constexpr auto link_figures = std::to_array<Figure>({
    {"packets_in", "link_received_packets_total", "Packets read."},
    {"bytes_in", "link_received_bytes_total", "Bytes read."},
    {"packets_per_s", "link_packets_per_second", "Packets read, over the last second or so."},
    {"commands_out", "link_sent_packets_total", "Commands written, or for a router packets forwarded."},
    {"bytes_out", "link_sent_bytes_total", "Bytes written."},
    {"connections", "link_connections_total", "Times that it has connected."},
    {"commands_queued", "link_queued_packets", "Frames waiting to be written."},
    {"inhibited", "link_inhibited", "Whether its commands are inhibited."},
});

void add_links(Exposition& out, const Array& links) {
    const auto for_each_link = [&links](const auto& add) {
        for (const Value& link : links) {
            add(link, label("link", link["name"].text()));
        }
    };
    out.start("link_up", "Whether the link is connected.");
    for_each_link(
        [&](const Value& link, const std::string& name) { out.sample(link["state"].text() == "CONNECTED", name); });
    for (const Figure& figure : link_figures) {
        out.start(figure.name, figure.help);
        for_each_link([&](const Value& link, const std::string& name) { out.sample(link[figure.key], name); });
    }
    out.start("link_discarded_bytes_total", "Bytes that made no packet.");
    for_each_link([&](const Value& link, const std::string& name) {
        for (const auto& [reason, drops] : link["discarded"].members()) {
            out.sample(drops["bytes"], name + "," + label("reason", reason));
        }
    });
    out.start("link_losses_total", "Packets that were lost, or that something was wrong with.");
    for_each_link([&](const Value& link, const std::string& name) {
        for (const char* reason :
             {"unknown", "wrong_length", "not_json", "malformed", "bad_crc", "target_disabled", "no_memory", "overruns",
              "slow_clients", "not_forwarded", "not_commands", "unanswered", "late_replies", "retained"}) {
            out.sample(link[reason], name + "," + label("reason", reason));
        }
        std::int64_t missing = 0;
        for (const Value& apid : link["sequences"].elements()) {
            missing += apid["missing"].integer();
        }
        out.sample(missing, name + "," + label("reason", "missing"));
    });
}

/// Starts each figure only if some link has this part, and samples it for those.
void add_link_parts(Exposition& out, const Array& links, std::string_view part, const Figure& figure,
                    const std::function<void(const Value& own, const std::string& labels)>& add) {
    bool has_started = false;
    for (const Value& link : links) {
        if (!link[part].is_null()) {
            if (!std::exchange(has_started, true)) {
                out.start(figure.name, figure.help);
            }
            add(link[part][figure.key], label("link", link["name"].text()));
        }
    }
}

void add_space_links(Exposition& out, const Array& links) {
    const auto sample = [&out](const Value& value, const std::string& labels) {
        if (!value.is_null()) {
            out.sample(value, labels);
        }
    };
    for (const Figure& figure :
         {Figure{"locked", "link_locked", "Whether markers are coming where they are due."},
          {"lock_losses", "link_lock_losses_total", "Markers that were not where they were due."},
          {"corrected_symbols", "link_corrected_symbols_total", "By Reed-Solomon."}}) {
        add_link_parts(out, links, "frames", figure, sample);
    }
    add_link_parts(out, links, "frames", {"bad_frames", "link_bad_frames_total", "Frames that failed a check."},
                   [&out](const Value& faults, const std::string& labels) {
                       for (const auto& [fault, count] : faults.members()) {
                           out.sample(count, labels + "," + label("reason", fault));
                       }
                   });
    for (const Figure& figure : {Figure{"frames", "channel_frames_total", "Good frames of a virtual channel."},
                                 {"gaps", "channel_gaps_total", "Jumps in its frame count."},
                                 {"missing", "channel_missing_frames_total", "The frames that those skipped."}}) {
        add_link_parts(out, links, "frames", {"channels", figure.name, figure.help},
                       [&](const Value& channels, const std::string& labels) {
                           for (const Value& own : channels.elements()) {
                               out.sample(own[figure.key], labels + "," + label("vc", plain_text(own["vc"])));
                           }
                       });
    }
    add_link_parts(out, links, "cop1",
                   {"state", "cop1_running", "Whether COP-1 has been initiated, and has not stopped."},
                   [&out](const Value& state, const std::string& labels) {
                       out.sample(state.text() == "active" || state.text().starts_with("retransmit"), labels);
                   });
    for (const Figure& figure : {Figure{"outstanding", "cop1_outstanding_frames", "Frames that await their CLCW."},
                                 {"retransmissions", "cop1_retransmissions_total", "Frames that were sent again."},
                                 {"alerts", "cop1_alerts_total", "Times that COP-1 has stopped."}}) {
        add_link_parts(out, links, "cop1", figure, sample);
    }
}

void add_operations(Exposition& out, const Parts& parts, const Value& status) {
    out.start("command_verifications_total", "Stages that verifiers have found.");
    for (const auto& [stage, count] : status["verified"].members()) {
        out.sample(count, label("stage", stage));
    }
    out.start("alarms", "Open alarms, by the worst that each has been.");
    std::map<std::pair<targets::AlarmLevel, std::string_view>, std::size_t> counts;
    for (const auto& [name, alarm] : parts.operations.alarms.all()) {
        ++counts[{alarm.worst.severity, alarm.shelf             ? "shelved"
                                        : alarm.acknowledgement ? "acknowledged"
                                                                : "unacknowledged"}];
    }
    for (const auto level : {targets::AlarmLevel::watch, targets::AlarmLevel::warning, targets::AlarmLevel::distress,
                             targets::AlarmLevel::critical, targets::AlarmLevel::severe}) {
        for (const std::string_view state : {"acknowledged", "shelved", "unacknowledged"}) {
            out.sample(counts[{level, state}], label("severity", name_of(level)) + "," + label("state", state));
        }
    }
    out.single("alarms_unacknowledged", "Alarms that are neither acknowledged nor shelved.",
               status["alarms"]["unacknowledged"]);
    out.single("interlocks_fired_total", "Commands that ON_LIMIT has asked for.", status["interlocks_fired"]);
    out.single("events_total", "Lines of text from vehicles.", status["events"]);
    for (const Figure& figure : {Figure{"commands", "queue_commands", "Commands in a target's queue."},
                                 {"released", "queue_released", "Whether the queue is sending them."},
                                 {"has_failed", "queue_failed", "Whether a setback has held it."}}) {
        out.start(figure.name, figure.help);
        for (const Value& queue : status["queues"].elements()) {
            out.sample(queue[figure.key], label("target", queue["target_name"].text()));
        }
    }
}

void add_history(Exposition& out, const Value& archive, const Value& influx) {
    out.single("archive_bytes", "What the compacted part of the journal takes.", archive["bytes"]);
    out.single("archive_original_bytes", "What that took before.", archive["original_bytes"]);
    out.single("archive_failures_total", "Compactions that failed.", archive["failures"]);
    if (influx.is_null()) {
        return;
    }
    out.single("influx_up", "Whether the database took the last write.", influx["problem"].text().empty());
    out.single("influx_backlog_bytes", "How much of the journal the sink has yet to read.", influx["waiting_bytes"]);
    out.start("influx_packets_total", "Packets for the database, by outcome.");
    for (const char* outcome : {"written", "rejected", "missed"}) {
        out.sample(influx[outcome], label("outcome", outcome));
    }
}

}  // namespace

std::string render_metrics(const Parts& parts) {
    const Value status = parts.status();
    const Value& redis = status["redis"];
    const Value& journal = status["journal"];
    Array links = status["links"].elements();
    std::ranges::copy(status["routers"].elements(), std::back_inserter(links));
    Exposition out;
    add_links(out, links);
    add_space_links(out, links);
    out.single("uptime_seconds", "Since the gateway started.", status["uptime_s"]);
    out.single("redis_up", "Whether it is publishing to Redis.", redis["connected"]);
    out.single("redis_faults_total", "Connections to Redis that failed.", redis["faults"]);
    out.single("published_packets_total", "Packets that Redis has confirmed.", redis["published"]);
    out.single("backlog_packets", "Packets in the journal that Redis lacks.", redis["waiting"]);
    out.single("backlog_lag_seconds", "The age of the oldest of those.", redis["lag_s"]);
    out.single("redis_retained_bytes", "About what the streams hold.", redis["retained_bytes"]);
    out.single("journal_bytes", "What the journal holds.", journal["bytes"]);
    out.single("journal_limit_bytes", "What the journal may hold.", journal["limit_bytes"]);
    out.single("journal_faults_total", "Writes and syncs that failed.", journal["faults"]);
    out.single("journal_damaged_bytes_total", "Damaged bytes that were passed over.", journal["damaged_bytes"]);
    add_history(out, status["archive"], status["influx"]);
    out.single("items_out_of_limits", "Items that are yellow or red.", out_of_limits(parts).size());
    out.start("losses_total", "What was lost after it was read.");
    for (const auto& [part, reason] : {std::pair("redis", "entries_refused"),
                                       {"redis", "log_lines_dropped"},
                                       {"redis", "stages_dropped"},
                                       {"journal", "unrecorded"},
                                       {"journal", "undefined"},
                                       {"commands", "trimmed"},
                                       {"commands", "unrecorded_refusals"},
                                       {"decoding", "items_too_large"},
                                       {"decoding", "failures"},
                                       {"decoding", "set_aside"}}) {
        out.sample(status[part][reason], label("reason", reason));
    }
    out.start("plugin_code_failures_total", "Exceptions, hangs and deaths of the plugin's own code.");
    for (const Value& host : status["plugin_code"].elements()) {
        out.sample(host["failures"], label("name", host["name"].text()));
    }
    out.start("commands_total", "Commands by outcome. Those that were written include those that then had no reply.");
    for (const char* outcome : {"written", "refused", "uncertain"}) {
        out.sample(status["commands"][outcome], label("outcome", outcome));
    }
    add_operations(out, parts, status);
    out.histogram("command_duration_seconds", "From passing its checks to being written.", parts.history.durations());
    out.histogram("publish_duration_seconds", "From making a batch to Redis confirming it.",
                  parts.publisher.durations());
    return std::move(out.text);
}

std::string unreadiness(const Parts& parts) {
    const Value status = parts.status();
    const auto is_reading = [](const accessors::Member& target) { return target.value["reading"].is_true(); };
    if (!status["redis"]["connected"].is_true() || !std::ranges::all_of(status["targets"].members(), is_reading)) {
        return "Redis is not connected";
    }
    return std::string(status["journal"]["full"].is_true() ? "the journal is full"
                                                           : status["journal"]["problem"].text());
}

}  // namespace groundgate::gateway::api
