// SCHEDULES says how many schedules to run, and SEED the seed of the first.
#include <cstdlib>
#include <iostream>

#include <gtest/gtest.h>

#include "test/simulation/schedule.hpp"
namespace groundgate::test {
namespace {

std::uint64_t number_from_environment(const char* name, std::uint64_t fallback) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : fallback;
}

template <typename Run>
void run_schedules(const Run& run, std::initializer_list<const char*> expected_endings) {
    const std::uint64_t first = number_from_environment("SEED", 1);
    const std::uint64_t count = number_from_environment("SCHEDULES", USUAL_SCHEDULES);
    std::map<std::string, int> endings;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const std::string failure = run(seed, endings);
        ASSERT_TRUE(failure.empty()) << failure << "\nTo replay it: SEED=" << seed
                                     << " SCHEDULES=1 build/test/simulation";
    }
    for (const auto& [ending, commands] : endings) {
        std::cout << commands << " commands: " << ending << '\n';
    }
    // Schedules that never reach a case say nothing about it.
    for (const char* ending : expected_endings) {
        EXPECT_TRUE(count < USUAL_SCHEDULES || endings.contains(ending)) << "no command ended as " << ending;
    }
}

TEST(Simulation, NoCommandGoesTwiceLateOrWhileBarredAndNoSettingIsLost) {
    run_schedules(run_schedule,
                  {"written", "answered", "unanswered", "uncertain", "uncertain after all", "disabled", "inhibited",
                   "target_disabled", "rival", "too_old", "redefined", "not_connected", "cannot_journal", "stopped"});
}

TEST(Simulation, NoStageIsCreditedWronglyAndNoInterlockFiresTwiceOrIsLostInSilence) {
    run_schedules(run_pass_schedule,
                  {"accepted", "completed", "failed", "timed_out", "unknown", "precondition", "too_old",
                   "completed, from the queue", "failed, from the queue", "expired, from the queue",
                   "accepted, from the interlock", "unknown, from the interlock", "not_connected, from the interlock"});
}

TEST(Simulation, UnderCop1NoCommandIsAcceptedTwiceOrOutOfOrderAndEveryHistoryIsTrue) {
    run_schedules(run_radio_schedule,
                  {"acknowledged", "acknowledged, after a retransmission", "uncertain, and accepted",
                   "uncertain, and not accepted", "written, in bypass", "cop1", "inhibited", "too_old", "stopped"});
}

}  // namespace

}  // namespace groundgate::test
