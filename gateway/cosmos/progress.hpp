#pragma once

#include <map>
#include <span>
#include <string>

#include "gateway/cosmos/keys.hpp"
#include "gateway/cosmos/record_encoder.hpp"
#include "gateway/cosmos/retention.hpp"
#include "gateway/cosmos/transaction.hpp"
#include "gateway/io/histogram.hpp"
#include "gateway/journal/journal.hpp"
#include "gateway/redis/topology.hpp"
#include "gateway/settings/settings_cursor.hpp"

namespace groundgate::gateway {

/// How far each target has got through the journal, and the making of its next transactions. This outlasts connections.
class Progress {
public:
    struct Counters {
        std::uint64_t published = 0;
        /// By Redis, though it took the rest: as for a key of another type, or for their size.
        std::uint64_t entries_refused = 0;
        std::uint64_t undefined = 0;  ///< Records whose definitions the journal has lost.
    };

    struct Slice {
        std::size_t bytes = 0;
        bool ends_batch = false;      ///< Its last record is large.
        bool is_other_lanes = false;  ///< From add(): the record is another lane's.
    };

    Progress(Log& log, const Topology& nodes, Journal& journal, const RecordEncoder::Parts& parts);

    /// Adds their targets. A record whose own definitions are lost goes to the UNKNOWN of these.
    void use(SharedDefinitions definitions);
    std::map<std::string, TargetProgress>& targets() { return targets_; }

    /// For a new connection, with the position that Redis holds: keeps those of the target's parked transactions that
    /// have not run, or else goes back as far as need be. True if Redis has lost what it had confirmed. Where
    /// it has no position, `held` is what its streams end with.
    bool resume(TargetProgress& target, Position stored, const HeldEntries& held);
    /// The target's packet types of which Redis may have records of this journal, each with its streams.
    std::map<std::string, std::vector<std::string>> streams_of(const TargetProgress& target) const;
    /// The first record of these targets that is in no transaction, or the journal's end.
    Position first_unbuilt(std::span<TargetProgress* const> some);

    /// Adds `lane`'s records from `cursor` up to `until` to `transactions`, which has one for each target, until it has
    /// added about `bytes` or met a large one. Throws if the journal cannot be read, or memory runs out.
    Slice build(const void* lane, SettingsCursor& reader, Position& cursor, Position until, std::size_t bytes,
                std::deque<Transaction>& transactions);
    /// Makes it ready to send. False while it awaits its encoding. Throws if memory runs out.
    bool complete(Transaction& transaction);
    /// Redis has run it.
    void retire(Transaction& transaction);

    Counters counters;
    Histogram durations;
    Throttle complaints;

private:
    TargetProgress& progress_of(const std::string& target);
    Position validate_position(const TargetProgress& target, Position stored);
    void rewind(TargetProgress& target, Position stored);
    bool finds(const std::string& type, const HeldEntry& newest, Position position);
    bool is_held(TargetProgress& target, const targets::Packet& packet, const Entry& entry);
    Slice add(const void* lane, const Entry& entry, const Settings& settings, std::deque<Transaction>& transactions);

    Log& log_;
    const Keys& keys_;
    const Topology& nodes_;
    Journal& journal_;
    Retention& retention_;
    RecordEncoder encoder_;
    SharedDefinitions fallback_;
    SharedDefinitions at_hand_;  ///< Those of the record that is being added.
    std::map<std::string, TargetProgress> targets_;
    ByPacketType<TargetProgress*> target_of_packet_;
    std::vector<accessors::TextBuffer> spare_buffers_;
    std::size_t spare_bytes_ = 0;
};

}  // namespace groundgate::gateway
