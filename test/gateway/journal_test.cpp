#include "gateway/journal/journal.hpp"

#include <fcntl.h>

#include <array>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <system_error>

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Packets = std::vector<std::string>;

/// Fails from its `first` step to its `last`. A write that fails has written half.
struct FailingDisk : Disk {
    std::shared_ptr<const File> create(const fs::path& path) override {
        step();
        return Disk::create(path);
    }
    void write(const File& file, std::uint64_t offset, std::string_view bytes) override {
        file.write_at(offset, bytes.substr(0, bytes.size() / 2));
        step();
        file.write_at(offset, bytes);
    }
    void sync(const File& /*file*/) override {
        step();
        ++syncs;
    }

    void step() {
        if (const int number = ++steps; number >= first && number <= last) {
            throw std::system_error(ENOSPC, std::generic_category(), "injected");
        }
    }

    int first = 0;
    std::atomic<int> last = 0;
    std::atomic<int> steps = 0;
    std::atomic<int> syncs = 0;
};

const DefinitionsDraft& draft() {
    static const DefinitionsDraft lab(test::load_lab("TELEMETRY LAB P BIG_ENDIAN"));
    return lab;
}

/// A journal that is open, and what it has logged.
struct Opened {
    explicit Opened(const fs::path& folder, JournalLimits limits = {}, int first_failure = 0, int last_failure = 0) {
        disk.first = first_failure;
        disk.last = last_failure;
        log.set_listener([this](const LogEntry& entry) { messages.push_back(entry.message); });
        journal.emplace(loop, log, disk, folder, limits);
        journal->keep(draft());
    }

    std::uint64_t add(std::string_view bytes) {
        Record record{.time = wall_time(), .bytes = bytes};
        journal->number_packet(*draft().definitions, record);
        journal->append_packet(*draft().definitions, record);
        journal->flush();
        return record.count;
    }

    Packets read() {
        Packets packets;
        Position position;
        while (const auto entry = journal->segments().read(position)) {
            if (entry->record.kind == RecordKind::packet) {
                packets.emplace_back(entry->record.bytes);
            }
        }
        return packets;
    }

    EventLoop loop;
    Log log;
    Packets messages;
    FailingDisk disk;
    std::optional<Journal> journal;
};

/// A segment of a few packets, each with where it lies.
struct Sample {
    Sample() {
        const test::PluginFolder folder;
        Opened opened(folder.path());
        for (const std::string& packet : packets) {
            const std::uint64_t start = opened.journal->segments().end().offset;
            opened.add(packet);
            extents.emplace_back(start, opened.journal->segments().end().offset);
        }
        name = segment_path("", opened.journal->segments().end().segment);
        bytes = read_whole_file(folder.path() / name);
    }

    Packets packets{"one", "two" + std::string(record_marker), "three", "four"};
    std::vector<std::pair<std::size_t, std::size_t>> extents;
    std::string name;
    std::string bytes;
};

TEST(Journal, CutShortAtAnyByteOpensWithTheRecordsBeforeTheCut) {
    const Sample sample;
    for (std::size_t size = 0; size <= sample.bytes.size(); ++size) {
        test::PluginFolder folder;
        folder.write(sample.name, sample.bytes.substr(0, size))
            .write(definitions_path("", draft().definitions->id), draft().text);
        Packets expected;
        for (std::size_t index = 0; index < sample.packets.size() && sample.extents[index].second <= size; ++index) {
            expected.push_back(sample.packets[index]);
        }
        Opened opened(folder.path());
        ASSERT_EQ(opened.add("next"), expected.size() + 1) << size;
        expected.emplace_back("next");
        ASSERT_EQ(opened.read(), expected) << size;
        const bool is_torn = size > segment_header_bytes && fs::file_size(folder.path() / sample.name) < size;
        ASSERT_EQ(opened.messages.size(), is_torn ? 1U : 0U) << size;
    }
}

TEST(Journal, DamagedAtAnyByteLosesOnlyThatRecordAndSaysSo) {
    const Sample sample;
    for (std::size_t place = 0; place < sample.bytes.size(); ++place) {
        std::string damaged = sample.bytes;
        damaged[place] = static_cast<char>(damaged[place] ^ (1 << place % 8));
        test::PluginFolder folder;
        folder.write(sample.name, damaged);
        Packets expected;
        for (std::size_t index = 0; index < sample.packets.size(); ++index) {
            if (place < sample.extents[index].first || place >= sample.extents[index].second) {
                expected.push_back(sample.packets[index]);
            }
        }
        Opened opened(folder.path());
        ASSERT_EQ(opened.read(), expected) << place;
        ASSERT_THAT(opened.messages,
                    ElementsAre(HasSubstr(place < sample.extents.back().first ? "damaged bytes" : "torn tail")))
            << place;
    }
}

TEST(Journal, AWriteErrorAtAnyStepLosesNothingUnreported) {
    const Packets packets{"a", "b", std::string(200, 'c'), "d", "e"};
    for (const int length : {1, 1000}) {
        for (int step = 1; step <= 12; ++step) {
            const test::PluginFolder folder;
            Opened opened(folder.path(), {.bytes = 2000}, step, step + length - 1);
            for (const std::string& packet : packets) {
                opened.add(packet);
            }
            ASSERT_EQ(opened.read(), packets) << step;
            opened.journal->close();
            ASSERT_THAT(opened.messages, Contains(HasSubstr("injected"))) << step;

            const Packets on_disk = Opened(folder.path()).read();
            const std::uint64_t reported = opened.journal->segments().health().unrecorded;
            ASSERT_EQ(on_disk, Packets(packets.begin(), packets.begin() + std::ssize(on_disk))) << step;
            ASSERT_GE(on_disk.size() + reported, packets.size()) << step;
            ASSERT_TRUE(length > 1 || reported == 0) << step;
        }
    }
}

TEST(Journal, OnAFailingDiskHoldsWhatIsUnpublishedAndCountsWhatItGivesUp) {
    const test::PluginFolder folder;
    Opened opened(folder.path(), {}, 1, 1'000'000);
    SegmentStore& segments = opened.journal->segments();
    std::uint64_t added = 0;
    for (; !segments.is_full(); ++added) {
        opened.add(std::string(1 << 20, 'x'));
    }
    EXPECT_EQ(opened.read().size(), added);
    segments.release(segments.end());
    EXPECT_FALSE(segments.is_full());
    EXPECT_EQ(opened.read().size() + segments.health().unrecorded, added);

    opened.disk.last = 0;
    EXPECT_TRUE(opened.loop.run_until([&] { return segments.health().problem.empty(); }, 60s));
    EXPECT_EQ(Opened(folder.path()).read().size() + segments.health().unrecorded, added);
}

/// As Linux does: a sync that fails drops the pages that were waiting for it, and the next knows nothing of them.
struct ForgetfulDisk : Disk {
    void write(const File& file, std::uint64_t offset, std::string_view bytes) override {
        const std::scoped_lock lock(mutex);
        file.write_at(offset, bytes);
        waiting[file.path()].emplace_back(offset, bytes);
    }
    void sync(const File& file) override {
        const std::scoped_lock lock(mutex);
        const auto pages = std::exchange(waiting[file.path()], {});
        if (is_failing) {
            throw std::system_error(EIO, std::generic_category(), "injected");
        }
        for (std::string& content = stored[file.path()]; const auto& [offset, bytes] : pages) {
            content.resize(std::max<std::size_t>(content.size(), offset + bytes.size()));
            content.replace(offset, bytes.size(), bytes);
        }
    }

    std::mutex mutex;
    std::map<fs::path, std::vector<std::pair<std::uint64_t, std::string>>> waiting;
    std::map<fs::path, std::string> stored;
    std::atomic<bool> is_failing = true;
};

TEST(Journal, AfterAFailedSyncTheAlarmStaysUntilThosePagesAreOnDiskOrKnownToBeLost) {
    for (const bool is_cache_dropped : {false, true}) {
        const test::PluginFolder folder;
        EventLoop loop;
        Log log(Log::Format::none);
        ForgetfulDisk disk;
        Journal journal(loop, log, disk, folder.path(), {});
        journal.append_settings({{"a setting", 1}}, wall_time());
        std::optional<std::string> answer;
        journal.sync([&answer](const std::string& problem) { answer = problem; });
        ASSERT_TRUE(loop.run_until([&] { return answer.has_value(); }, 60s));
        EXPECT_THAT(*answer, HasSubstr("injected"));

        const fs::path path = segment_path(folder.path(), journal.segments().end().segment);
        if (is_cache_dropped) {
            File(path, O_WRONLY).write_at(fs::file_size(path) - 4, "lost");
        }
        journal.append_command({.id = 1}, wall_time());
        journal.flush();
        EXPECT_THAT(journal.problem(), HasSubstr("injected"));
        disk.is_failing = false;
        ASSERT_TRUE(loop.run_until([&] { return journal.problem().empty(); }, 60s));
        const std::scoped_lock lock(disk.mutex);
        EXPECT_EQ(disk.stored[path], read_whole_file(path));
        EXPECT_EQ(journal.segments().health().damaged_bytes > 0, is_cache_dropped);
        EXPECT_EQ(journal.segments().is_segment_full(), is_cache_dropped);
    }
}

TEST(Journal, ALargeRecordThatIsWrittenInPlaceReadsBackAndLosesNothingToAWriteError) {
    const auto large = std::make_shared<const accessors::Bytes>(std::size_t{2} << 20, 'L');
    for (int step = 0; step <= 12; ++step) {
        const test::PluginFolder folder;
        Opened opened(folder.path(), {}, step, step);
        opened.add("before");
        Record record{.time = wall_time(), .bytes = *large, .shared_bytes = large, .extra = "{}"};
        opened.journal->number_packet(*draft().definitions, record);
        opened.journal->append_packet(*draft().definitions, record);
        opened.add("after");
        ASSERT_EQ(opened.read(), (Packets{"before", *large, "after"})) << step;
        opened.journal->close();
        Opened again(folder.path());
        ASSERT_EQ(again.read(), (Packets{"before", *large, "after"})) << step;
        ASSERT_EQ(again.journal->segments().health().damaged_bytes, 0U) << step;
    }
}

TEST(Journal, SetsAsideARecordThatTwoRunsWereDecodingByAFileOfFormat1) {
    test::PluginFolder folder;
    const Record fatal{.time = {0x0102}, .serial = 5};
    for (const bool is_second : {false, true}) {
        folder.write("decoding", test::hex("01000000000000000000000000000000"
                                           "05000000000000000201000000000000"
                                           "05000000000000000201000000000000"));
        EXPECT_EQ(Opened(folder.path()).journal->decode_watch().is_set_aside(fatal), is_second);
    }
    const Opened later(folder.path());
    EXPECT_TRUE(later.journal->decode_watch().is_set_aside(fatal));
    EXPECT_FALSE(later.journal->decode_watch().is_set_aside({.time = {0x0103}, .serial = 5}));
    EXPECT_THAT(later.messages, IsEmpty());
}

TEST(Journal, SyncsNewDataWithoutBeingAsked) {
    const test::PluginFolder folder;
    Opened opened(folder.path());
    opened.add("one");
    EXPECT_TRUE(opened.loop.run_until([&] { return opened.disk.syncs > 0; }, 60s));
}

TEST(Journal, DeletesOnlyWhatIsPublishedAndKeepsCountsAndOutcomesBeyondIt) {
    const test::PluginFolder folder;
    const RequestName early{"stream", {1, 0}};
    std::uint64_t added = 0;
    {
        Opened opened(folder.path(), {.bytes = 80'000});
        SegmentStore& segments = opened.journal->segments();
        opened.journal->append_command({.id = 1, .request = early}, wall_time());
        for (; !segments.is_full(); ++added) {
            opened.add(std::string(100, 'x'));
        }
        EXPECT_EQ(opened.read().size(), added);
        for (; added < 5000; ++added) {
            segments.release(segments.end());
            opened.add(std::string(100, 'x'));
            ASSERT_LE(segments.bytes_after(segments.begin()), 81'000U);
        }
        opened.journal->append_command(
            {.id = 2, .request = {"stream", {2, 0}}, .outcome = Outcome::refused(Refusal::invalid, "No")}, wall_time());
        opened.journal->append_command({.id = 3, .request = {"stream", {3, 0}}, .outcome = {Stage::released}},
                                       wall_time());
        opened.journal->flush();
    }
    Opened again(folder.path());
    EXPECT_EQ(again.add("next"), added + 1);
    const RequestLedger& ledger = again.journal->state().requests;
    EXPECT_NE(ledger.find(early), nullptr);
    EXPECT_EQ(ledger.find({"stream", {2, 0}})->outcome.reason, "No");
    EXPECT_EQ(ledger.find({"stream", {3, 0}})->outcome.stage, Stage::released);
    EXPECT_FALSE(ledger.may_have_forgotten({"stream", {4, 0}}));
    EXPECT_THAT(again.messages, IsEmpty());
}

TEST(Journal, KnowsThatItMayHaveForgottenARequestWhoseRecordIsGone) {
    const test::PluginFolder folder;
    const RequestName early{"stream", {1, 0}};
    {
        Opened opened(folder.path(), {.bytes = 80'000});
        opened.journal->append_command({.id = 1, .request = early}, wall_time());
        for (int added = 0; added < 1000; ++added) {
            opened.journal->segments().release(opened.journal->segments().end());
            opened.add(std::string(100, 'x'));
        }
    }
    ASSERT_GT(fs::remove_all(archive_folder(folder.path())), 0U);
    const Opened again(folder.path());
    EXPECT_EQ(again.journal->state().requests.find(early), nullptr);
    EXPECT_TRUE(again.journal->state().requests.may_have_forgotten(early));
}

TEST(Journal, OfALaterFormatIsRefusedAndLeftAlone) {
    const std::string declared("\x04groundgate\0", 12);
    const auto checksum = std::bit_cast<std::array<char, 8>>(content_hash(declared));
    const std::string later = declared + std::string(checksum.data(), 4) + "what only a later version can read";
    test::PluginFolder folder;
    folder.write(segment_path("", 1), later);
    EXPECT_THAT(test::error_of([&] { const Opened opened(folder.path()); }), HasSubstr("has the journal format 4"));
    EXPECT_EQ(read_whole_file(segment_path(folder.path(), 1)), later);
}

}  // namespace
}  // namespace groundgate::gateway
