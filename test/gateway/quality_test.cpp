#include "gateway/telemetry/quality.hpp"

#include <gtest/gtest.h>

#include "gateway/io/rate_meter.hpp"

namespace groundgate::gateway {
namespace {

Instant second(double seconds) {
    return Instant() + from_seconds(1000 + seconds);
}

/// A packet type on a made-up clock.
struct PeriodicPacket {
    Cadence cadence;
    Reception last;

    void arrive(double first, double period, int times) {
        for (int index = 0; index < times; ++index) {
            last = {Origin::link, second(first + index * period)};
            cadence.note(last.time);
        }
    }
    Quality at(double seconds) const { return judge_packet(last, cadence, "", second(seconds)).quality; }
};

TEST(Quality, APacketGoesStaleByItsOwnPeriod) {
    PeriodicPacket fast;
    fast.arrive(0, 0.5, 21);
    EXPECT_EQ(fast.at(12), Quality::live);
    EXPECT_EQ(fast.at(12.5), Quality::stale);
    EXPECT_EQ(judge_packet(fast.last, fast.cadence, "", second(13)).why, "it usually comes every 0.5 s");

    PeriodicPacket slow;
    slow.arrive(0, 60, 3);
    EXPECT_EQ(slow.at(120 + 150), Quality::live);
    EXPECT_EQ(slow.at(120 + 152), Quality::stale);
}

TEST(Quality, WithNoPeriodYetAPacketLastsThirtySeconds) {
    PeriodicPacket packet;
    packet.arrive(0, 0.001, 5);
    EXPECT_EQ(packet.at(29), Quality::live);
    EXPECT_EQ(packet.at(31), Quality::stale);
}

TEST(Quality, BurstsCountByTheGapBetweenThem) {
    PeriodicPacket packet;
    for (int burst = 0; burst < 4; ++burst) {
        packet.arrive(burst * 10, 0.01, 20);
    }
    EXPECT_EQ(packet.at(39.9), Quality::live);
    EXPECT_EQ(packet.at(57), Quality::stale);
}

TEST(Quality, AnOutageIsNotTakenForThePeriodButALastingChangeIs) {
    PeriodicPacket packet;
    packet.arrive(0, 1, 6);
    packet.arrive(600, 1, 1);
    EXPECT_EQ(packet.at(604), Quality::stale);
    packet.arrive(620, 20, 2);
    EXPECT_EQ(packet.at(660), Quality::live);
}

TEST(Quality, APacketIsStaleAtOnceIfItsLinkIsDownOrItIsFromAnEarlierRun) {
    const Instant now = second(0);
    EXPECT_EQ(judge_packet({Origin::link, now}, {}, "A is not connected", now).why, "A is not connected");
    EXPECT_EQ(judge_packet({Origin::journal, now}, {}, "", now).quality, Quality::stale);
    EXPECT_EQ(judge_packet({Origin::link, now}, {}, "", now).quality, Quality::live);
}

TEST(RateMeter, ReadsASteadyRateExactlyAtEveryMoment) {
    for (const double period : {10.0, 1.0, 1.0 / 6, 0.001}) {
        RateMeter meter;
        for (std::uint64_t total = 0; static_cast<double>(total) * period < 40; ++total) {
            const double time = static_cast<double>(total) * period;
            meter.sample(total, second(time));
            for (const double share : {0.0, 0.02, 0.5, 0.99}) {
                const double rate = meter.per_second(total + 1, second(time + share * period));
                ASSERT_TRUE(time < 10 || std::abs(rate * period - 1) < 0.001) << rate << " at " << time;
            }
        }
    }
}

TEST(RateMeter, MakesNoRateOfOnePacket) {
    RateMeter meter;
    meter.sample(0, second(0));
    EXPECT_EQ(meter.per_second(1, second(0.2)), 0);
}

TEST(RateMeter, FollowsAChangeAndFallsToZero) {
    RateMeter meter;
    std::uint64_t total = 0;
    for (int tick = 0; tick < 200; ++tick) {
        meter.sample(total, second(tick * 0.1));
        total += tick < 100 ? 1000 : 10;
    }
    EXPECT_NEAR(meter.per_second(total, second(20)), 100, 1);
    EXPECT_EQ(meter.per_second(total, second(30)), 0);
}

}  // namespace
}  // namespace groundgate::gateway
