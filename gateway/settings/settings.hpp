#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "accessors/value.hpp"
#include "gateway/journal/record.hpp"

namespace groundgate::gateway {

/// Each comment gives what the setting's names are and, after the colon, its value. A null value leaves things as the
/// plugin's files have them.
enum class SettingKind : std::uint8_t {
    inhibited,            ///< Interface: true.
    interface_connected,  ///< Interface: true or false.
    router_connected,     ///< Router: the same.
    target_commands,      ///< Interface and target: whether they are enabled.
    target_telemetry,     ///< The same.
    command_disabled,     ///< Target and command: true.
    /// Target: true. An earlier version kept its disabled commands only in Redis, which has yet to be read.
    disabled_commands_unknown,
    critical_commanding,  ///< No names: COSMOS's mode for the scope, NORMAL or ALL.
    limits_set,           ///< No names: the name of the active set.
    definition_limits,    ///< Target, packet and item: JSON for update_limits(), from its definition in Redis.
    limits,               ///< The same, as scripts set them. They apply on top of definition_limits.
    overridden,           ///< Target, packet and item: what scripts see, by RAW, CONVERTED and FORMATTED.
};

std::string_view name_of(SettingKind kind);
/// Whether it can stop a command.
inline bool is_safeguard(SettingKind kind) {
    return kind < SettingKind::limits_set;
}
/// Whether it has a part in a packet's limits states.
inline bool is_about_limits(SettingKind kind) {
    return kind >= SettingKind::limits_set && kind <= SettingKind::limits;
}

struct SettingName {
    SettingKind kind;
    std::array<std::string, 3> names;  ///< Those that the kind does not use are empty.

    /// The names, with spaces between.
    std::string subject() const;
    bool operator==(const SettingName&) const = default;
};

/// The last change to one setting. It is kept even if it only undid an earlier change, since a Redis that has lost data
/// may come back with the earlier value.
struct Setting {
    accessors::Value value;
    std::string user;
    accessors::Time time;
    std::uint64_t version = 0;  ///< Rises with each change to any setting.
};

/// What operators had changed, over the plugin's files, at one place in the journal.
class Settings {
public:
    /// Allows a look-up without copying the names.
    struct Order {
        using is_transparent = void;
        using View = std::tuple<SettingKind, std::string_view, std::string_view, std::string_view>;

        static View view(const View& name) { return name; }
        static View view(const SettingName& name) { return {name.kind, name.names[0], name.names[1], name.names[2]}; }
        bool operator()(const auto& left, const auto& right) const { return view(left) < view(right); }
    };
    using Map = std::map<SettingName, Setting, Order>;

    struct Range {
        Map::const_iterator first;
        Map::const_iterator last;

        auto begin() const { return first; }
        auto end() const { return last; }
        bool empty() const { return first == last; }
    };

    /// From JournalState::settings_json().
    static Settings from_json(std::string_view json);
    /// Takes up any change that the record holds. A reader of the journal passes each record through this.
    void follow(const Record& record);
    /// Returns it as the journal keeps it.
    accessors::Member set(const SettingName& name, Setting setting);

    /// Null if there has never been a change.
    const Setting* find(const SettingName& name) const;
    const accessors::Value& value(SettingKind kind, std::string_view first = "", std::string_view second = "",
                                  std::string_view third = "") const;
    /// Those of a kind whose names start with these.
    Range under(SettingKind kind, std::string_view first = "", std::string_view second = "") const;
    const Map& all() const { return settings_; }

    std::uint64_t version() const { return version_; }
    /// Of the last change that is about limits.
    std::uint64_t limits_version() const { return limits_version_; }

private:
    void merge(std::string_view json);
    void store(const SettingName& name, Setting setting);

    Map settings_;
    std::uint64_t version_ = 0;
    std::uint64_t limits_version_ = 0;
};

}  // namespace groundgate::gateway
