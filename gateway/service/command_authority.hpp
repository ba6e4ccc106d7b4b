#pragma once

#include <memory>
#include <string>

#include "gateway/cosmos/cosmos_services.hpp"
#include "gateway/cosmos/request_reader.hpp"

namespace groundgate::gateway {

/// Decides whether this gateway may command its targets, given the others that serve them: gateways, which hold claims,
/// and COSMOS's own services.
class CommandAuthority {
public:
    struct Parts {
        Log& log;
        const std::shared_ptr<const targets::Plugin>& plugin;  ///< The one in use.
        const CosmosServices& cosmos;
        const Claims& claims;
        Dispatcher& dispatcher;
        RequestReader& requests;
    };

    CommandAuthority(const Parts& parts, targets::Publish publish) : parts_(parts), publish_(publish) {}

    /// The running service of COSMOS that is in this plugin's way, in words, or nothing.
    std::string cosmos_rival_to(const targets::Plugin& plugin) const;
    /// The one that was last found for the plugin in use.
    const std::string& cosmos_rival() const { return cosmos_rival_; }
    /// Any, for `status`.
    const std::string& rival() const;

    /// Tells the dispatcher and the request reader what they may do. A service that was killed says no more, so this
    /// is also for each renewal of the claims.
    void review();
    /// The same, after COSMOS's services have changed.
    void review_cosmos();
    void tell_what_is_left_to_cosmos() const;

private:
    Parts parts_;
    targets::Publish publish_;
    std::string cosmos_rival_;
};

}  // namespace groundgate::gateway
