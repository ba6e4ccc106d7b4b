#include "gateway/store/installer.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/store/model_json.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::Object;
using accessors::to_json;
using accessors::Value;
using targets::Packet;
using targets::PacketKind;

std::vector<std::string> item_names(const Packet& packet) {
    std::vector<std::string> names(targets::receipt_item_names.begin(), targets::receipt_item_names.end());
    for (const targets::Item& item : packet.items) {
        if (!item.hidden) {
            names.push_back(item.name);
        }
    }
    return names;
}

std::set<std::string> limits_sets_of(const targets::Catalog& catalog) {
    std::set<std::string> names{std::string(targets::default_limits_set)};
    for (const Packet* packet : catalog.packets()) {
        for (const targets::Item& item : packet->items) {
            for (const targets::LimitsBands& bands : item.limits.sets) {
                names.insert(bands.set);
            }
        }
    }
    return names;
}

}  // namespace

Installer::Installer(Store& store, Adjustments& adjustments, Events events)
    : store_(store),
      adjustments_(adjustments),
      events_(std::move(events)),
      connection_(store.loop, store.connection(store.tables, "tables", [this] { check_installed(); })),
      watcher_(store, connection_, adjustments) {}

void Installer::install(std::shared_ptr<const targets::Plugin> plugin, std::uint64_t version) {
    plugin_ = std::move(plugin);
    version_ = fmt::format("{:016x}", version);
    // Replies that are on their way are about the definitions before these.
    connection_.open();
}

void Installer::check_installed() {
    // Installing must not enable a command that was disabled before this run, or a moment ago.
    for (const targets::Target& target : plugin_->catalog->targets()) {
        connection_.send(
            request({"HGETALL", store_.keys.definitions(PacketKind::command, target.name)}), 1,
            [this, &target](Reply commands) { adjustments_.read_definitions(target, PacketKind::command, commands); });
    }
    connection_.send(request({"HGET", store_.keys.installed(), store_.gateway_id}), 1, [this](Reply version) {
        if (!accept(version)) {
            return;
        }
        if (version.text() != version_) {
            install_definitions();
        }
        install_the_rest();
        for (const targets::Target& target : plugin_->catalog->targets()) {
            read_counts(target, PacketKind::telemetry);
            read_counts(target, PacketKind::command);
        }
        // The mark goes only after the rest is known to have been taken.
        watcher_.start(plugin_->catalog, [this] {
            send({"HSET", store_.keys.installed(), store_.gateway_id, version_});
            events_.on_installed();
        });
    });
}

void Installer::install_definitions() {
    for (const targets::Target& target : plugin_->catalog->targets()) {
        install_target(target);
    }
    send({"PUBLISH", store_.keys.definitions_channel(store_.tables.database), version_});
}

void Installer::install_the_rest() {
    const Keys& keys = store_.keys;
    for (const targets::Target& target : plugin_->catalog->targets()) {
        for (const targets::LimitsGroup& group : target.limits_groups) {
            send({"HSET", keys.limits_groups(), group.name, to_json(group.items)});
        }
        send({"HSET", keys.targets(), target.name, to_json(target_to_json(target))});
    }
    for (const targets::Interface& interface : plugin_->interfaces) {
        send({"HSET", keys.interfaces(), interface.name, to_json(interface_to_json(interface))});
    }
    for (const std::string& name : limits_sets_of(*plugin_->catalog)) {
        send({"HSETNX", keys.limits_sets(), name, name == adjustments_.limits_set() ? "true" : "false"});
    }
}

void Installer::install_target(const targets::Target& target) {
    for (const PacketKind kind : {PacketKind::telemetry, PacketKind::command}) {
        Object definitions;
        for (const Packet& packet : target.packets(kind)) {
            Value json = definition_to_json(packet);
            if (kind == PacketKind::command && packet.disabled) {
                json.member("disabled_in_file") = true;
            } else if (kind == PacketKind::command &&
                       adjustments_.disabled_commands(target.name).contains(packet.name)) {
                json.member("disabled") = true;
            }
            definitions.push_back({packet.name, to_json(json)});
        }
        replace_hash(store_.keys.definitions(kind, target.name), definitions);
    }
    install_item_indexes(target);
}

void Installer::install_item_indexes(const targets::Target& target) {
    const Keys& keys = store_.keys;
    std::map<std::string, Array> packets_by_item;
    for (const Packet& packet : target.telemetry) {
        Object nulls;
        for (const std::string& name : item_names(packet)) {
            packets_by_item[name].emplace_back(packet.name);
            nulls.push_back({name, {}});
        }
        send({"HSETNX", keys.current_values(target.name), packet.name, to_json(nulls)});
    }
    const std::string all_items = keys.all_items(target.name);
    send({"DEL", all_items});
    Object index;
    for (auto& [name, packets] : packets_by_item) {
        send({"ZADD", all_items, "0", name});
        index.push_back({name, std::move(packets)});
    }
    send({"SET", keys.packets_by_item(target.name), to_json(index)});
}

void Installer::replace_hash(const std::string& key, const Object& fields) {
    send({"MULTI"});
    send({"DEL", key});
    for (const auto& [field, value] : fields) {
        send({"HSET", key, field, value.text()});
    }
    send({"EXEC"});
}

void Installer::read_counts(const targets::Target& target, PacketKind kind) {
    connection_.send(request({"HGETALL", store_.keys.counts(kind, target.name)}), 1,
                     [this, &target, kind](Reply counts) {
                         for (std::size_t index = 0; accept(counts) && index < counts.size(); index += 2) {
                             const Packet* packet = target.packets(kind).find(counts[index].text());
                             const auto count = accessors::parse_integer(counts[index + 1].text());
                             if (packet != nullptr && count > 0) {
                                 events_.on_count(*packet, static_cast<std::uint64_t>(*count));
                             }
                         }
                     });
}

void Installer::send(Words words) {
    connection_.send(request(words), 1, [this](Reply reply) { accept(reply); });
}

bool Installer::accept(Reply reply) {
    if (reply.is_error()) {
        connection_.fail(reply);
    }
    return !reply.is_error();
}

}  // namespace groundgate::gateway
