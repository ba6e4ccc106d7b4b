#include "gateway/service/ingest_requests.hpp"

#include "accessors/text.hpp"

namespace groundgate::gateway {

void IngestRequests::answer(const accessors::Value& question, const Answer& reply) {
    using accessors::Object;
    const std::string_view action = question["action"].text();
    if (action == "begin") {
        parts_.journal.flush();
        reply(Object{{"plugin", parts_.plugin_source},
                     {"definitions", parts_.definitions->id},
                     {"journal_bytes", parts_.journal.segments().disk_bytes()},
                     {"limit_bytes", parts_.journal.segments().cap()}});
    } else if (action == "end") {
        parts_.log.write({.message = fmt::format("{} packets were ingested from {}", question["packets"].integer(),
                                                 accessors::printable(question["file"].text())),
                          .user = accessors::printable(question["user"].text())});
        parts_.journal.sync(
            [reply](const std::string& problem) { reply(problem.empty() ? Object() : Object{{"error", problem}}); });
    } else if (const std::string reason = reason_to_wait(); !reason.empty()) {
        reply(Object{{"wait", reason}});
    } else {
        ingestion_.take(question["offset"].integer(), accessors::from_hex(question["hex"].text()).value_or(""),
                        wall_time());
        reply(Object());
    }
}

std::string IngestRequests::reason_to_wait() const {
    // Live packets are published in their turn, so this is how far a file can hold them up.
    constexpr std::uint64_t most_backlog = std::uint64_t{128} << 10;
    const SegmentStore& segments = parts_.journal.segments();
    if (!parts_.journal.problem().empty()) {
        return "the journal's disk is failing";
    }
    if (parts_.conversions.has_stored_packets()) {
        return "the plugin's code has yet to convert what came before";
    }
    if (parts_.publisher.is_connected()) {
        return segments.unpublished_bytes() > most_backlog ? "Redis has yet to take what came before" : "";
    }
    return segments.unpublished_bytes() > segments.cap() / 2
               ? "Redis is away, and the rest of the journal is kept for live telemetry"
               : "";
}

}  // namespace groundgate::gateway
