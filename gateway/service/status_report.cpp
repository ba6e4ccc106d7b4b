#include "gateway/service/status_report.hpp"

#include <unistd.h>

#include "gateway/io/host_name.hpp"
#include "gateway/service/link_status.hpp"
#include "gateway/settings/descriptions.hpp"

namespace groundgate::gateway {

using accessors::Array;
using accessors::Object;
using accessors::Value;

Value StatusReport::targets() const {
    Object commanded;
    for (const targets::Target& target : parts_.plugin->catalog->targets()) {
        if (target.name != targets::unknown_name) {
            const bool is_reading = parts_.requests.is_reading() &&
                                    parts_.claims.answered().contains(std::string(Duties::target_prefix) + target.name);
            commanded.push_back({target.name, Object{{"reading", is_reading},
                                                     {"obstacle", parts_.dispatcher.obstacle_to(target.name)}}});
        }
    }
    return Object{{"id", parts_.server.gateway_id},
                  {"url", parts_.server.topology.url().shown()},
                  {"scope", scope_},
                  {"publish", name_of(publish_)},
                  {"allows_restricted", parts_.dispatcher.safeguards().policy().allow_restricted},
                  {"targets", std::move(commanded)}};
}

Value StatusReport::everything() const {
    const CommandHistory::Counters& outcomes = parts_.history.counters();
    const auto describe_all = [this](const Interfaces::List& list) {
        Array described;
        for (const auto& interface : list) {
            described.push_back(describe_interface(*interface, parts_.interfaces.is_inhibited(*interface)));
        }
        return described;
    };
    Value result = targets();
    result.member("pid") = ::getpid();
    result.member("host") = host_name();
    result.member("rival") = parts_.authority.rival();
    result.member("http") = parts_.http ? Value(parts_.http->url()) : Value();
    result.member("uptime_s") = to_seconds(parts_.lifecycle.uptime());
    result.member("redis") = describe_redis();
    result.member("journal") = describe_journal();
    result.member("archive") = describe_archive();
    result.member("influx") = parts_.influx ? parts_.influx->describe() : Value();
    result.member("decoding") =
        Object{{"items_too_large", parts_.decode_worker.counters().items_too_large},
               {"failures", parts_.decode_worker.counters().failures + parts_.recorder.failures()},
               {"set_aside", parts_.journal.decode_watch().set_aside().size()}};
    Object verified;
    for (const Stage stage : {Stage::acknowledged, Stage::accepted, Stage::completed, Stage::failed, Stage::timed_out,
                              Stage::no_failure, Stage::unknown}) {
        verified.push_back(
            {std::string(name_of(stage)), outcomes.verified.contains(stage) ? outcomes.verified.at(stage) : 0});
    }
    result.member("commands") = Object{{"written", outcomes.written},
                                       {"refused", outcomes.refused},
                                       {"uncertain", outcomes.uncertain},
                                       {"unrecorded_refusals", outcomes.unrecorded_refusals},
                                       {"trimmed", parts_.requests.trimmed()}};
    result.member("verified") = std::move(verified);
    parts_.operations.summarise(result);
    result.member("links") = describe_all(parts_.interfaces.interfaces());
    result.member("routers") = describe_all(parts_.interfaces.routers());
    result.member("plugin_code") = parts_.hosts.describe();
    result.member("settings") = list_settings(parts_.settings, *parts_.plugin);
    return result;
}

Value StatusReport::describe_redis() const {
    Publisher& publisher = parts_.publisher;
    const Publisher::Backlog backlog = publisher.backlog();
    const std::vector<std::string> warnings = parts_.memory_warnings();
    Array nodes;
    for (const auto& [route, pipeline] : publisher.pipelines()) {
        Array names;
        for (const TargetProgress* target : pipeline->targets()) {
            names.emplace_back(target->name);
        }
        nodes.emplace_back(Object{
            {"address", route.node.text()}, {"connected", pipeline->is_connected()}, {"targets", std::move(names)}});
    }
    const std::optional<Endpoint> primary = parts_.server.topology.primary();
    return Object{{"url", parts_.server.topology.url().shown()},
                  {"primary", primary ? Value(primary->text()) : Value()},
                  {"problem", parts_.server.topology.problem()},
                  {"connected", publisher.is_connected()},
                  {"nodes", std::move(nodes)},
                  {"faults", parts_.lifecycle.redis_faults()},
                  {"last_fault", parts_.lifecycle.last_redis_fault()},
                  {"published", publisher.counters().published},
                  {"waiting", backlog.packets},
                  {"waiting_bytes", backlog.bytes},
                  {"lag_s", to_seconds(backlog.lag)},
                  {"entries_refused", publisher.counters().entries_refused},
                  {"log_lines_dropped", parts_.log_stream.dropped()},
                  {"stages_dropped", parts_.stage_stream.dropped()},
                  {"retained_bytes", parts_.retention.bytes()},
                  {"retention_bytes", parts_.retention.budget()},
                  {"maxmemory_bytes", parts_.memory.max_bytes()},
                  {"maxmemory_policy", parts_.memory.policy()},
                  {"warnings", Array(warnings.begin(), warnings.end())}};
}

Value StatusReport::describe_journal() const {
    const SegmentStore& segments = parts_.journal.segments();
    const double rate = segments.bytes_per_second();
    const auto time_to_fill = [rate](std::uint64_t bytes) {
        return rate > 0 ? Value(static_cast<double>(bytes) / rate) : Value();
    };
    // The archive is taken to go on compressing as it has.
    const ArchivedSegments::Size& archive = segments.archive_size();
    const double gain = static_cast<double>(archive.original_bytes + 1) / static_cast<double>(archive.bytes + 1);
    return Object{{"bytes", segments.disk_bytes()},
                  {"limit_bytes", segments.cap()},
                  {"is_limited_by_disk", segments.cap() < segments.limits().bytes},
                  {"bytes_per_s", rate},
                  {"holds_s",
                   time_to_fill(static_cast<std::uint64_t>(static_cast<double>(segments.cap()) * std::max(gain, 1.0)))},
                  {"outage_s", time_to_fill(segments.cap() - std::min(segments.cap(), segments.unpublished_bytes()))},
                  {"full", parts_.journal.is_stopping_links()},
                  {"problem", segments.health().problem},
                  {"faults", segments.health().faults},
                  {"unrecorded", segments.health().unrecorded},
                  {"damaged_bytes", segments.health().damaged_bytes},
                  {"undefined", parts_.publisher.counters().undefined}};
}

Value StatusReport::describe_archive() const {
    const SegmentStore& segments = parts_.journal.segments();
    return Object{{"segments", segments.archive_size().segments},
                  {"bytes", segments.archive_size().bytes},
                  {"original_bytes", segments.archive_size().original_bytes},
                  {"outliving_bytes", segments.outliving().bytes()},
                  {"since", seconds_of(segments.begin().segment_start())},
                  {"compacting", !parts_.compactor.is_idle()},
                  {"failures", parts_.compactor.health().failures},
                  {"problem", parts_.compactor.health().problem}};
}

}  // namespace groundgate::gateway
