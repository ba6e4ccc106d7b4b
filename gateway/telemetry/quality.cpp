#include "gateway/telemetry/quality.hpp"

#include <array>

#include <fmt/core.h>

namespace groundgate::gateway {

std::string_view name_of(Quality quality) {
    constexpr auto names =
        std::to_array<std::string_view>({"live", "stale", "unreadable", "overridden", "never_received"});
    return names[static_cast<std::size_t>(quality)];
}

PacketQuality judge_packet(const Reception& reception, const Cadence& cadence, std::string_view doubt, Instant now) {
    PacketQuality result{.age = now - reception.time, .period = cadence.period(), .patience = cadence.patience()};
    if (reception.origin == Origin::journal) {
        result.why = "it came before the gateway started";
    } else if (!doubt.empty()) {
        result.why = doubt;
    } else if (result.age > result.patience) {
        result.is_only_overdue = true;
        const double period = to_seconds(result.period.value_or(Duration()));
        result.why = !result.period ? fmt::format("none has come for over {} s", to_seconds(result.patience))
                     : period < 0.1 ? "it usually comes many times a second"
                                    : fmt::format("it usually comes every {:.{}f} s", period, period < 10 ? 1 : 0);
    }
    result.quality = result.why.empty() ? Quality::live : Quality::stale;
    return result;
}

}  // namespace groundgate::gateway
