#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "targets/model/packet.hpp"

namespace groundgate::gateway {

/// The name of everything that groundgate keeps in Redis. docs/redis.md describes each.
class Keys {
public:
    using PacketKind = targets::PacketKind;

    explicit Keys(std::string scope) : scope_(std::move(scope)) {}

    const std::string& scope() const { return scope_; }

    // COSMOS's streams.
    std::string raw_stream(PacketKind kind, std::string_view target, std::string_view packet) const {
        return fmt::format("{}__{}__{{{}}}__{}", scope_, by_kind(kind, "TELEMETRY", "COMMAND"), target, packet);
    }
    std::string decoded_stream(PacketKind kind, std::string_view target, std::string_view packet) const {
        return fmt::format("{}__{}__{{{}}}__{}", scope_, by_kind(kind, "DECOM", "DECOMCMD"), target, packet);
    }
    /// Ours, in the same style.
    std::string packed_stream(std::string_view target, std::string_view packet) const {
        return fmt::format("{}__PACKED__{{{}}}__{}", scope_, target, packet);
    }
    /// All that a packet type may have entries in.
    std::vector<std::string> streams(PacketKind kind, std::string_view target, std::string_view packet) const {
        std::vector keys{raw_stream(kind, target, packet), decoded_stream(kind, target, packet)};
        if (kind == PacketKind::telemetry) {
            keys.push_back(packed_stream(target, packet));
        }
        return keys;
    }
    std::string requests(std::string_view target) const { return fmt::format("{{{}__CMD}}TARGET__{}", scope_, target); }
    std::string acks(std::string_view target) const { return fmt::format("{{{}__ACKCMD}}TARGET__{}", scope_, target); }
    std::string directives(std::string_view interface) const {
        return fmt::format("{{{}__CMD}}INTERFACE__{}", scope_, interface);
    }
    std::string directive_acks(std::string_view interface) const {
        return fmt::format("{{{}__ACKCMD}}INTERFACE__{}", scope_, interface);
    }
    std::string limits_events() const { return scope_ + "__openc3_limits_events"; }
    std::string log_messages() const { return scope_ + "__openc3_log_messages"; }

    // COSMOS's tables.
    std::string current_values(std::string_view target) const { return fmt::format("{}__tlm__{}", scope_, target); }
    std::string overrides(std::string_view target) const { return fmt::format("{}__override__{}", scope_, target); }
    std::string counts(PacketKind kind, std::string_view target) const {
        return fmt::format("{}__{}__{{{}}}", scope_, by_kind(kind, "TELEMETRYCNTS", "COMMANDCNTS"), target);
    }
    std::string definitions(PacketKind kind, std::string_view target) const {
        return fmt::format("{}__{}__{}", scope_, by_kind(kind, "openc3tlm", "openc3cmd"), target);
    }
    std::string all_items(std::string_view target) const {
        return definitions(PacketKind::telemetry, target) + "__allitems";
    }
    std::string packets_by_item(std::string_view target) const {
        return fmt::format("{}__{}__item_to_packet_map", scope_, target);
    }
    std::string targets() const { return scope_ + "__openc3_targets"; }
    std::string interfaces() const { return scope_ + "__openc3_interfaces"; }
    std::string interface_status() const { return scope_ + "__openc3_interface_status"; }
    std::string router_status() const { return scope_ + "__openc3_router_status"; }
    std::string current_limits() const { return scope_ + "__current_limits"; }
    std::string limits_settings() const { return scope_ + "__current_limits_settings"; }
    std::string limits_sets() const { return scope_ + "__limits_sets"; }
    std::string limits_groups() const { return scope_ + "__limits_groups"; }

    /// In the tables of limits.
    static std::string item_field(std::string_view target, std::string_view packet, std::string_view item) {
        return fmt::format("{}__{}__{}", target, packet, item);
    }
    static constexpr std::string_view scopes = "openc3_scopes";
    static constexpr std::string_view services = "openc3_microservices";
    std::string service_status() const { return scope_ + "__openc3_microservice_status"; }

    /// Of one of a packet's streams, and empty for any other key.
    static std::string_view target_in(std::string_view stream) {
        const std::size_t start = stream.find("__{");
        const std::size_t end = stream.find("}__", start);
        return end != std::string_view::npos ? stream.substr(start + 3, end - start - 3) : "";
    }

    // Our own. The next two share the slot of the requests.
    std::string claims() const { return fmt::format("{{{}__CMD}}__groundgate__claims", scope_); }
    std::string requests_counted() const { return fmt::format("{{{}__CMD}}__groundgate__requests_counted", scope_); }
    std::string positions(std::string_view target) const {
        return fmt::format("{}__groundgate__position__{{{}}}", scope_, target);
    }

    std::string command_stages() const { return scope_ + "__command_stages"; }
    std::string installed() const { return scope_ + "__groundgate__installed"; }

    /// The braces put it on the node of its hash, so that a cluster loses both or neither.
    static std::string settings_markers(std::string_view hash) {
        return fmt::format("{{{}}}__groundgate__settings", hash);
    }
    // Channels, which name the database because Redis shares them among all. On a cluster, their subscribers meet on
    // the node that has the claims.
    std::string control_channel(int database) const {
        return fmt::format("{}__groundgate__control__{}", scope_, database);
    }
    std::string definitions_channel(int database) const {
        return fmt::format("{}__groundgate__definitions__{}", scope_, database);
    }

private:
    static std::string_view by_kind(PacketKind kind, std::string_view telemetry, std::string_view command) {
        return kind == PacketKind::telemetry ? telemetry : command;
    }

    std::string scope_;
};

}  // namespace groundgate::gateway
