// The two halves of COP-1, by the tables of CCSDS 232.1, on a fake clock.
#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "gateway/io/file.hpp"
#include "protocols/ccsds/farm1.hpp"
#include "protocols/ccsds/fop1.hpp"
#include "test/protocols/space_link.hpp"

namespace groundgate::protocols::ccsds {
namespace {

using namespace std::chrono_literals;
using State = Fop1::State;
using testing::HasSubstr;

/// A FOP, and a log of what it sends and says.
struct Ground {
    explicit Ground(const Fop1::Parameters& parameters = {.window = 3})
        : fop(parameters,
              {.on_acknowledged = [this](std::size_t frames) { log += fmt::format("ack{} ", frames); },
               .on_alert = [this](Fop1::Alert alert,
                                  std::size_t frames) { log += fmt::format("{}/{} ", name_of(alert), frames); },
               .on_suspended = [this] { log += "suspended "; },
               .on_active = [this] { log += "active "; }}) {}

    /// It has sent 254, 255 and 0.
    Ground& running() {
        fop.set_vs(254);
        fop.initiate_without_clcw_check();
        send(3);
        return *this;
    }

    /// Sends what is due, with up to so many new frames, and gives the log since the last call.
    std::string send(int frames = 0) {
        using enum Fop1::Due::Kind;
        for (auto due = fop.due(now); due.kind != nothing && (due.kind != new_frame || frames-- > 0);
             due = fop.due(now)) {
            log += due.kind == control_command ? "BC" + accessors::to_hex(fop.control_command()) + " "
                                               : fmt::format("{} ", due.number);
            fop.note_sent(due, now);
        }
        return std::exchange(log, "");
    }

    std::string hear(std::uint8_t number, std::string_view flags = "") {
        const auto has = [flags](char flag) { return flags.find(flag) != std::string_view::npos; };
        fop.receive({.lockout = has('L'), .wait = has('W'), .retransmit = has('R'), .next_expected = number}, now);
        return send();
    }

    std::string wait(Fop1::Time time) {
        fop.advance(now += time);
        return send();
    }

    Fop1 fop;
    Fop1::Time now = 100s;
    std::string log;
};

TEST(Fop1, KeepsToItsWindowAndStopsT1OnceAllIsAcknowledged) {
    Ground ground;
    EXPECT_EQ(ground.running().send(5), "");
    EXPECT_EQ(ground.hear(254), "");
    EXPECT_EQ(ground.hear(0), "ack2 ");
    EXPECT_EQ(ground.send(5), "1 2 ");
    EXPECT_EQ(ground.hear(3), "ack3 ");
    EXPECT_EQ(ground.fop.timer(), std::nullopt);
}

TEST(Fop1, AlertsOnAClcwThatCannotBeRightAndThenDoesNotKnowVS) {
    for (const auto& [number, flags, alert] :
         std::to_array<std::tuple<std::uint8_t, std::string, std::string>>({{255, "L", "LOCKOUT/3 "},
                                                                            {2, "", "NN(R)/3 "},
                                                                            {253, "", "NN(R)/3 "},
                                                                            {254, "W", "CLCW/3 "},
                                                                            {1, "R", "SYNCH/3 "}})) {
        Ground ground;
        EXPECT_EQ(ground.running().hear(number, flags), alert);
        EXPECT_EQ(ground.fop.state(), State::initial);
        EXPECT_EQ(ground.fop.vs(), std::nullopt);
        EXPECT_EQ(ground.send(1) + ground.hear(1) + ground.wait(1h), "");
    }
}

TEST(Fop1, RetransmitsOnceForARequestHoweverOftenThatIsRepeated) {
    Ground ground;
    EXPECT_EQ(ground.running().hear(254, "R"), "254 255 0 ");
    EXPECT_EQ(ground.hear(254, "R"), "");
    EXPECT_EQ(ground.hear(255, "R"), "ack1 255 0 ");
    EXPECT_EQ(ground.fop.state(), State::retransmit_without_wait);
    EXPECT_EQ(ground.hear(0), "ack1 ");
    EXPECT_EQ(ground.fop.state(), State::active);
    EXPECT_EQ(ground.hear(0, "R"), "0 ");
    EXPECT_EQ(ground.hear(0), "SYNCH/1 ");
}

TEST(Fop1, SendsNothingWhileTheSpacecraftHasItWait) {
    Ground ground;
    EXPECT_EQ(ground.running().hear(255, "RW"), "ack1 ");
    EXPECT_EQ(ground.send(1) + ground.wait(3s), "");
    EXPECT_EQ(ground.hear(255, "R"), "255 0 ");
}

TEST(Fop1, WithALimitOf1ARequestIsAnAlert) {
    EXPECT_EQ(Ground({.limit = 1}).running().hear(255, "R"), "ack1 LIMIT/2 ");
}

TEST(Fop1, RetransmitsOnT1UpToTheLimitAndThenAlertsOrSuspends) {
    for (const bool suspends : {false, true}) {
        Ground ground({.suspends = suspends});
        EXPECT_EQ(ground.running().wait(3s - 1ns), "");
        EXPECT_EQ(ground.wait(1ns), "254 255 0 ");
        EXPECT_EQ(ground.wait(3s), "254 255 0 ");
        EXPECT_EQ(ground.hear(254, "R"), "");
        EXPECT_EQ(ground.wait(3s), suspends ? "suspended " : "T1/3 ");
        EXPECT_EQ(ground.hear(1), "");
        if (suspends) {
            EXPECT_THAT(test::error_of([&] { ground.fop.set_vs(0); }), HasSubstr("suspended"));
            ground.fop.resume(ground.now);
            EXPECT_EQ(ground.hear(1), "active ack3 ");
        }
    }
}

TEST(Fop1, TakesVSFromTheSpacecraftOnlyOnceNRHasStoodStillForT1) {
    Ground ground;
    EXPECT_THAT(test::error_of([&] { ground.fop.initiate_without_clcw_check(); }), HasSubstr("V(S) is not known"));
    ground.fop.initiate_with_clcw_check(ground.now);
    EXPECT_EQ(ground.wait(24h), "");
    ground.hear(7);
    EXPECT_EQ(ground.wait(2s), "");
    ground.hear(8);
    EXPECT_EQ(ground.wait(2s), "");
    EXPECT_EQ(ground.hear(8), "");
    EXPECT_EQ(ground.wait(1h), "");
    EXPECT_EQ(ground.send(1), "");
    EXPECT_EQ(ground.hear(8), "active ");
    EXPECT_EQ(ground.send(1), "8 ");
}

TEST(Fop1, ChecksAKnownVSAgainstTheClcw) {
    for (const auto& [number, result] : {std::pair(9, "active "), std::pair(8, "NN(R)/0 "), std::pair(-1, "T1/0 ")}) {
        Ground ground;
        ground.fop.set_vs(9);
        ground.fop.initiate_with_clcw_check(ground.now);
        EXPECT_EQ(number < 0 ? ground.wait(3s) : ground.hear(static_cast<std::uint8_t>(number)), result);
    }
}

TEST(Fop1, UnlocksOnlyOnceItsEarlierFramesHaveSettled) {
    Ground ground;
    ground.running().hear(255, "L");
    ground.fop.initiate_with_unlock();
    EXPECT_EQ(ground.wait(6s - 1ns), "");
    EXPECT_EQ(ground.hear(254), "");
    EXPECT_EQ(ground.wait(1ns), "BC00 ");
    EXPECT_EQ(ground.hear(255, "L"), "");
    EXPECT_EQ(ground.wait(3s), "BC00 ");
    ground.hear(255);
    ground.wait(3s);
    EXPECT_EQ(ground.hear(255), "active ");
    EXPECT_EQ(ground.send(1), "255 ");
}

TEST(Fop1, SetVRIsRepeatedUpToTheLimitAndNoFrameFollowsItWithinT1) {
    Ground ground;
    ground.fop.initiate_with_set_vr(200);
    EXPECT_EQ(ground.hear(200), "BC8200c8 ");
    EXPECT_EQ(ground.hear(3), "");
    EXPECT_EQ(ground.wait(3s), "BC8200c8 ");
    ground.hear(200);
    EXPECT_EQ(ground.send(1), "");
    ground.wait(3s);
    EXPECT_EQ(ground.hear(200), "active ");
    EXPECT_EQ(ground.send(1), "200 ");

    Ground unheard({.limit = 2, .suspends = true});
    unheard.fop.initiate_with_set_vr(1);
    unheard.send();
    unheard.wait(3s);
    EXPECT_EQ(unheard.wait(3s), "T1/0 ");
}

TEST(ControlCommands, MatchDariol83) {
    const TcFormat format{.scid = 683, .vc = 5, .map = 3};
    EXPECT_EQ(accessors::to_hex(build_tc_frame(format, {TcType::bc, 0, unlock_command})), "32ab140700003881");
    EXPECT_EQ(accessors::to_hex(build_tc_frame(format, {TcType::bc, 0, Bytes(set_vr_prefix) + '\xC8'})),
              "32ab1409008200c8cf43");
}

TEST(Farm1, AcceptsOnlyTheNextFrameAndLocksOutBeyondItsWindow) {
    for (const auto& [number, word] : std::to_array<std::pair<std::uint8_t, std::uint32_t>>(
             {{0, 0x01140001}, {4, 0x01140800}, {5, 0x01142000}, {250, 0x01142000}, {251, 0x01140000}})) {
        Farm1 farm(5, 10);
        EXPECT_EQ(farm.accept({TcType::ad, number}), number == 0);
        EXPECT_EQ(farm.report().word(), word);
    }
    Farm1 farm(5, 10);
    farm.set_room(false);
    EXPECT_FALSE(farm.accept({TcType::ad, 0}));
    EXPECT_EQ(farm.report().word(), 0x01141800U);
    farm.set_room(true);
    EXPECT_EQ(farm.report().word(), 0x01140800U);
}

TEST(Farm1, MatchesTheTraceOfDariol83) {
    const std::filesystem::path trace =
        std::filesystem::path(FUZZ_SEEDS) / "../../../../shared/corpus/frames/peer-vectors/farm-trace.json";
    if (!exists(trace)) {
        GTEST_SKIP() << "the trace is not beside the repository";
    }
    Farm1 farm(5, 10);
    const accessors::Value steps = (*accessors::parse_json(gateway::read_whole_file(trace)))["steps"];
    ASSERT_GT(steps.elements().size(), 100U);
    for (const accessors::Value& step : steps.elements()) {
        const std::vector<std::string> words = accessors::split_words(step.text());
        const Bytes frame = test::hex(words[words.size() - 3]);
        farm.accept(std::get<TcFrame>(parse_tc_frame({.scid = 683, .vc = 5}, frame)));
        ASSERT_EQ(fmt::format("{:08x}", farm.report().word()), words.back()) << step.text();
    }
}

}  // namespace
}  // namespace groundgate::protocols::ccsds
