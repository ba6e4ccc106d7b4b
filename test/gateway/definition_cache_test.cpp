#include "gateway/cosmos/definition_cache.hpp"

#include <thread>
#include <utility>

#include <gmock/gmock.h>

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): names this short allocate nothing.
const DefinitionName heat{targets::PacketKind::command, "LAB", "HEAT"};

std::string described_as(std::string_view description) {
    return fmt::format(R"({{"endianness":"BIG_ENDIAN","accessor":"BinaryAccessor","description":"{}"}})", description);
}

struct CountingSource : DefinitionSource {
    std::optional<std::string> load(const DefinitionName& /*name*/) override {
        ++loads;
        return json;
    }
    void save(const DefinitionName& /*name*/, const std::string& saved) override { json = saved; }
    bool take_change_notice() override { return std::exchange(notice, false); }

    std::optional<std::string> json = described_as("old");
    int loads = 0;
    bool notice = false;
};

TEST(DefinitionCache, KeepsAnEntryForTenSeconds) {
    CountingSource source;
    Instant now;
    DefinitionCache cache(source, [&] { return now; });
    cache.find(heat);
    source.json = described_as("new");
    now += 9999ms;
    EXPECT_EQ(cache.find(heat)->description, "old");
    now += 1ms;
    EXPECT_EQ(cache.find(heat)->description, "new");
    EXPECT_EQ(source.loads, 2);
}

TEST(DefinitionCache, DropsAnEntryAtOnceWhenItChanges) {
    CountingSource source;
    DefinitionCache cache(source, [] { return Instant(); });
    cache.find(heat);
    cache.save(heat, described_as("saved"));
    EXPECT_EQ(cache.find(heat)->description, "saved");
    source.json = std::nullopt;
    source.notice = true;
    EXPECT_EQ(cache.find(heat), nullptr);
}

TEST(DefinitionCache, NeverGivesAThreadLessThanItHasSaved) {
    CountingSource source;
    DefinitionCache cache(source, [] { return Instant(); });
    const std::jthread reader([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            cache.find(heat);
        }
    });
    for (int version = 0; version < 500; ++version) {
        cache.save(heat, described_as(std::to_string(version)));
        ASSERT_EQ(cache.find(heat)->description, std::to_string(version));
    }
}

}  // namespace
}  // namespace groundgate::gateway
