#include "tools/cli/stage_follower.hpp"

#include "tools/cli/stream_entries.hpp"

namespace groundgate::tools {

StageFollower::StageFollower(const RedisPlace& place)
    : stream_(place.keys.command_stages()),
      client_(place.streams),
      gateways_(place.streams, place.keys),
      offset_(newest_id(client_, stream_)) {}

gateway::Outcome StageFollower::follow(const std::string& target, gateway::StreamId request, gateway::Stage wanted,
                                       gateway::Duration patience,
                                       const std::function<void(const gateway::Outcome&)>& show) {
    using gateway::Stage;
    const auto unknown = [](std::string reason) {
        return gateway::Outcome{.stage = Stage::unknown, .reason = std::move(reason)};
    };
    const std::string id = request.text();
    try {
        for (const auto deadline = gateway::Clock::now() + patience; gateway::Clock::now() < deadline;) {
            // This is asked before the stream is read, so that a stage which a gateway wrote just as it stopped is not
            // missed.
            const bool has_gateway = gateways_.count_gateways() > 0;
            const accessors::Value reply =
                client_.call({"XREAD", "COUNT", "4096", "BLOCK", "500", "STREAMS", stream_, offset_},
                             std::chrono::milliseconds(500));
            for (const StreamEntry& entry : entries_of(reply)) {
                offset_ = entry.id;
                gateway::Outcome outcome{.stage = gateway::stage_named(entry.field("stage")),
                                         .reason = std::string(entry.field("reason"))};
                if (entry.field("request_id") != id || entry.field("target_name") != target || outcome.is_written()) {
                    continue;
                }
                const bool ends_wait = outcome.stage == Stage::uncertain && wanted == Stage::acknowledged;
                if (outcome.has_reached(wanted) || ends_wait || entry.field("final") == "true") {
                    return outcome;
                }
                show(outcome);
            }
            if (!has_gateway && reply.elements().empty()) {
                return unknown("the gateway went away");
            }
        }
    } catch (const gateway::RedisError& error) {
        return unknown(fmt::format("{}; the console and `groundgate export --commands` can tell", error.what()));
    }
    return unknown(fmt::format("the gateway said nothing of it for {:.0f} s", gateway::to_seconds(patience)));
}

}  // namespace groundgate::tools
