#include <algorithm>
#include <cmath>

#include "accessors/json_document.hpp"
#include "gateway/io/file.hpp"
#include "tools/bench/recorded_day.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

struct TimedExport {
    double milliseconds;
    std::string output;
};

/// From starting the executable until it has ended.
TimedExport time_export(const RecordedDay& day, double from, double to, std::vector<std::string> arguments) {
    const std::string output = day.scratch.path() / "export.jsonl";
    arguments.insert(arguments.begin(), {"export", "--data-dir", day.scratch.path(), "--output", output, "--from",
                                         fmt::format("{:.0f}", RecordedDay::start_seconds + from), "--to",
                                         fmt::format("{:.0f}", RecordedDay::start_seconds + to)});
    const Instant start = Clock::now();
    Child(day.scratch, arguments).finish();
    return {seconds_since(start) * 1000, gateway::read_whole_file(output)};
}

Readings time_buckets(const RecordedDay& day, const std::string& by) {
    const auto [milliseconds, output] =
        time_export(day, 0, std::ceil(day.seconds), {"--item", "T0 P7 S3", "--buckets", "1000", "--by", by});
    double samples = 0;
    for (std::string_view rest = output; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
        samples +=
            accessors::parse_json_or_throw(rest.substr(0, rest.find('\n')), "a bucket")["count"].to_double().value_or(
                0);
    }
    return {{"p50_ms", milliseconds},
            {"packets", samples},
            {"lost", std::abs(static_cast<double>(day.packets) / 20 - samples)}};
}

Readings time_window(const RecordedDay& day) {
    const double from = std::floor(day.seconds / 4);
    const auto [milliseconds, output] = time_export(day, from, from + 10, {"--item", "T0 P7 S3"});
    return {{"p50_ms", milliseconds},
            {"lost", std::abs(100.0 - static_cast<double>(std::ranges::count(output, '\n')))}};
}

void measure_queries(const Run& run) {
    const double hours = 24 * std::min(run.settings.seconds, 1.0);
    const std::string whole = fmt::format("{:.3g} h", hours);
    run.announce("recording", whole);
    const RecordedDay day(hours);
    const RecordedDay tenth(hours / 10);
    const auto original = static_cast<double>(day.archive.original_bytes);
    run.results.table("archive", "20 packet types of 56 bytes, each at 10 Hz")
        .add("compaction", whole,
             {{"packets", static_cast<double>(day.packets)},
              {"journal_mb", original / 1e6},
              {"archive_mb", static_cast<double>(day.archive.bytes) / 1e6},
              {"times_smaller", original / static_cast<double>(day.archive.bytes)},
              {"megabytes_per_s", original / 1e6 / day.compaction_seconds}});

    Table& table = run.results.table("history", "`export --item` of one of those, from its start to its end");
    for (std::size_t index = 0; index < run.settings.runs; ++index) {
        run.record(table, "1,000 buckets", whole, [&] { return time_buckets(day, "received"); });
        run.record(table, "the same by packet time", whole, [&] { return time_buckets(day, "packet-time"); });
        const Readings small =
            run.record(table, "10 s of samples", "in a tenth of that", [&] { return time_window(tenth); });
        run.record(table, "10 s of samples", "in " + whole, [&] {
            const Readings large = time_window(day);
            return large + Readings{{"over_tenth", value_of(large, "p50_ms") / value_of(small, "p50_ms")}};
        });
    }
}

/// The flood's own segments are there to be compacted, and the query reads them all, again and again.
Readings saturate_with_queries(Rig& rig, double seconds) {
    constexpr std::string_view question = R"({"items":["T0 TIMED SEQ"],"buckets":100})";
    double queries = 0;
    const Readings flood = saturate(rig, seconds, [&](const std::function<bool()>& is_flooding) {
        const Wire client = Wire::connect(rig.http_port());
        do {
            client.send(
                fmt::format("POST /api/buckets HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: "
                            "application/json\r\nContent-Length: {}\r\n\r\n{}",
                            question.size(), question));
            client.receive_through(R"("losses":[]})");
            ++queries;
        } while (is_flooding());
    });
    return only(flood, {"packets_per_s", "lost", "repeated"}) + Readings{{"queries", queries}};
}

void measure_interference(const Run& run) {
    Table& table = run.results.table("querying", "Saturated, with one query after another, beside the same with none");
    Rig rig(ccsds_workload(), {.serves_http = true});
    for (std::size_t index = 0; index < run.settings.runs; ++index) {
        run.record(table, "ccsds", "saturated", [&] {
            const double alone = value_of(saturate(rig, run.settings.seconds), "packets_per_s");
            const Readings queried = saturate_with_queries(rig, run.settings.seconds);
            return queried + Readings{{"of_alone", value_of(queried, "packets_per_s") / alone}};
        });
    }
}

}  // namespace

void measure_history(const Run& run) {
    measure_queries(run);
    measure_interference(run);
}

}  // namespace groundgate::bench
