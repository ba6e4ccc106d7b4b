#include <mutex>
#include <random>

#include <gmock/gmock.h>

#include "test/gateway/recorded_journal.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using test::JournalRun;
using test::RecordBytes;

constexpr std::string_view three_types = R"(
TELEMETRY LAB FIXED BIG_ENDIAN
  APPEND_ITEM N 32 UINT
TELEMETRY LAB TEXT BIG_ENDIAN
  ACCESSOR JsonAccessor
COMMAND LAB GO BIG_ENDIAN
)";

/// With every field and flag that a record can have, at values that no gateway would give.
void add_random_records(JournalRun& run, std::mt19937_64& random, int count) {
    const auto some_bytes = [&random](std::size_t size) {
        std::string bytes(size, '\0');
        std::ranges::generate(bytes, [&random] { return static_cast<char>(random()); });
        return bytes;
    };
    for (int added = 0; added < count; ++added) {
        const auto type = static_cast<std::uint32_t>(random() % 8 == 0 ? random() % 3 : 0);
        const std::string bytes = some_bytes(type == 0 ? 9 + random() % 2 : random() % 20);
        const std::string extra = some_bytes(random() % 9 == 0 ? 5 : 0);
        const std::string annex = some_bytes(random() % 9 == 0 ? 3 : 0);
        const accessors::Time any{static_cast<std::int64_t>(random())};
        run.add({.stored = random() % 2 == 0,
                 .is_judged = random() % 2 == 0,
                 .link = static_cast<std::uint16_t>(random()),
                 .packet_index = type,
                 .time = random() % 5 == 0 ? accessors::Time{static_cast<std::int64_t>(random())} : wall_time(),
                 .sender_time = random() % 5 == 0 ? std::optional(any) : std::nullopt,
                 .command = type == 2 ? random() : 0,
                 .bytes = bytes,
                 .extra = extra,
                 .annex = annex});
        if (added % 20 == 0) {
            run.journal.append_command({.id = static_cast<std::uint64_t>(added) + 1, .is_automatic = added % 40 == 0},
                                       wall_time());
            run.journal.append_event(accessors::Object{{"message", added}}, wall_time());
        }
    }
    run.publish();
}

/// A folder with one sealed segment.
struct SealedSegment {
    explicit SealedSegment(int count) {
        std::mt19937_64 random(count);
        Disk disk;
        JournalRun run(folder.path(), three_types, disk);
        add_random_records(run, random, count);
        std::vector<std::string> losses;
        records = test::read_all(folder.path(), losses);
    }

    /// Of what that segment had, what a folder gives now.
    RecordBytes found_in(const fs::path& other, std::vector<std::string>& losses) const {
        RecordBytes found = test::read_all(other, losses);
        found.erase(found.upper_bound(records.rbegin()->first), found.end());
        return found;
    }

    bool is_whole_in(const fs::path& other) const {
        std::vector<std::string> losses;
        return found_in(other, losses) == records && losses.empty();
    }

    bool compact() const {
        Disk disk;
        return JournalRun(folder.path(), three_types, disk).compact();
    }

    StoredSegment stored() const { return list_stored_segments(folder.path()).front(); }

    test::PluginFolder folder;
    RecordBytes records;
};

/// Calls `on_step` before and after each step, and halfway through a write.
struct SteppingDisk : Disk {
    std::shared_ptr<const File> create(const fs::path& path) override {
        step();
        auto file = Disk::create(path);
        step();
        return file;
    }
    void write(const File& file, std::uint64_t offset, std::string_view bytes) override {
        file.write_at(offset, bytes.substr(0, bytes.size() / 2));
        step();
        file.write_at(offset, bytes);
    }
    void sync(const File& /*file*/) override { step(); }
    void rename(const fs::path& from, const fs::path& to) override {
        step();
        Disk::rename(from, to);
    }
    void remove(const fs::path& path) override {
        step();
        Disk::remove(path);
        step();
    }

    void step() {
        const std::scoped_lock lock(mutex);
        if (on_step) {
            on_step();
        }
    }
    void watch(std::function<void()> watcher) {
        const std::scoped_lock lock(mutex);
        on_step = std::move(watcher);
    }

    std::mutex mutex;
    std::function<void()> on_step;
};

TEST(Archive, GivesEveryRecordBackByteForByteAtItsOwnPosition) {
    for (const int count : {0, 1, 17, 300, 10'000}) {
        const SealedSegment sealed(count);
        ASSERT_TRUE(sealed.compact()) << count;
        EXPECT_FALSE(sealed.stored().is_raw) << count;
        EXPECT_TRUE(sealed.is_whole_in(sealed.folder.path())) << count;
    }
}

TEST(Archive, IsReadByTheStoreFromAnyPositionInAnyOrder) {
    const SealedSegment sealed(10'000);
    ASSERT_TRUE(sealed.compact());
    Disk disk;
    JournalRun run(sealed.folder.path(), three_types, disk);
    std::vector<std::pair<Position, std::string>> wanted(sealed.records.begin(), sealed.records.end());
    std::ranges::shuffle(wanted, std::mt19937(sealed.records.size()));
    for (const auto& [position, bytes] : std::span(wanted).first(300)) {
        Position next = position;
        const auto entry = run.journal.segments().read(next);
        std::string found;
        if (entry) {
            append_record(found, entry->record, entry->position);
        }
        ASSERT_EQ(found, bytes);
    }
    EXPECT_EQ(run.journal.segments().health().damaged_bytes, 0U);
}

TEST(Archive, KilledAtAnyStepOfACompactionLosesAndRepeatsNothingAndIsFinishedByTheNextRun) {
    const SealedSegment sealed(60);
    std::deque<test::PluginFolder> left_by_kills;
    {
        SteppingDisk disk;
        JournalRun run(sealed.folder.path(), three_types, disk);
        disk.watch([&] {
            std::error_code renamed_meanwhile;
            fs::copy(sealed.folder.path(), left_by_kills.emplace_back().path(), fs::copy_options::recursive,
                     renamed_meanwhile);
            if (renamed_meanwhile) {
                left_by_kills.pop_back();
            }
        });
        ASSERT_TRUE(run.compact());
        disk.watch(nullptr);
    }
    ASSERT_GE(left_by_kills.size(), 14U);
    for (const test::PluginFolder& left : left_by_kills) {
        EXPECT_TRUE(sealed.is_whole_in(left.path()));
        Disk disk;
        JournalRun next(left.path(), three_types, disk);
        ASSERT_TRUE(next.compact());
        EXPECT_TRUE(sealed.is_whole_in(left.path()));
        EXPECT_EQ(next.journal.state().serial, 60U);
        // Two files of that segment, and one of the killed run's own.
        EXPECT_EQ(std::distance(fs::directory_iterator(archive_folder(left.path())), {}), 3);
        EXPECT_EQ(list_segments(left.path()).size(), 1U);
    }
}

TEST(Archive, ADiskThatFailsAtAnyStepOfACompactionLosesNothingAndLeavesNoDraft) {
    for (int failing = 1, steps = 1; failing <= steps; ++failing) {
        const SealedSegment sealed(60);
        SteppingDisk disk;
        JournalRun run(sealed.folder.path(), three_types, disk);
        steps = 0;
        disk.watch([&] {
            if (++steps == failing) {
                throw std::system_error(EIO, std::generic_category(), "injected");
            }
        });
        run.compact();
        disk.watch(nullptr);
        steps += steps >= failing ? 1 : 0;
        EXPECT_TRUE(sealed.is_whole_in(sealed.folder.path())) << failing;
        for (const auto& file : fs::recursive_directory_iterator(sealed.folder.path())) {
            EXPECT_NE(file.path().extension(), ".new") << failing;
        }
    }
}

TEST(Archive, DamagedAtAnyByteLosesOnlyThatBlockAndSaysSo) {
    const SealedSegment sealed(60);
    ASSERT_TRUE(sealed.compact());
    const StoredSegment stored = sealed.stored();
    for (const ArchiveName& name :
         {stored.telemetry.value_or(ArchiveName()), stored.operations.value_or(ArchiveName())}) {
        const fs::path path = name.path_in(sealed.folder.path());
        const std::string intact = read_whole_file(path);
        const std::vector<BlockFacts> index = ArchiveFile(path, stored.id, nullptr).index();
        // For each byte, the records that depend on it: the header, a label and the index come first.
        std::vector<std::size_t> at_stake(32 + index.size() * sizeof(BlockFacts));
        for (const BlockFacts& block : index) {
            at_stake.insert(at_stake.end(), block.size, block.records);
        }
        at_stake.resize(intact.size());
        const File file(path, O_WRONLY);
        for (std::size_t place = 0; place < intact.size(); ++place) {
            file.write_at(place, std::string(1, static_cast<char>(intact[place] ^ (1 << place % 8))));
            std::vector<std::string> losses;
            const RecordBytes found = sealed.found_in(sealed.folder.path(), losses);
            ASSERT_EQ(found.size(), sealed.records.size() - at_stake[place]) << place;
            ASSERT_TRUE(std::ranges::includes(sealed.records, found)) << place;
            ASSERT_THAT(losses, testing::ElementsAre(testing::HasSubstr(path.string()))) << place;
            file.write_at(place, intact.substr(place, 1));
        }
    }
}

TEST(Archive, CutShortKeepsTheBlocksBeforeTheCut) {
    const SealedSegment sealed(60);
    ASSERT_TRUE(sealed.compact());
    const fs::path path = sealed.stored().telemetry.value_or(ArchiveName()).path_in(sealed.folder.path());
    std::set<std::size_t> counts;
    for (auto size = static_cast<std::int64_t>(fs::file_size(path)) - 1; size >= 0; size -= 7) {
        fs::resize_file(path, size);
        std::vector<std::string> losses;
        const RecordBytes found = sealed.found_in(sealed.folder.path(), losses);
        ASSERT_TRUE(std::ranges::includes(sealed.records, found)) << size;
        ASSERT_FALSE(losses.empty()) << size;
        counts.insert(found.size());
    }
    EXPECT_EQ(*counts.rbegin(), sealed.records.size());
    EXPECT_GE(counts.size(), 4U);
}

TEST(Archive, LeavesADamagedSegmentAsItIs) {
    const SealedSegment sealed(60);
    const fs::path path = segment_path(sealed.folder.path(), sealed.stored().id);
    File(path, O_WRONLY).write_at(fs::file_size(path) / 2, "damage");
    const std::string before = read_whole_file(path);
    Disk disk;
    JournalRun run(sealed.folder.path(), three_types, disk);
    EXPECT_FALSE(run.compact());
    EXPECT_THAT(run.messages, testing::Contains(testing::HasSubstr("is not compacted: it is damaged")));
    EXPECT_EQ(read_whole_file(path), before);
}

TEST(Archive, OfALaterFormatIsRefused) {
    const SealedSegment sealed(1);
    ASSERT_TRUE(sealed.compact());
    File(sealed.stored().telemetry.value_or(ArchiveName()).path_in(sealed.folder.path()), O_WRONLY)
        .write_at(0, file_header(2, std::string_view("gg-archive\0", 11)));
    EXPECT_THAT(test::error_of([&] { sealed.is_whole_in(sealed.folder.path()); }),
                testing::HasSubstr("has the archive format 2"));
}

TEST(Archive, WaitsWhileTelemetryFloodsOrIsUnpublished) {
    const SealedSegment sealed(60);
    Disk disk;
    JournalRun run(sealed.folder.path(), three_types, disk, {.bytes = 80'000});
    run.journal.flood_sign().set(true);
    const Compactor compactor(run.loop, run.log, disk, run.journal, run.definitions);
    const auto archived = [&run] { return run.journal.segments().archive_size().segments; };
    EXPECT_FALSE(run.loop.run_until([&] { return archived() > 0; }, std::chrono::milliseconds(300)));
    run.journal.flood_sign().set(false);
    for (int added = 0; added < 300; ++added) {
        run.add({.time = wall_time(), .bytes = "unpublished"});
    }
    run.journal.flush();
    ASSERT_TRUE(run.loop.run_until([&] { return compactor.is_idle(); }, std::chrono::minutes(1)) && run.settle());
    EXPECT_EQ(archived(), 1U);
    EXPECT_GT(list_segments(sealed.folder.path()).size(), 1U);
}

std::uint64_t journal_bytes_in(const fs::path& folder) {
    std::uint64_t bytes = 0;
    for (const auto& file : fs::recursive_directory_iterator(folder)) {
        bytes += file.is_regular_file() && file.path().extension() != ".json" ? file.file_size() : 0;
    }
    return bytes;
}

TEST(Archive, KeepsCommandsThroughAFloodWithinTheirOwnBudgetWhetherOrNotThereIsTimeToCompact) {
    constexpr std::uint64_t cap = 200'000;
    for (const bool compacts : {false, true}) {
        const test::PluginFolder folder;
        Disk disk;
        JournalRun run(folder.path(), three_types, disk, {.bytes = cap});
        std::mt19937_64 random(cap);
        const auto flood = [&](int rounds, std::size_t command_bytes) {
            for (int round = 0; round < rounds; ++round) {
                std::string noise(25'000, '\0');
                std::ranges::generate(noise, [&random] { return static_cast<char>('A' + random() % 26); });
                if (command_bytes > 0) {
                    run.journal.append_command(
                        {.id = run.journal.state().last_command + 1, .text = noise.substr(0, command_bytes)},
                        wall_time());
                }
                run.add({.time = wall_time(), .bytes = noise});
                run.publish();
                ASSERT_TRUE(compacts ? run.compact() : run.settle());
                ASSERT_LE(journal_bytes_in(folder.path()), cap + cap / 8);
            }
        };
        const auto oldest_command = [&] {
            std::string bytes;
            JournalScan(folder.path()).run({.on_record = [&bytes](const Entry& entry) {
                bytes = entry.record.bytes;
                return entry.record.kind != RecordKind::request;
            }});
            return bytes;
        };
        flood(1, 10);
        flood(30, 0);
        EXPECT_GT(run.journal.segments().begin(), run.journal.run_start());
        EXPECT_THAT(oldest_command(), testing::StartsWith(R"({"command":1,)"));

        flood(30, 5000);
        EXPECT_THAT(oldest_command(), testing::Not(testing::StartsWith(R"({"command":1,)")));
        EXPECT_THAT(run.journal.segments().outliving().bytes(),
                    testing::AllOf(testing::Gt(cap / 16), testing::Le(cap / 8 + 4000)));
    }
}

}  // namespace
}  // namespace groundgate::gateway
