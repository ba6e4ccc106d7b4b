#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/cosmos/keys.hpp"
#include "gateway/redis/resp.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// What a COSMOS on the same Redis has installed and is running, in our scope.
class CosmosServices {
public:
    /// The member by which the targets and interfaces that we store are told from those of COSMOS.
    static constexpr std::string_view own_mark = "groundgate";

    explicit CosmosServices(const Keys& keys) : keys_(keys) {}

    // Each takes the reply to an HGETALL.
    void read_registry(Reply fields);
    void read_status(Reply fields);
    void read_targets(Reply fields);
    void read_interfaces(Reply fields);

    bool has_installed_target(const std::string& name) const { return targets_.contains(name); }
    bool has_installed_interface(const std::string& name) const { return interfaces_.contains(name); }
    /// Whether it has a service, running or not, that reads the target's streams.
    bool serves(const std::string& target) const;
    /// Its services trim such a stream themselves, once they have archived it.
    bool archives(std::string_view stream) const;

    // Each says which running service is in the way and what to change, or nothing.
    std::string rival_interface(const targets::Plugin& plugin) const;
    std::string rival_decoder(const targets::Plugin& plugin, targets::Publish usual) const;

private:
    /// The names, as in `SCOPE__KIND__NAME`, of the running services of a kind.
    std::vector<std::string> running(std::string_view kind) const;
    std::set<std::string> targets_of(std::string_view kind, const std::string& name) const;

    const Keys& keys_;
    std::map<std::string, std::set<std::string>> registry_;    ///< Each service's targets.
    std::map<std::string, accessors::Time> heartbeats_;        ///< Of those that have not said that they ended.
    std::map<std::string, std::set<std::string>> interfaces_;  ///< With their targets.
    std::set<std::string> targets_;
};

}  // namespace groundgate::gateway
