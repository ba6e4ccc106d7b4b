
#include "gateway/journal/journal.hpp"

#include <gmock/gmock.h>

namespace groundgate::gateway {
namespace {

using testing::ElementsAre;

TEST(Journal, ReturnsRecordsOfAnySizeInOrderAndCountsEachType) {
    Journal journal("id", 2);
    journal.resume_count(1, 40);
    const std::vector<std::string> packets{"a", std::string(300'000, 'b'), std::string(200'000, 'c'), "d"};
    for (std::size_t index = 0; index < packets.size(); ++index) {
        journal.append({.packet_index = static_cast<std::uint32_t>(index % 2), .bytes = packets[index], .extra = "{}"});
    }
    std::vector<std::string> read;
    std::vector<std::uint64_t> counts;
    Position position = 0;
    while (const auto record = journal.read(position)) {
        read.emplace_back(record->bytes);
        counts.push_back(record->count);
        EXPECT_EQ(record->extra, "{}");
        journal.release(position);
    }
    EXPECT_EQ(read, packets);
    EXPECT_THAT(counts, ElementsAre(1, 41, 2, 42));
    EXPECT_EQ(journal.bytes_held(), 0U);
}

TEST(Journal, IsFullUntilReleased) {
    Journal journal("id", 1, 100);
    journal.append({.bytes = std::string(100, 'x')});
    EXPECT_TRUE(journal.is_full());
    journal.release(journal.end());
    EXPECT_FALSE(journal.is_full());
}

}  // namespace
}  // namespace groundgate::gateway
