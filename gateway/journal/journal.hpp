#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "gateway/journal/decode_watch.hpp"
#include "gateway/journal/definitions.hpp"
#include "gateway/journal/flood_sign.hpp"
#include "gateway/journal/journal_writer.hpp"
#include "gateway/journal/recovery.hpp"
#include "gateway/journal/segment_store.hpp"

namespace groundgate::gateway {

/// Every packet, command and setting, in order, on disk. Redis is a view of it.
class Journal final : public JournalWriter {
public:
    /// Creates `folder` if need be, and carries on from what is in it. `at_hand` spares reading those definitions from
    /// their file, which may be damaged. Throws std::runtime_error.
    Journal(EventLoop& loop, Log& log, Disk& disk, const std::filesystem::path& folder, JournalLimits limits,
            const SharedDefinitions& at_hand = nullptr);

    /// Keeps a version of the definitions. This must precede any record of them.
    void keep(DefinitionsDraft draft);

    /// Every request that an earlier run may have begun has now been answered.
    void note_requests_settled();
    bool flush() override;
    void sync(Synced done) override { segments_.sync_now(std::move(done)); }
    bool has_room_for_packets() const override;
    bool has_room_for_flood() const override;
    bool is_flooded() const override { return flood_sign_.is_set(); }
    /// Whether any link has to wait for Redis.
    bool is_stopping_links() const { return segments_.is_full() || (has_denied_flood_ && segments_.is_nearly_full()); }
    /// True once, when it has room after it has told anyone that it has none. After it has stopped a flood, that is
    /// also every two seconds, since the link may have gone back to housekeeping.
    bool has_room_again();
    bool has_room_for_commands() const override;
    const std::string& problem() const override { return segments_.health().problem; }
    /// For an orderly stop.
    void close();

    const std::filesystem::path& folder() const { return folder_; }
    SegmentStore& segments() { return segments_; }
    const SegmentStore& segments() const { return segments_; }
    const DecodeWatch& decode_watch() const { return decode_watch_; }
    DefinitionVersions& versions() { return versions_; }
    FloodSign& flood_sign() { return flood_sign_; }
    /// Where this run's records begin.
    Position run_start() const { return run_start_; }
    /// Where each target's last record is.
    std::map<std::string, Position> last_by_target() const;

private:
    Recovered recover(Log& log);
    Position store(const Record& record) override;
    bool admit_refusal(std::size_t bytes) override;
    void write_checkpoint(bool starts_segment, bool is_last = false);
    void tidy();
    void unpin_published_definitions();

    std::filesystem::path folder_;
    FloodSign flood_sign_{folder_};
    DefinitionVersions versions_;
    Recovered recovered_;  ///< What was found at the start, but for the state.
    SegmentStore segments_;
    DecodeWatch decode_watch_;
    Position run_start_;
    mutable bool has_denied_room_ = false;
    mutable bool has_denied_flood_ = false;
    /// The refusals since this position, which had not been published when the last one came.
    Position refusals_from_;
    std::uint64_t refusal_bytes_ = 0;
    std::uint64_t current_definitions_ = 0;
    Position current_definitions_from_;
    Timer tidy_timer_;
    Timer unpin_timer_;
    mutable Timer flood_timer_;
};

}  // namespace groundgate::gateway
