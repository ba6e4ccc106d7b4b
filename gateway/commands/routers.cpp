#include "gateway/commands/routers.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

using targets::PacketKind;

Router::Router(Store& store, Publication& publication, CommandService& commands, const DataDirectory& directory,
               LinkConfig link_config)
    : publication_(publication),
      commands_(commands),
      lookup_(*link_config.interface),
      config(std::move(link_config)),
      tap(store.log, config.interface->log_stream ? std::optional(directory.stream_logs(name())) : std::nullopt),
      link({store.loop, store.log, config, tap, lookup_.for_protocols(true), [this] { status.update(); }}, *this),
      status(store, publication.tables(), link, [&publication] { publication.wake(); }) {
    for (const targets::MappedTarget& target : config.interface->telemetry_targets) {
        if (target.enabled) {
            forwarded_targets_.insert(target.name);
        }
    }
}

void Router::forward(const targets::Packet& packet, const Record& record) {
    if (link.can_write() && forwarded_targets_.contains(packet.target_name)) {
        link.forward(accessors::Bytes(record.bytes), [&](const accessors::Bytes& bytes) {
            return outgoing_for(packet, bytes, {.time = record.time, .stored = record.stored, .extra = record.extra});
        });
    }
}

bool Router::has_room() const {
    // Well inside a link's queue, so that a burst is slowed down and not refused.
    constexpr std::size_t most_under_way = 1024;
    return *under_way_ < most_under_way;
}

void Router::receive(accessors::ByteView packet, accessors::Time /*time*/, const protocols::Label& label) {
    const targets::Packet* command = labelled_packet(*publication_.definitions()->catalog, label, PacketKind::command);
    command = command != nullptr ? command : lookup_.find(packet, PacketKind::command);
    const std::vector<targets::MappedTarget>& mapped = config.interface->command_targets;
    // Bytes that are no command can only be a raw write, and only if there is no doubt about their target.
    const auto target = command != nullptr
                            ? std::ranges::find(mapped, command->target_name, &targets::MappedTarget::name)
                        : mapped.size() == 1 ? mapped.begin()
                                             : mapped.end();
    const CommandOrder order{
        .request = {.target_name = target != mapped.end() ? target->name : std::string(targets::unknown_name),
                    .command_name = command != nullptr ? command->name : ""},
        .buffer = accessors::Bytes(packet),
        .checks_buffer = true,
        .username = "router " + name()};
    const auto done = [this, under_way = std::weak_ptr(under_way_)](const Outcome&) {
        if (const auto count = under_way.lock(); count && --*count == 0) {
            link.resume_reading();
        }
    };
    ++*under_way_;
    if (label.has_bad_crc || target == mapped.end() || !target->enabled) {
        const std::string reason = label.has_bad_crc
                                       ? "its CRC is bad"
                                       : fmt::format("the bytes are no command of a target that {} commands", name());
        commands_.conclude(commands_.note_of(order), Outcome::refused("Not sent: " + reason), done);
    } else {
        commands_.submit(order, done);
    }
}

void Routers::apply(const std::vector<LinkConfig>& links, Stations::Changes& changes) {
    // Those that go are stopped first, since their successors may want their ports.
    std::set<std::string> replaced;
    for (std::unique_ptr<Router>& router : std::exchange(routers_, {})) {
        const auto successor = std::ranges::find_if(
            links, [&](const LinkConfig& link) { return link.is_router && link.name() == router->name(); });
        if (successor != links.end() && successor->signature() == router->config.signature()) {
            routers_.push_back(std::move(router));
            continue;
        }
        router->link.disconnect("its definition was reloaded");
        router->status.remove();
        (successor != links.end() ? changes.changed : changes.removed).push_back(router->name());
        replaced.insert(router->name());
    }
    for (const LinkConfig& config : links) {
        const bool is_new = config.is_router && find(config.name()) == nullptr;
        if (is_new) {
            routers_.push_back(std::make_unique<Router>(store_, publication_, commands_, directory_, config));
        }
        if (config.is_router) {
            find(config.name())->use(publication_.definitions());
        }
        if (is_new && !replaced.contains(config.name())) {
            changes.added.push_back(config.name());
        }
        if (is_new && has_started_) {
            start(*routers_.back());
        }
    }
    publication_.set_listener(routers_.empty() ? Publication::Listener()
                                               : [this](const targets::Packet& packet, const Record& record) {
                                                     for (const auto& router : routers_) {
                                                         router->forward(packet, record);
                                                     }
                                                 });
}

void Routers::start() {
    has_started_ = true;
    for (const auto& router : routers_) {
        start(*router);
    }
}

void Routers::start(Router& router) {
    if (router.config.interface->connect_on_startup) {
        router.link.connect();
    }
    router.status.update();
}

void Routers::stop() {
    has_started_ = false;
    for (const auto& router : routers_) {
        router->link.disconnect("the gateway is stopping");
        router->status.remove();
    }
}

Router* Routers::find(std::string_view name) const {
    const auto found = std::ranges::find(routers_, name, &Router::name);
    return found != routers_.end() ? found->get() : nullptr;
}

}  // namespace groundgate::gateway
