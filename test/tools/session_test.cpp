#include "tools/simulator/session.hpp"

#include <random>

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"

namespace groundgate::simulator {
namespace {

using test::hex;

using namespace std::chrono_literals;

constexpr std::size_t no_limit = std::size_t{1} << 30;

TEST(Session, KeepsItsRateHoweverUnevenlyItIsWoken) {
    const auto camera = make_camera();
    Session session(*camera, {}, 0s, 0);
    ASSERT_TRUE(session.receive(hex("10C8 C000 0009 00C8  00000BB9 00000001"), 0s));  // 3,001 a second.
    std::mt19937 random(3);
    for (SimTime now = 0s; now < 3s; now += std::chrono::microseconds(random() % 50'000)) {
        session.produce(now, no_limit);
    }
    session.produce(3s, no_limit);
    EXPECT_EQ(session.output().size(), 3 * 3001 * 56U);
}

TEST(Session, AnswersGetStatsWithOnePacket) {
    const auto camera = make_camera();
    Session session(*camera, {1'800'000'000'000'000'000}, 0s, 0);
    ASSERT_TRUE(session.receive(hex("10C8 C000 0001 00CA"), 2s));
    EXPECT_EQ(session.output(),
              hex("0864 C000 0031 6B49D202 00000000 0001  00000001 3F000000 00000001 00000000 00000000"
                  "0000000000000008 0000000000000000 00000002"));
}

TEST(Session, ProducesNoMoreThanTheSocketHasRoomFor) {
    const auto camera = make_camera();
    Session session(*camera, {}, 0s, 0);
    ASSERT_TRUE(session.receive(hex("10C8 C000 0009 00C8  FFFFFFFF 00000001"), 0s));
    session.produce(1s, 560);
    EXPECT_EQ(session.output().size(), 560U);
}

}  // namespace
}  // namespace groundgate::simulator
