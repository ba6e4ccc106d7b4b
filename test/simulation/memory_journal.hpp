#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gateway/journal/journal_writer.hpp"
#include "gateway/journal/recovery.hpp"
namespace groundgate::test {

/// A disk that outlasts the gateway. It holds the real bytes of each record.
struct FakeDisk {
    struct Stored {
        gateway::Position position;
        std::string bytes;

        gateway::Entry entry() const { return {position, *gateway::parse_record(bytes, position)}; }
    };

    std::vector<Stored> records;
    std::size_t written = 0;  ///< These survive a kill.
    std::size_t synced = 0;   ///< These survive a power cut.
    std::string problem;      ///< While it is failing.
    int boots = 0;

    std::string boot() const { return std::to_string(boots); }
};

/// The real journal's state and recovery, on a FakeDisk.
class MemoryJournal final : public gateway::JournalWriter {
public:
    /// Like the real one, it reads only from the last checkpoint that starts a segment, and the segments that it names.
    MemoryJournal(FakeDisk& disk, gateway::DefinitionVersions& versions, accessors::Time time);

    bool flush() override;
    void sync(Synced done) override;
    bool has_room_for_packets() const override { return true; }
    bool has_room_for_commands() const override { return true; }
    const std::string& problem() const override { return problem_; }

private:
    gateway::Position store(const gateway::Record& record) override;
    void start_segment(accessors::Time time);
    gateway::Position put(const gateway::Record& record);

    FakeDisk& disk_;
    gateway::Position end_;
    std::size_t records_in_segment_ = 0;
    std::string problem_;
};

}  // namespace groundgate::test
