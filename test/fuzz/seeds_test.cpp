#include <filesystem>

#include <gtest/gtest.h>

#include "gateway/io/file.hpp"
#include "test/fuzz/targets.hpp"

namespace groundgate::fuzz {
namespace {

TEST(FuzzTargets, SurviveTheirSeeds) {
    for (const Target& target : all_targets) {
        int seeds = 0;
        for (const auto& seed : std::filesystem::directory_iterator(std::filesystem::path(FUZZ_SEEDS) / target.name)) {
            EXPECT_NO_THROW(target.run(gateway::read_whole_file(seed.path()))) << seed.path();
            ++seeds;
        }
        EXPECT_GT(seeds, 0) << target.name;
    }
}

}  // namespace
}  // namespace groundgate::fuzz
