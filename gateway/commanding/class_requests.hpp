#pragma once

#include "gateway/commanding/dispatcher.hpp"
#include "gateway/hosts/host_context.hpp"

namespace groundgate::gateway {

/// Answers the calls of `cmd` and `tlm` that a plugin's code makes. Nobody is there to confirm a hazard, so its
/// commands pass every check, whichever form of `cmd` it uses.
class ClassRequests {
public:
    ClassRequests(const SharedDefinitions& definitions, CurrentValues& current_values, const LatestValues& values,
                  Dispatcher& dispatcher)
        : definitions_(definitions), current_values_(current_values), values_(values), dispatcher_(dispatcher) {}

    void serve(const accessors::Value& call, const std::string& user, const HostContext::Reply& reply);

private:
    void send(const accessors::Value& call, const std::string& user, const HostContext::Reply& reply);
    void read_command(const accessors::Value& call, CommandOrder& order) const;
    accessors::Value read_item(const accessors::Value& call) const;
    const targets::Packet& packet_with(const std::vector<std::string>& names) const;

    const SharedDefinitions& definitions_;
    CurrentValues& current_values_;
    const LatestValues& values_;
    Dispatcher& dispatcher_;
};

}  // namespace groundgate::gateway
