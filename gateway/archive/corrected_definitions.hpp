#pragma once

#include <map>

#include "gateway/journal/definitions.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "gateway/telemetry/processors.hpp"

namespace groundgate::gateway {

/// A plugin's definitions, standing in for those with which packets were recorded.
class CorrectedDefinitions {
public:
    explicit CorrectedDefinitions(std::shared_ptr<const targets::Plugin> plugin) : plugin_(std::move(plugin)) {}

    const targets::Catalog& catalog() const { return *plugin_->catalog; }
    /// Definitions with the plugin's packets, but with the names of the links that `recorded` has, since records refer
    /// to those.
    SharedDefinitions in_place_of(const Definitions& recorded) const;
    /// The packet of the same name. Null if there is none, or if it was unknown: then it has to be identified.
    const targets::Packet* counterpart(const targets::Packet& recorded) const;
    /// UNKNOWN if nothing matches.
    const targets::Packet& identify(accessors::ByteView bytes, targets::PacketKind kind, std::string_view link);
    /// Replaces what the recorded definitions had worked out: processors' results and held limits states. The annex is
    /// valid until the next call.
    void work_out_again(const Definitions& definitions, Record& record);

private:
    std::shared_ptr<const targets::Plugin> plugin_;
    std::map<std::string, PacketLookup, std::less<>> lookups_;  ///< By link.
    Processors processors_;
    targets::PacketBytes bytes_;
};

}  // namespace groundgate::gateway
