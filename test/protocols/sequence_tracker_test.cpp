
#include "protocols/sequence_tracker.hpp"

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"

namespace groundgate::protocols {
namespace {

using test::hex;
using testing::IsEmpty;

TEST(SequenceTracker, CountsGapsForEachApidAndAcrossTheWrap) {
    SequenceTracker tracker;
    for (const char* packet : {"0801 FFFE 0000 00", "0802 C005 0000 00", "0801 FFFF 0000 00", "0802 C006 0000 00",
                               "0801 C000 0000 00", "0801 C004 0000 00"}) {
        tracker.observe(hex(packet));
    }
    EXPECT_EQ(tracker.by_apid().at(1).gaps, 1U);
    EXPECT_EQ(tracker.by_apid().at(1).missing, 3U);
    EXPECT_EQ(tracker.by_apid().at(2).gaps, 0U);
}

TEST(SequenceTracker, DoesNotTakeARepeatOrARestartForThousandsLost) {
    SequenceTracker tracker;
    for (const char* packet : {"0801 C064 0000 00", "0801 C064 0000 00", "0801 C000 0000 00", "0801 C001 0000 00"}) {
        EXPECT_EQ(tracker.observe(hex(packet)).missing, 0);
    }
    EXPECT_EQ(tracker.by_apid().at(1).backsteps, 2U);
}

TEST(SequenceTracker, IgnoresIdlePacketsAndWhatIsNoSpacePacket) {
    SequenceTracker tracker;
    for (const Bytes& packet : {hex("07FF C000 0000 00"), hex("0801 C000 0005 00"), hex("08"), Bytes(R"({"k":3})")}) {
        tracker.observe(packet);
    }
    EXPECT_THAT(tracker.by_apid(), IsEmpty());
}

}  // namespace
}  // namespace groundgate::protocols
