#include "gateway/links/write_queue.hpp"

#include <vector>

#include <gmock/gmock.h>

namespace groundgate::gateway {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(WriteQueue, GivesEachFrameOneTrueResultAndKeepsNoneForLater) {
    WriteQueue queue;
    std::vector<Written> results;
    for (const char* frame : {"one", "two", "three"}) {
        queue.push(frame, {}, [&](Written written, std::string_view) { results.push_back(written); });
    }
    queue.advance(2);
    EXPECT_THAT(results, IsEmpty());
    queue.advance(2);
    EXPECT_EQ(queue.unwritten(), "wothree");
    queue.abandon("reset");
    queue.abandon("again");
    EXPECT_THAT(results, ElementsAre(Written::all, Written::part, Written::none));
    EXPECT_EQ(queue.unwritten(), "");
}

TEST(WriteQueue, IsBoundedInFramesAndInBytes) {
    WriteQueue queue;
    EXPECT_FALSE(queue.has_room(WriteQueue::max_bytes + 1));
    while (queue.has_room(1)) {
        queue.push("x", {}, nullptr);
    }
    EXPECT_EQ(queue.size(), WriteQueue::max_frames);
}

}  // namespace
}  // namespace groundgate::gateway
