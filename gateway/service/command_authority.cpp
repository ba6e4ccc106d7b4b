#include "gateway/service/command_authority.hpp"

#include <utility>

namespace groundgate::gateway {

std::string CommandAuthority::cosmos_rival_to(const targets::Plugin& plugin) const {
    const std::string rival = parts_.cosmos.rival_interface(plugin);
    return rival.empty() ? parts_.cosmos.rival_decoder(plugin, publish_) : rival;
}

const std::string& CommandAuthority::rival() const {
    const std::string& sender = parts_.dispatcher.safeguards().authority().rival;
    return sender.empty() ? cosmos_rival_ : sender;
}

void CommandAuthority::review_cosmos() {
    const std::string rival = cosmos_rival_to(*parts_.plugin);
    if (std::exchange(cosmos_rival_, rival) != rival && !rival.empty()) {
        parts_.log.error("{}", rival);
    }
    review();
}

void CommandAuthority::review() {
    const Claims& claims = parts_.claims;
    cosmos_rival_ = cosmos_rival_.empty() ? "" : cosmos_rival_to(*parts_.plugin);
    const std::string rival = claims.rival().empty() ? parts_.cosmos.rival_interface(*parts_.plugin) : claims.rival();
    if (rival.empty() != parts_.dispatcher.safeguards().authority().rival.empty()) {
        rival.empty() ? parts_.log.info("the other sender is gone, so commands are taken again")
                      : parts_.log.error("no command will be sent: {}", rival);
    }
    parts_.dispatcher.set_authority({.rival = rival, .claim_ends_at = claims.held_until()}, Now::read());
    if (rival.empty() && !claims.is_held() && parts_.requests.is_open()) {
        parts_.log.warn("the claims could not be renewed, so no request is taken from Redis until they are");
    }
    parts_.requests.allow(rival.empty() && claims.is_held());
}

void CommandAuthority::tell_what_is_left_to_cosmos() const {
    for (const targets::Target& target : parts_.plugin->catalog->targets()) {
        if (target.name != targets::unknown_name && parts_.cosmos.has_installed_target(target.name)) {
            parts_.log.warn("{}: COSMOS's definitions in Redis stay as they are; keep the plugin the same in both",
                            target.name);
        }
        if (target.name != targets::unknown_name && parts_.cosmos.serves(target.name)) {
            parts_.log.warn("{}: COSMOS has services for it, so its streams are theirs to trim", target.name);
        }
    }
}

}  // namespace groundgate::gateway
