#include "test/simulation/memory_journal.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
namespace groundgate::test {

using namespace gateway;

MemoryJournal::MemoryJournal(FakeDisk& disk, DefinitionVersions& versions, accessors::Time time) : disk_(disk) {
    Recovery recovery(versions, disk.boot());
    if (!disk.records.empty()) {
        end_ = disk.records.back().position;
        const auto base = std::ranges::find(disk.records, Position{end_.segment, 0}, &FakeDisk::Stored::position);
        const accessors::Value facts = *accessors::parse_json(base->entry().record.bytes);
        for (const FakeDisk::Stored& stored : disk.records) {
            const bool is_named = std::ranges::count(facts["segments_with_requests"].elements(),
                                                     accessors::Value(stored.position.segment)) > 0;
            if (stored.position.segment == end_.segment ||
                (is_named && stored.entry().record.kind == RecordKind::request)) {
                recovery.apply(stored.entry());
            }
        }
    }
    state_ = recovery.finish();
    start_segment(time);
}

bool MemoryJournal::flush() {
    if (disk_.written < disk_.records.size()) {
        problem_ = disk_.problem;
        disk_.written = problem_.empty() ? disk_.records.size() : disk_.written;
    }
    return problem_.empty();
}

void MemoryJournal::sync(Synced done) {
    if (flush()) {
        disk_.synced = disk_.written;
    }
    done(problem_);
}

Position MemoryJournal::store(const Record& record) {
    // Few, so that commands and settings often straddle a checkpoint.
    constexpr std::size_t records_per_segment = 24;
    if (++records_in_segment_ > records_per_segment) {
        start_segment(record.time);
    }
    return put(record);
}

void MemoryJournal::start_segment(accessors::Time time) {
    end_ = {end_.segment + 1, 0};
    records_in_segment_ = 0;
    put(state_.checkpoint(disk_.boot()).record(time));
}

Position MemoryJournal::put(const Record& record) {
    const Position position = end_;
    append_record(disk_.records.emplace_back(FakeDisk::Stored{position}).bytes, record, position);
    end_.offset += record.size();
    return position;
}

}  // namespace groundgate::test
