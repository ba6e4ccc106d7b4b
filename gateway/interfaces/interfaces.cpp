#include "gateway/interfaces/interfaces.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "accessors/text.hpp"

namespace groundgate::gateway {

namespace {

Interface* find_named(const Interfaces::List& list, std::string_view name) {
    const auto found = std::ranges::find(list, name, &Interface::name);
    return found != list.end() ? found->get() : nullptr;
}

SettingKind connection_kind(const Interface& interface) {
    return interface.is_router() ? SettingKind::router_connected : SettingKind::interface_connected;
}

/// Switching something on that the files have on ends the setting. Switching it off holds even if the files change.
accessors::Value switch_value(bool is_on, bool is_on_in_files) {
    return is_on && is_on_in_files ? accessors::Value() : accessors::Value(is_on);
}

}  // namespace

Interfaces::Interfaces(Interface::Parts parts, CurrentSettings& settings, EndHandler on_end)
    : parts_(std::move(parts)), settings_(settings), on_end_(std::move(on_end)) {}

Interfaces::Changes Interfaces::apply(const std::vector<LinkConfig>& links) {
    using Key = std::pair<bool, std::string>;
    std::map<Key, const LinkConfig*> wanted;
    for (const LinkConfig& config : links) {
        wanted[{config.is_router, config.name()}] = &config;
    }
    // Links that go are stopped first: their successors may want their ports, and what they still have must be read by
    // the definitions that it came under.
    Changes changes;
    std::set<const Interface*> ended;
    for (const List* list : {&interfaces_, &routers_}) {
        for (const auto& interface : *list) {
            const auto successor = wanted.find({interface->is_router(), interface->name()});
            if (successor == wanted.end() || successor->second->signature() != interface->config().signature()) {
                end(*interface, "its definition was reloaded", successor == wanted.end());
                (successor == wanted.end() ? changes.removed : changes.changed).push_back(interface->name());
                ended.insert(interface.get());
            }
        }
    }
    for (const auto& interface : interfaces_) {
        interface->intake()->flush();
    }
    parts_.recorder.finish_conversions();
    std::map<Key, std::unique_ptr<Interface>> earlier;
    for (List* list : {&interfaces_, &routers_}) {
        for (std::unique_ptr<Interface>& interface : std::exchange(*list, {})) {
            const Key key(interface->is_router(), interface->name());
            earlier[key] = std::move(interface);
        }
    }

    identification_ = std::make_unique<Identification>(parts_.definitions);
    std::vector<Interface*> made;
    std::vector<CommandQueue*> queues;
    for (const LinkConfig& config : links) {
        std::unique_ptr<Interface>& before = earlier[{config.is_router, config.name()}];
        const bool is_kept = before && !ended.contains(before.get());
        List& list = config.is_router ? routers_ : interfaces_;
        Interface& interface =
            *list.emplace_back(is_kept ? std::exchange(before, nullptr) : std::make_unique<Interface>(parts_, config));
        interface.use(*identification_);
        if (!config.is_router) {
            queues.push_back(interface.queue());
        }
        if (is_kept) {
            continue;
        }
        made.push_back(&interface);
        if (before) {
            interface.link().transmitter().keep_gap_of(before->link().transmitter());
        } else {
            changes.added.push_back(config.name());
        }
    }
    parts_.dispatcher.set_queues(std::move(queues));
    listen_for_routers();
    route_clcws();

    // Only now: a link may connect at once, and its CONNECT_CMD may be for any of the others.
    for (Interface* interface : made) {
        apply_telemetry_settings(*interface);
        if (is_inhibited(*interface)) {
            parts_.log.warn("{}: commands are inhibited", interface->name());
        }
        if (has_started_) {
            start(*interface);
        }
    }
    return changes;
}

void Interfaces::listen_for_routers() {
    parts_.recorder.forget(this);
    if (!routers_.empty()) {
        parts_.recorder.listen(this, {.on_packet = [this](const targets::Packet& packet, const Record& record) {
                                   for (const auto& router : routers_) {
                                       router->forward(packet, record);
                                   }
                               }});
    }
}

void Interfaces::route_clcws() {
    std::map<std::string_view, std::vector<Link*>> uplinks;
    for (const auto& interface : interfaces_) {
        if (interface->config().runs_cop1()) {
            uplinks[interface->config().clcw_link()].push_back(&interface->link());
        }
    }
    for (const auto& interface : interfaces_) {
        interface->link().send_clcws_to(std::move(uplinks[interface->name()]));
    }
}

void Interfaces::start() {
    has_started_ = true;
    for (const List* list : {&routers_, &interfaces_}) {
        for (const auto& interface : *list) {
            start(*interface);
        }
    }
}

void Interfaces::start(Interface& interface) {
    const accessors::Value& setting = settings_.get().value(connection_kind(interface), interface.name());
    if (setting.is_null() ? interface.config().interface->connect_on_startup : setting.is_true()) {
        interface.link().connect();
    } else if (!setting.is_null()) {
        parts_.log.warn("{}: stays disconnected, as an operator left it", interface.name());
    }
    parts_.on_change(interface);
}

void Interfaces::stop() {
    has_started_ = false;
    for (const List* list : {&interfaces_, &routers_}) {
        for (const auto& interface : *list) {
            end(*interface, "the gateway is stopping", false);
        }
    }
    parts_.recorder.finish_conversions();
}

void Interfaces::end(Interface& interface, const std::string& reason, bool is_removed) {
    interface.disconnect(reason);
    on_end_(interface, is_removed);
}

void Interfaces::resume_reading() {
    for (const auto& interface : interfaces_) {
        interface->link().resume_reading();
    }
}

Interface* Interfaces::find_interface(std::string_view name) const {
    return find_named(interfaces_, name);
}

Interface* Interfaces::find_router(std::string_view name) const {
    return find_named(routers_, name);
}

void Interfaces::connect(Interface& interface, const std::string& user) {
    if (!interface.config().obstacle.empty()) {
        throw std::runtime_error(interface.config().obstacle);
    }
    settings_.change({{{connection_kind(interface), {interface.name()}},
                       switch_value(true, interface.config().interface->connect_on_startup)}},
                     user, wall_time());
    interface.link().connect();
}

void Interfaces::disconnect(Interface& interface, const std::string& user) {
    if (interface.config().interface->disable_disconnect) {
        throw std::runtime_error(fmt::format("{} has DISABLE_DISCONNECT", interface.name()));
    }
    settings_.change({{{connection_kind(interface), {interface.name()}}, false}}, user, wall_time());
    interface.disconnect("disconnected on request");
}

void Interfaces::inhibit(const Interface& interface, bool inhibited, const std::string& user) {
    settings_.change(
        {{{SettingKind::inhibited, {interface.name()}}, inhibited ? accessors::Value(true) : accessors::Value()}}, user,
        wall_time());
    std::set<std::string> names;
    for (const auto& [name, setting] : settings_.get().under(SettingKind::inhibited)) {
        if (setting.value.is_true()) {
            names.insert(name.names[0]);
        }
    }
    try {
        parts_.directory.write_inhibits(names);
    } catch (const std::system_error& error) {
        parts_.log.warn("the inhibits have no copy outside the journal: {}", error.what());
    }
}

accessors::Value Interfaces::direct_cop1(Interface& interface, std::string_view directive, std::string_view value,
                                         const std::string& user) {
    Cop1Supervisor* cop1 = interface.cop1();
    if (cop1 == nullptr) {
        throw std::runtime_error(fmt::format("{} has no TC_FRAMES with cop1=TRUE", interface.name()));
    }
    if (!directive.empty()) {
        cop1->direct(directive, value, user, Now::read());
    }
    return cop1->describe(Now::read());
}

void Interfaces::enable_target(Interface& interface, const std::string& target, Directions directions, bool enabled,
                               const std::string& user) {
    const targets::Interface& block = *interface.config().interface;
    std::vector<SettingChange> changes;
    const auto add = [&](bool is_wanted, SettingKind kind, const std::vector<targets::MappedTarget>& mapped) {
        if (const targets::MappedTarget* own = is_wanted ? find_mapped(mapped, target) : nullptr) {
            changes.push_back({{kind, {interface.name(), target}}, switch_value(enabled, own->enabled)});
        }
    };
    add(directions.commands, SettingKind::target_commands, block.command_targets);
    add(directions.telemetry, SettingKind::target_telemetry, block.telemetry_targets);
    if (changes.empty()) {
        throw std::runtime_error(
            fmt::format("{} does not map the target '{}' that way", interface.name(), accessors::printable(target)));
    }
    settings_.change(std::move(changes), user, wall_time());
    apply_telemetry_settings(interface);
}

void Interfaces::apply_telemetry_settings(Interface& interface) {
    for (const targets::MappedTarget& target : interface.config().interface->telemetry_targets) {
        if (Intake* intake = interface.intake()) {
            intake->enable(target.name, is_enabled(interface, SettingKind::target_telemetry, target));
        }
    }
}

bool Interfaces::is_inhibited(const Interface& interface) const {
    return !interface.is_router() && settings_.get().value(SettingKind::inhibited, interface.name()).is_true();
}

bool Interfaces::is_enabled(const Interface& interface, SettingKind kind, const targets::MappedTarget& target) const {
    const accessors::Value& setting = settings_.get().value(kind, interface.name(), target.name);
    return setting.is_null() ? target.enabled : setting.is_true();
}

}  // namespace groundgate::gateway
