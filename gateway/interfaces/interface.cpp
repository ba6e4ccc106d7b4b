#include "gateway/interfaces/interface.hpp"

#include <algorithm>

namespace groundgate::gateway {

Interface::Interface(const Parts& parts, LinkConfig config)
    : config_(std::move(config)),
      intake_(is_router() ? nullptr
                          : std::make_unique<Intake>(config_, parts.recorder, parts.decode_worker, parts.log,
                                                     [this] { link_.resume_reading(); })),
      router_intake_(is_router() ? std::make_unique<RouterIntake>(parts.loop, parts.log, config_, parts.definitions,
                                                                  parts.dispatcher, [this] { link_.resume_reading(); })
                                 : nullptr),
      tap_(parts.log,
           config_.interface->log_stream ? std::optional(parts.directory.stream_logs(name())) : std::nullopt),
      link_(link_parts(parts), intake_ ? static_cast<PacketReceiver&>(*intake_) : *router_intake_),
      queue_(is_router()
                 ? nullptr
                 : std::make_unique<CommandQueue>(parts.dispatcher.queue_parts(), config_, link_.transmitter())),
      automatic_commands_(parts.loop, parts.definitions, parts.dispatcher, link_) {
    if (config_.runs_cop1()) {
        cop1_ = std::make_unique<Cop1Supervisor>(
            Cop1Supervisor::Parts{parts.journal, parts.alarms, parts.dispatcher.safeguards(), parts.log}, config_,
            *link_.uplink_session(), link_.transmitter(), Now::read());
    }
}

LinkParts Interface::link_parts(const Parts& parts) {
    constexpr Duration shortest_interval = std::chrono::milliseconds(20);
    const Duration arrival_interval = std::max(parts.dispatcher.safeguards().policy().max_age / 10, shortest_interval);
    const bool reads_commands = is_router() && !config_.interface->command_targets.empty();
    return {.loop = parts.loop,
            .log = parts.log,
            .client_budget = parts.client_budget,
            .config = config_,
            .tap = tap_,
            .definitions = intake_ ? intake_->definitions_for_protocols() : router_intake_->definitions_for_protocols(),
            .on_change =
                [this, &on_change = parts.on_change] {
                    on_change(*this);
                    automatic_commands_.update();
                },
            .arrival_interval = reads_commands ? std::optional(arrival_interval) : std::nullopt,
            .hosts = parts.hosts};
}

void Interface::use(Identification& identification) {
    intake_ ? intake_->use(identification) : router_intake_->use_definitions();
}

void Interface::disconnect(const std::string& reason) {
    link_.disconnect(reason);
    if (router_intake_) {
        router_intake_->refuse_waiting(reason);
    } else {
        intake_->flush();
    }
}

void Interface::forward(const targets::Packet& packet, const Record& record) {
    const targets::MappedTarget* target = find_mapped(config_.interface->telemetry_targets, packet.target_name);
    if (link_.can_write() && target != nullptr && target->enabled) {
        link_.forward(packet, accessors::Bytes(record.bytes), [&](const accessors::Bytes& bytes) {
            return outgoing_for(packet, bytes,
                                {.time = record.received_time(), .stored = record.stored, .extra = record.extra});
        });
    }
}

}  // namespace groundgate::gateway
