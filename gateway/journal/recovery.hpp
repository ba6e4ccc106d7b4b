#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal_state.hpp"
#include "gateway/journal/segment_reader.hpp"

namespace groundgate::gateway {

/// Works out a journal's state from its records. It reads no file.
class Recovery {
public:
    /// `boot` names this boot of the machine.
    Recovery(DefinitionVersions& versions, std::string boot) : versions_(versions), boot_(std::move(boot)) {}

    /// In order. They must include a checkpoint and all that follows it.
    void apply(const Entry& entry);
    /// Some bytes after the last record that was applied are unreadable.
    void note_damage();
    /// The last write was cut short, so nobody was told that it was stored.
    void note_torn_tail() { has_lost_records_ = true; }
    JournalState finish();

private:
    DefinitionVersions& versions_;
    std::string boot_;
    JournalState state_;
    std::map<CommandId, CommandNote> open_notes_;
    bool is_same_boot_ = false;
    bool is_closed_ = true;  ///< The last run stopped in order, or there was none.
    bool has_lost_records_ = false;
};

/// Names this boot of the machine. While it stays the same, the system still has whatever was written but not synced.
/// Empty if it is not known.
const std::string& boot_id();

struct Recovered {
    JournalState state;
    std::vector<std::pair<Position, std::uint64_t>> damage;
    std::uint64_t base_segment = 0;  ///< The newest that starts with a checkpoint, or 0.
};

/// Reads the state from the segments in `folder`, and cuts off a torn tail. Throws std::runtime_error.
Recovered recover_folder(const std::filesystem::path& folder, DefinitionVersions& versions, Log& log);

}  // namespace groundgate::gateway
