#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// The name of the target, and of its one packet, that takes whatever nothing else claims.
inline constexpr std::string_view unknown_name = "UNKNOWN";

/// A target's telemetry packets or its commands, in order of definition.
class PacketList {
public:
    /// The name is in upper case.
    const Packet* find(std::string_view name) const;
    Packet* find(std::string_view name);
    /// The same, or else by an alias.
    const Packet* resolve(std::string_view name) const;
    /// Replaces any packet of the same name.
    Packet& add(Packet packet);

    std::size_t size() const { return packets_.size(); }
    auto begin() const { return packets_.begin(); }
    auto end() const { return packets_.end(); }
    auto begin() { return packets_.begin(); }
    auto end() { return packets_.end(); }

private:
    std::vector<Packet> packets_;
    NameIndex positions_;
};

struct LimitsGroup {
    std::string name;
    Array items;  ///< Each is [target, packet, item].
};

/// What stored telemetry does to limits: the same as live; events but no current state; or nothing.
enum class StoredLimits { process, log, disable };
inline constexpr std::array<std::string_view, 3> stored_limits_names{"PROCESS", "LOG", "DISABLE"};

struct Target {
    std::string name;
    std::string folder_name;
    std::string language = "ruby";
    StoredLimits stored_limits = StoredLimits::log;
    std::vector<std::string> ignored_items;  ///< Hints for displays.
    std::vector<std::string> ignored_parameters;
    std::vector<LimitsGroup> limits_groups;
    PacketList telemetry;
    PacketList commands;

    const PacketList& packets(PacketKind kind) const { return kind == PacketKind::command ? commands : telemetry; }
    PacketList& packets(PacketKind kind) { return kind == PacketKind::command ? commands : telemetry; }
};

/// Every definition of a plugin. It never changes, so pointers into it hold for as long as it does.
class Catalog {
public:
    /// Adds the target UNKNOWN, and numbers the packets.
    explicit Catalog(std::vector<Target> targets);
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;

    /// UNKNOWN is last.
    const std::vector<Target>& targets() const { return targets_; }
    /// The name is in upper case.
    const Target* find(std::string_view target_name) const;

    /// By Packet::index.
    const std::vector<const Packet*>& packets() const { return packets_; }
    const Packet& unknown(PacketKind kind) const { return *targets_.back().packets(kind).begin(); }

private:
    std::vector<Target> targets_;
    NameIndex positions_;
    std::vector<const Packet*> packets_;
};

}  // namespace groundgate::targets
