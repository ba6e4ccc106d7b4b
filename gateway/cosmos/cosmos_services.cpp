#include "gateway/cosmos/cosmos_services.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/cosmos/json_fields.hpp"
#include "gateway/io/clock.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Value;

/// A service reports every 5 s, and may say nothing when it is stopped.
constexpr std::chrono::seconds longest_silence(15);

std::string with_delay_note(const std::string& advice) {
    return accessors::printable(fmt::format("{}. A service counts as running until it has been silent for {} s", advice,
                                            longest_silence.count()));
}

std::set<std::string> target_names_in(const Value& json) {
    std::set<std::string> names;
    for (const Value& name : json["target_names"].elements()) {
        names.emplace(name.text());
    }
    return names;
}

}  // namespace

void CosmosServices::read_registry(Reply fields) {
    registry_.clear();
    for_each_json_field(fields, [this](const std::string& service, const Value& json) {
        if (service.starts_with(keys_.scope() + "__")) {
            registry_[service] = target_names_in(json);
        }
    });
}

void CosmosServices::read_status(Reply fields) {
    heartbeats_.clear();
    for_each_json_field(fields, [this](const std::string& service, const Value& json) {
        const std::string_view state = json["state"].text();
        if (state != "FINISHED" && state != "STOPPED" && state != "KILLED" && !state.starts_with("DIED")) {
            heartbeats_[service] = {json["updated_at"].integer()};
        }
    });
}

void CosmosServices::read_targets(Reply fields) {
    targets_.clear();
    for_each_json_field(fields, [this](const std::string& name, const Value& json) {
        if (json[own_mark].is_null()) {
            targets_.insert(name);
        }
    });
}

void CosmosServices::read_interfaces(Reply fields) {
    interfaces_.clear();
    for_each_json_field(fields, [this](const std::string& name, const Value& json) {
        if (json[own_mark].is_null()) {
            interfaces_[name] = target_names_in(json);
        }
    });
}

bool CosmosServices::serves(const std::string& target) const {
    const std::string ending = "__" + target;
    return std::ranges::any_of(registry_,
                               [&](const auto& service) {
                                   return target == targets::unknown_name || service.second.contains(target) ||
                                          service.first.ends_with(ending);
                               }) ||
           std::ranges::any_of(heartbeats_, [&](const auto& service) { return service.first.ends_with(ending); });
}

bool CosmosServices::archives(std::string_view stream) const {
    if (registry_.empty() && heartbeats_.empty()) {
        return false;
    }
    return stream == keys_.log_messages() || serves(std::string(Keys::target_in(stream)));
}

std::vector<std::string> CosmosServices::running(std::string_view kind) const {
    const std::string prefix = fmt::format("{}__{}__", keys_.scope(), kind);
    const std::int64_t earliest = wall_time().nanoseconds - std::chrono::nanoseconds(longest_silence).count();
    std::vector<std::string> names;
    for (const auto& [service, heard_at] : heartbeats_) {
        if (service.starts_with(prefix) && heard_at.nanoseconds > earliest) {
            names.push_back(service.substr(prefix.size()));
        }
    }
    return names;
}

std::set<std::string> CosmosServices::targets_of(std::string_view kind, const std::string& name) const {
    if (const auto found = registry_.find(fmt::format("{}__{}__{}", keys_.scope(), kind, name));
        found != registry_.end() && !found->second.empty()) {
        return found->second;
    }
    if (kind == "DECOM") {
        return {name};
    }
    const auto found = interfaces_.find(name);
    return found != interfaces_.end() ? found->second : std::set<std::string>();
}

std::string CosmosServices::rival_interface(const targets::Plugin& plugin) const {
    for (const std::string& name : running("INTERFACE")) {
        std::string shared = std::ranges::count(plugin.interfaces, name, &targets::Interface::name) > 0 ? name : "";
        for (const std::string& target : targets_of("INTERFACE", name)) {
            shared = target != targets::unknown_name && plugin.catalog->find(target) != nullptr ? target : shared;
        }
        if (!shared.empty()) {
            return with_delay_note(fmt::format(
                "COSMOS's service {}__INTERFACE__{} is running for {}, and would answer its commands too. Take that "
                "INTERFACE out of the plugin in COSMOS, or leave it out here with --interface",
                keys_.scope(), name, shared));
        }
    }
    return "";
}

std::string CosmosServices::rival_decoder(const targets::Plugin& plugin, targets::Publish usual) const {
    const auto has_decom_streams = [usual](const targets::Target* target) {
        return target != nullptr && std::ranges::any_of(target->telemetry, [usual](const targets::Packet& packet) {
                   return packet.publish.value_or(usual) == targets::Publish::all;
               });
    };
    for (const std::string& name : running("DECOM")) {
        for (const std::string& target : targets_of("DECOM", name)) {
            if (target != targets::unknown_name && has_decom_streams(plugin.catalog->find(target))) {
                return with_delay_note(
                    fmt::format("COSMOS's service {}__DECOM__{} is running for {}, and would double its DECOM entries. "
                                "Stop that service, or leave the decoding to it with --publish raw",
                                keys_.scope(), name, target));
            }
        }
    }
    return "";
}

}  // namespace groundgate::gateway
