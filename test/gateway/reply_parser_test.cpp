#include "gateway/redis/reply_parser.hpp"

#include <gtest/gtest.h>

namespace groundgate::gateway {
namespace {

TEST(ReplyParser, DoesNotTakeWhatIsNotRedisForALackOfMemory) {
    for (const std::string_view bytes : {"HTTP/1.1 400 Bad Request\r\n", "*99999999\r\n", "#t\r\n"}) {
        ReplyParser parser;
        parser.feed(bytes);
        EXPECT_FALSE(parser.next()) << bytes;
        EXPECT_TRUE(parser.has_failed()) << bytes;
        EXPECT_FALSE(parser.is_out_of_memory()) << bytes;
    }
}

}  // namespace
}  // namespace groundgate::gateway
