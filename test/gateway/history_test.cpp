#include <random>

#include <gmock/gmock.h>

#include "gateway/archive/buckets.hpp"
#include "gateway/sinks/sink_cursor.hpp"
#include "test/gateway/recorded_journal.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::int64_t one_second = 1'000'000'000;
constexpr std::string_view many_fields = R"(
TELEMETRY LAB MANY BIG_ENDIAN
  APPEND_ITEM SECONDS 8 UINT
  APPEND_ITEM FLAG 1 INT
  APPEND_ITEM BITS 13 INT
  APPEND_ITEM SCALED 10 UINT
    POLY_READ_CONVERSION -5 0.25
  APPEND_ITEM LITTLE 16 INT "" LITTLE_ENDIAN
  APPEND_ITEM REAL 32 FLOAT
  APPEND_ITEM WIDE 64 UINT
  APPEND_ITEM WITH_OTHER 8 UINT
    GENERIC_READ_CONVERSION_START
      value > 200 ? value + packet.read('BITS') : value
    GENERIC_READ_CONVERSION_END
  APPEND_ARRAY_ITEM PAIR 8 UINT 16
  APPEND_ITEM SOMETIMES 8 UINT
  ITEM LAST -8 8 UINT
  ITEM PACKET_TIME 0 0 DERIVED
    READ_CONVERSION unix_time_conversion.rb SECONDS
)";

/// Packets of random bytes, a second apart, in several segments. Their own times jump about.
struct RandomPast {
    static constexpr int count = 1500;

    RandomPast() {
        std::mt19937_64 random(count);
        for (std::int64_t number = 0; number < count; ++number) {
            std::string bytes(number % 7 == 0 ? 21 : 23, '\0');
            std::ranges::generate(bytes, [&random] { return static_cast<char>(random()); });
            run.add({.time = {number * one_second}, .bytes = bytes});
        }
        run.publish();
    }

    test::PluginFolder folder;
    Disk disk;
    test::JournalRun run{folder.path(), many_fields, disk, {.bytes = 300'000}};
};

std::string summary_of(std::uint64_t count, double minimum, double maximum, std::uint64_t unreadable) {
    return fmt::format("{} from {} to {}, {} unreadable", count, minimum, maximum, unreadable);
}

/// What the buckets should hold, worked out from the samples.
std::vector<std::string> expected_buckets(History& history, const ChosenItems& items, const Selection& selection) {
    std::vector<std::vector<double>> numbers(10);
    std::vector<std::uint64_t> others(10);
    read_samples(history, items, items.search_in(selection), [&](const Sample& sample) {
        const accessors::Time time = selection.by == TimeAxis::packet ? sample.packet_time : sample.found.record.time;
        const std::int64_t bucket = 10 * (time.nanoseconds - selection.from.nanoseconds) /
                                    (selection.to.nanoseconds - selection.from.nanoseconds);
        if (const double number = sample.readings.front().value.to_double().value_or(NAN); std::isfinite(number)) {
            numbers.at(bucket).push_back(number);
        } else {
            ++others.at(bucket);
        }
        return true;
    });
    std::vector<std::string> summaries(10);
    for (std::size_t bucket = 0; bucket < summaries.size(); ++bucket) {
        summaries[bucket] = summary_of(numbers[bucket].size(), std::ranges::min(numbers[bucket]),
                                       std::ranges::max(numbers[bucket]), others[bucket]);
    }
    return summaries;
}

TEST(Buckets, FromTheArchivesColumnsAgreeWithTheSamplesOfTheRawJournal) {
    RandomPast past;
    std::vector<std::tuple<ChosenItems, Selection, std::vector<std::string>>> cases;
    History raw(past.folder.path(), {});
    for (const char* name : {"FLAG", "BITS", "SCALED", "LITTLE", "REAL", "WIDE", "WITH_OTHER", "PAIR[1]", "SOMETIMES",
                             "LAST", "RECEIVED_COUNT"}) {
        for (const Selection& selection :
             {Selection{.from = {100 * one_second}, .to = {1400 * one_second}},
              Selection{.from = {10 * one_second}, .to = {210 * one_second}, .by = TimeAxis::packet}}) {
            const ChosenItems items({parse_item_name(name)});
            cases.emplace_back(items, selection, expected_buckets(raw, items, selection));
        }
    }
    ASSERT_TRUE(past.run.compact());
    ASSERT_GE(past.run.journal.segments().archive_size().segments, 3U);

    History archived(past.folder.path(), {});
    for (const auto& [items, selection, expected] : cases) {
        const Buckets buckets = read_buckets(archived, items, selection, 10);
        std::vector<std::string> found;
        for (const Bucket& bucket : buckets.series.at(0).buckets) {
            found.push_back(summary_of(bucket.count, bucket.minimum, bucket.maximum, bucket.unreadable));
        }
        EXPECT_EQ(found, expected) << items.label(0);
    }
}

TEST(History, GivesPacketsInOrderOfTheirOwnTimesHoweverLittleRoomItHasToSortThem) {
    RandomPast past;
    ASSERT_TRUE(past.run.compact());
    History history(past.folder.path(), {});
    const auto places_with = [&history](std::size_t sorting_bytes) {
        std::vector<AnswerPlace> places;
        history.run({.selection = {.by = TimeAxis::packet},
                     .sorting_bytes = sorting_bytes,
                     .on_packet = [&places](const FoundPacket& found) {
                         EXPECT_EQ(found.place.time, accessors::byte_at(found.record.bytes, 0) * one_second);
                         places.push_back(found.place);
                         return true;
                     }});
        return places;
    };
    std::vector<AnswerPlace> expected = places_with(0);
    ASSERT_EQ(expected.size(), RandomPast::count);
    std::ranges::sort(expected);
    EXPECT_EQ(places_with(1'000'000), expected);
    EXPECT_EQ(places_with(30'000), expected);
}

TEST(History, OpensNoFileThatIsOutsideTheRange) {
    for (const bool compacts : {false, true}) {
        RandomPast past;
        ASSERT_TRUE(!compacts || past.run.compact());
        const StoredSegment oldest = list_stored_segments(past.folder.path()).front();
        std::filesystem::resize_file(oldest.telemetry ? oldest.telemetry->path_in(past.folder.path())
                                                      : segment_path(past.folder.path(), oldest.id),
                                     20);
        const auto losses_from = [&past](std::int64_t second) {
            int losses = 0;
            History(past.folder.path(), {.on_loss = [&losses](const Loss&) { ++losses; }})
                .run({.selection = {.from = {second * one_second}},
                      .on_packet = [](const FoundPacket&) { return true; }});
            return losses;
        };
        EXPECT_EQ(losses_from(1000), 0);
        EXPECT_EQ(losses_from(1), 1);
    }
}

TEST(FloodPacer, RestsNineTimesAsLongAsItWorkedButOnlyWhileAGatewayShowsAFlood) {
    using namespace std::chrono_literals;
    test::PluginFolder folder;
    folder.write("anything", "");
    FloodPacer pacer(folder.path());
    std::optional<FloodSign> gateway(folder.path());
    const auto pause_at = [&pacer](Duration time) { return pacer.pause_at(Instant(time)); };
    EXPECT_EQ(pause_at(0ms) + pause_at(3ms), 0ms);
    gateway->set(true);
    EXPECT_EQ(pause_at(4ms), 0ms);
    EXPECT_EQ(pause_at(6ms), 27ms);
    EXPECT_EQ(pause_at(35ms), 18ms);
    gateway.reset();
    EXPECT_EQ(pause_at(60ms), 0ms);
}

/// The seconds of the samples that follow a gap.
std::vector<std::int64_t> gaps_among(const std::vector<std::array<int, 3>>& runs_from_to_step, int bucket_seconds) {
    std::vector<Bucket> buckets(10'000 / bucket_seconds);
    for (const auto& [from, to, step] : runs_from_to_step) {
        for (int second = from; second < to; second += step) {
            buckets.at(second / bucket_seconds).add({second * one_second}, 1.0);
        }
    }
    mark_gaps(buckets);
    std::vector<std::int64_t> seconds;
    for (const Bucket& bucket : buckets) {
        if (bucket.follows_gap) {
            seconds.push_back(bucket.times.first / one_second);
        }
    }
    return seconds;
}

TEST(Buckets, HaveAGapWhereAPacketWasOverdueAndNotWhereTheyAreOnlyNarrow) {
    using testing::ElementsAre;
    EXPECT_THAT(gaps_among({{0, 9000, 60}}, 1), ElementsAre());
    EXPECT_THAT(gaps_among({{0, 1000, 1}, {1000, 9000, 100}}, 5), ElementsAre());
    EXPECT_THAT(gaps_among({{0, 3000, 60}, {3300, 9000, 60}}, 1), ElementsAre(3300));
    EXPECT_THAT(gaps_among({{0, 100, 1}, {110, 200, 1}}, 1), ElementsAre(110));
    // Three short passes, each within one bucket.
    EXPECT_THAT(gaps_among({{0, 90, 1}, {4000, 4090, 1}, {8000, 8090, 1}}, 100), ElementsAre(4000, 8000));
    EXPECT_THAT(gaps_among({{0, 100, 1}, {3000, 3001, 1}, {6000, 6100, 1}}, 1), ElementsAre(3000, 6000));
}

TEST(SinkCursor, GivesPacketsOfTheSameTimeAPointEach) {
    SinkCursor::Stamp last;
    std::vector<std::int64_t> stamps{100, 100, 100, 101, 200, 50, 50};
    for (std::int64_t& stamp : stamps) {
        stamp = SinkCursor::next_stamp(last, stamp);
    }
    EXPECT_THAT(stamps, testing::ElementsAre(100, 101, 102, 103, 200, 50, 51));
}

}  // namespace
}  // namespace groundgate::gateway
