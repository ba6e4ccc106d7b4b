#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "gateway/commanding/cop1_supervisor.hpp"
#include "gateway/interfaces/automatic_commands.hpp"
#include "gateway/interfaces/router.hpp"
#include "gateway/io/data_directory.hpp"
#include "gateway/telemetry/intake.hpp"

namespace groundgate::gateway {

/// An INTERFACE or a ROUTER as it runs: its link, and what belongs to that link alone. An interface reads telemetry
/// and writes commands. A router, which faces operators' tools, does the reverse.
class Interface {
public:
    struct Parts {
        EventLoop& loop;
        Log& log;
        ClientBudget& client_budget;
        const DataDirectory& directory;
        const SharedDefinitions& definitions;  ///< Those in use.
        PacketRecorder& recorder;
        DecodeWorker& decode_worker;
        Dispatcher& dispatcher;
        JournalWriter& journal;
        Alarms& alarms;
        HostContext& hosts;
        std::function<void(const Interface&)> on_change;  ///< Follows each change of state and each read or write.
    };

    Interface(const Parts& parts, LinkConfig config);

    /// After each change of the definitions. `identification` must last until the next.
    void use(Identification& identification);
    /// Refuses the commands that are still waiting, too.
    void disconnect(const std::string& reason);
    /// For a router: passes on the packet if it is of one of its targets.
    void forward(const targets::Packet& packet, const Record& record);

    const std::string& name() const { return config_.name(); }
    const LinkConfig& config() const { return config_; }
    bool is_router() const { return config_.is_router; }
    Link& link() { return link_; }
    const Link& link() const { return link_; }
    WireTap& tap() { return tap_; }
    // Null for a router.
    Intake* intake() const { return intake_.get(); }
    CommandQueue* queue() const { return queue_.get(); }
    /// Null unless it has COP-1.
    Cop1Supervisor* cop1() const { return cop1_.get(); }
    /// Null for an interface.
    const RouterIntake* router_intake() const { return router_intake_.get(); }

private:
    LinkParts link_parts(const Parts& parts);

    LinkConfig config_;
    std::unique_ptr<Intake> intake_;
    std::unique_ptr<RouterIntake> router_intake_;
    WireTap tap_;
    Link link_;
    std::unique_ptr<CommandQueue> queue_;
    std::unique_ptr<Cop1Supervisor> cop1_;
    AutomaticCommands automatic_commands_;
};

}  // namespace groundgate::gateway
