#include "gateway/commanding/command.hpp"

namespace groundgate::gateway {

std::string describe_outcome(const Outcome& outcome) {
    if (outcome.is_verification()) {
        constexpr auto words =
            std::to_array<std::string_view>({"Acknowledged on board", "Accepted", "Completed", "Failed", "Timed out",
                                             "No failure", "Its fate is unknown"});
        const auto index = static_cast<std::size_t>(outcome.stage) - static_cast<std::size_t>(Stage::acknowledged);
        return fmt::format("{}: {}", words[index], outcome.reason);
    }
    const std::string_view prefix = outcome.stage == Stage::uncertain       ? uncertain_prefix
                                    : outcome.stage == Stage::unanswered    ? unanswered_prefix
                                    : outcome.refusal == Refusal::hazardous ? "It is hazardous: "
                                                                            : "";
    return std::string(prefix).append(outcome.reason);
}

}  // namespace groundgate::gateway
