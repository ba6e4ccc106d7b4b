#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gateway/journal/definitions.hpp"
#include "gateway/journal/record.hpp"
#include "gateway/journal/request_ledger.hpp"

namespace groundgate::gateway {

/// The parts of a checkpoint's record.
struct Checkpoint {
    std::string facts;
    std::string settings;
    std::uint64_t serial;

    /// It points into this.
    Record record(accessors::Time time) const {
        return {.kind = RecordKind::checkpoint, .time = time, .serial = serial, .bytes = facts, .annex = settings};
    }
};

/// No outcome of a command lies after these. So a search passes over the segments that have none.
struct LastOutcomes {
    Position any;
    Position by_senders;  ///< Of those that are not automatic.

    /// From the facts of the checkpoint at `place`. One from before these were kept gives that place.
    static LastOutcomes in_checkpoint(const accessors::Value& facts, Position place);
    Position of(bool with_automatic) const { return with_automatic ? any : by_senders; }
};

/// What follows from all of a journal's records. Each segment starts with a checkpoint of it, so that only the last has
/// to be read at the start.
struct JournalState {
    struct Type {
        std::uint64_t count = 0;
        Position last;
        Position last_live;  ///< Of those that are not stored.
    };

    /// A power cut can take the serial numbers back, but hardly the time as well.
    struct RecordId {
        std::uint64_t serial = 0;
        std::int64_t time = 0;

        auto operator<=>(const RecordId&) const = default;
    };
    /// How many runs have ended while they decoded each of these.
    using Deaths = std::map<RecordId, int>;

    /// How far `settings` can be trusted.
    enum class SettingsRecord {
        none,      ///< The journal is new.
        format_1,  ///< It is from a version that kept them elsewhere.
        damaged,   ///< A change may have been among the records that are lost.
        whole,
    };

    ByPacketType<Type> types;
    std::uint64_t serial = 0;
    Position published;
    std::map<std::uint64_t, std::uint64_t> last_segment_by_definitions;

    accessors::Value segment_ages;  ///< For SegmentAges.
    /// When the records of the segment before were received, so that a query need not read it to find out.
    accessors::Value earlier_segment;
    Deaths deaths;

    CommandId last_command = 0;
    LastOutcomes last_outcomes;
    std::map<CommandId, std::uint64_t> open_commands;  ///< Those without an outcome, each with its last segment.
    std::vector<CommandNote> interrupted_commands;     ///< The last stage of those that an earlier run left open.
    std::map<std::string, std::map<std::uint16_t, std::uint64_t>> next_sequence_counts;  ///< By interface and APID.
    RequestLedger requests;
    std::set<std::uint64_t> segments_with_requests;  ///< The last few.
    /// Records may be missing, as after a power cut, so a request that the ledger lacks may yet have been sent.
    bool may_lack_records = true;

    std::map<std::string, std::string> settings;  ///< The JSON of each, by a key. The journal understands neither.
    std::size_t settings_bytes = 0;
    SettingsRecord settings_record = SettingsRecord::none;
    Position last_settings_change;

    /// The alarms, interlocks and queued commands that a restart has to find again. The journal understands none.
    std::map<std::string, accessors::Value, std::less<>> standing;
    /// The last run may have acted on records that are now lost, as in a power cut.
    bool has_lost_records = false;

    Type& type(const Definitions& definitions, std::uint32_t packet_index) {
        return types.get(definitions, packet_index, [](const targets::Packet&) { return Type{}; });
    }

    void note_packet(Type& type, const Record& record, Position position);
    void note_command(const CommandNote& note, Position position);
    void note_settings(const accessors::Object& changed, Position position);
    /// `change` has a `key` and a `value`, and `ended` if that is its last.
    void note_standing(const accessors::Value& change);
    /// Null if there is none.
    accessors::Value find_standing(std::string_view key) const {
        const auto found = standing.find(key);
        return found != standing.end() ? found->second : accessors::Value();
    }
    /// Visits those whose key has this prefix, with the rest of the key.
    void for_each_standing(std::string_view prefix,
                           const std::function<void(std::string_view, const accessors::Value&)>& visit) const;

    /// All of them as one object. Empty if the journal has yet to be told any.
    std::string settings_json() const;
    /// `boot` names this boot of the machine. `is_last` for the one that ends an orderly stop.
    Checkpoint checkpoint(std::string_view boot, bool is_last = false) const;
    /// Takes up a checkpoint. `facts` are its bytes, parsed.
    void merge(const accessors::Value& facts, const Record& record, Position position);
};

}  // namespace groundgate::gateway
