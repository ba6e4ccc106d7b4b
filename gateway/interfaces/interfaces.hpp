#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gateway/interfaces/interface.hpp"

namespace groundgate::gateway {

/// The plugin's interfaces and routers, kept in step with reloads and with what operators have set.
class Interfaces {
public:
    using List = std::vector<std::unique_ptr<Interface>>;

    struct Changes {
        std::vector<std::string> added;
        std::vector<std::string> changed;
        std::vector<std::string> removed;
    };

    /// An interface has stopped for good. `is_removed` if the plugin no longer has one of its name.
    using EndHandler = std::function<void(const Interface&, bool is_removed)>;

    Interfaces(Interface::Parts parts, CurrentSettings& settings, EndHandler on_end);
    Interfaces(const Interfaces&) = delete;
    Interfaces& operator=(const Interfaces&) = delete;

    /// Takes up the definitions in use, and these links. One whose lines are the same is left as it is.
    Changes apply(const std::vector<LinkConfig>& links);
    /// Connects the links, and from now on any that are added.
    void start();
    void stop();
    void resume_reading();

    const List& interfaces() const { return interfaces_; }
    const List& routers() const { return routers_; }
    // Null if there is none.
    Interface* find_interface(std::string_view name) const;
    Interface* find_router(std::string_view name) const;

    // For operators. Each changes a setting, and throws std::runtime_error if it cannot be done.
    void connect(Interface& interface, const std::string& user);
    void disconnect(Interface& interface, const std::string& user);
    void inhibit(const Interface& interface, bool inhibited, const std::string& user);
    /// It does nothing if `directive` is empty. Gives the state of COP-1.
    static accessors::Value direct_cop1(Interface& interface, std::string_view directive, std::string_view value,
                                        const std::string& user);
    struct Directions {
        bool commands;
        bool telemetry;
    };
    void enable_target(Interface& interface, const std::string& target, Directions directions, bool enabled,
                       const std::string& user);

    bool is_inhibited(const Interface& interface) const;
    /// `kind` is target_commands or target_telemetry.
    bool is_enabled(const Interface& interface, SettingKind kind, const targets::MappedTarget& target) const;

private:
    void start(Interface& interface);
    void end(Interface& interface, const std::string& reason, bool is_removed);
    void apply_telemetry_settings(Interface& interface);
    void listen_for_routers();
    void route_clcws();

    Interface::Parts parts_;
    CurrentSettings& settings_;
    EndHandler on_end_;
    std::unique_ptr<Identification> identification_;
    List interfaces_;
    List routers_;
    bool has_started_ = false;
};

}  // namespace groundgate::gateway
