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
    for (const char* frame : {"one", "two", "three", "four"}) {
        queue.push(frame, {}, [&](Written written, std::string_view) { results.push_back(written); });
    }
    queue.hand_over(7);
    queue.note_untransmitted(5);
    EXPECT_THAT(results, IsEmpty());
    EXPECT_EQ(queue.next_bytes(1024), "");
    queue.note_untransmitted(3);
    queue.abandon("reset");
    queue.abandon("again");
    EXPECT_THAT(results, ElementsAre(Written::all, Written::perhaps_some, Written::perhaps_some, Written::none));
    EXPECT_EQ(queue.next_bytes(1024), "");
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
