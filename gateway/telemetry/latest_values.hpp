#pragma once

#include "gateway/telemetry/current_values.hpp"
#include "targets/operations/condition.hpp"

namespace groundgate::gateway {

/// Reads the current value of a condition's operand, and says how far it can be trusted.
class LatestValues {
public:
    /// For a packet of the definitions in use. Only the wiring knows the links, which have a say in it.
    using JudgePacket = std::function<PacketQuality(const targets::Packet&, Now)>;

    struct Found {
        targets::Reading reading;  ///< As the instrument sent it.
        PacketQuality quality;
        bool is_made_up = false;     ///< Its packet was injected.
        bool is_overridden = false;  ///< Operators see another value.

        bool is_live() const { return quality.quality == Quality::live && !is_made_up && !reading.value.is_null(); }
    };

    LatestValues(const SharedDefinitions& definitions, const Settings& settings, CurrentValues& current_values,
                 JudgePacket judge)
        : definitions_(definitions), settings_(settings), current_values_(current_values), judge_(std::move(judge)) {}

    /// From whichever of the sources came last.
    Found read(std::span<const targets::ItemName> sources, bool is_raw, Now now) const;

private:
    const SharedDefinitions& definitions_;
    const Settings& settings_;
    CurrentValues& current_values_;
    JudgePacket judge_;
};

}  // namespace groundgate::gateway
