#include "gateway/journal/journal.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

fs::path created(const fs::path& folder) {
    fs::create_directories(folder);
    return folder;
}

}  // namespace

Journal::Journal(EventLoop& loop, Log& log, Disk& disk, const fs::path& folder, JournalLimits limits,
                 const SharedDefinitions& at_hand)
    : folder_(created(folder)),
      versions_(folder_, at_hand),
      recovered_(recover(log)),
      segments_(loop, log, disk, folder_, limits, state_.segment_ages, recovered_.base_segment),
      decode_watch_(folder_, state_.deaths, log),
      tidy_timer_(loop, [this] { tidy(); }),
      unpin_timer_(loop, [this] { unpin_published_definitions(); }),
      flood_timer_(loop, [this] { tell_listener(); }) {
    for (const auto& [start, size] : std::exchange(recovered_.damage, {})) {
        segments_.report_damage(start, size);
    }
    segments_.keep_at_hand(at_hand);
    write_checkpoint(true);
    run_start_ = {segments_.end().segment, 0};
    segments_.release(std::min(state_.published, run_start_));
    tidy();
}

Recovered Journal::recover(Log& log) {
    Recovered recovered = recover_folder(folder_, versions_, log);
    state_ = std::exchange(recovered.state, {});
    return recovered;
}

void Journal::keep(DefinitionsDraft draft) {
    const bool is_first = std::exchange(current_definitions_, draft.definitions->id) == 0;
    state_.last_segment_by_definitions[current_definitions_] = segments_.end().segment;
    versions_.pin(draft.definitions);
    segments_.keep_at_hand(draft.definitions);
    if (draft.adopt_stored(folder_)) {
        segments_.sync_folder();
    } else {
        segments_.add_file(definitions_path(folder_, current_definitions_), std::move(draft.text));
    }
    segments_.flush();
    if (is_first) {
        decode_watch_.start();
    } else {
        // Links that a reload stops deliver their last packets by the earlier definitions, so this has to wait.
        current_definitions_from_ = {};
        unpin_timer_.start(0s);
    }
}

/// Reading large definitions back from their file would hold up the loop, so they stay while the publisher needs them.
void Journal::unpin_published_definitions() {
    constexpr std::size_t most_pinned = 4;
    current_definitions_from_ = current_definitions_from_ == Position() ? segments_.end() : current_definitions_from_;
    if (segments_.flush() && (segments_.released() >= current_definitions_from_ || versions_.pinned() > most_pinned)) {
        // Freeing large definitions takes long too.
        if (auto others = versions_.pin_only(current_definitions_); !others.empty()) {
            segments_.worker().run([others = std::move(others)] {});
        }
    } else {
        unpin_timer_.start(1s);
    }
}

bool Journal::flush() {
    if (segments_.flush()) {
        return true;
    }
    // Only a whole segment can be given up, as one must be that has a packet too large for the disk.
    if (segments_.is_segment_full()) {
        write_checkpoint(true);
    }
    return false;
}

bool Journal::has_room_for_packets() const {
    has_denied_room_ = has_denied_room_ || segments_.is_full();
    return !segments_.is_full();
}

bool Journal::has_room_for_flood() const {
    if (segments_.is_nearly_full() && !std::exchange(has_denied_flood_, true)) {
        flood_timer_.start(2s);
    }
    return !segments_.is_nearly_full();
}

bool Journal::has_room_again() {
    if (segments_.is_full()) {
        return false;
    }
    const bool floods_may_retry =
        (!segments_.is_nearly_full() || !flood_timer_.is_running()) && std::exchange(has_denied_flood_, false);
    return std::exchange(has_denied_room_, false) || floods_may_retry;
}

/// Telemetry stops at the cap. Commands must still get through, but not without end.
bool Journal::has_room_for_commands() const {
    return segments_.unpublished_bytes() <= 2 * segments_.limits().bytes;
}

/// They get a share of the cap, so that a flood of them does not stop telemetry either.
bool Journal::admit_refusal(std::size_t bytes) {
    constexpr int share_of_cap = 8;
    if (segments_.released() > refusals_from_ || refusal_bytes_ == 0) {
        refusals_from_ = segments_.end();
        refusal_bytes_ = 0;
    }
    if (segments_.unpublished_bytes() + bytes > segments_.cap() || refusal_bytes_ > segments_.cap() / share_of_cap) {
        return false;
    }
    refusal_bytes_ += bytes;
    return true;
}

Position Journal::store(const Record& record) {
    if (segments_.is_segment_full()) {
        write_checkpoint(true);
    }
    return segments_.append(record);
}

void Journal::note_requests_settled() {
    if (std::exchange(state_.may_lack_records, false)) {
        write_checkpoint(false);
        flush();
        tell_listener();
    }
}

void Journal::close() {
    write_checkpoint(false, true);
    segments_.close();
}

void Journal::write_checkpoint(bool starts_segment, bool is_last) {
    state_.published = std::max(state_.published, segments_.released());
    state_.segment_ages = segments_.ages_for_checkpoint(starts_segment);
    state_.earlier_segment = starts_segment ? segments_.last_segment_times() : accessors::Value();
    const Checkpoint checkpoint = state_.checkpoint(boot_id(), is_last);
    const Record record = checkpoint.record(wall_time());
    if (starts_segment) {
        segments_.start_segment(record);
    } else {
        segments_.append(record);
    }
}

/// The age limit has to hold while nothing is appended, too.
void Journal::tidy() {
    if (segments_.is_segment_old()) {
        write_checkpoint(true);
        flush();
        tell_listener();
    }
    segments_.delete_expired();
    std::erase_if(state_.last_segment_by_definitions, [this](const auto& use) {
        const bool is_unused =
            use.second < segments_.oldest_segment() && current_definitions_ != 0 && use.first != current_definitions_;
        if (is_unused) {
            remove_quietly(definitions_path(folder_, use.first));
        }
        return is_unused;
    });
    tidy_timer_.start(std::clamp<Duration>(segments_.limits().followed_age() / 8, 1s, 1h));
}

std::map<std::string, Position> Journal::last_by_target() const {
    std::map<std::string, Position> positions;
    for (const auto& [name, type] : state_.types.all()) {
        if (type.last != Position{}) {
            Position& last = positions[name.substr(2, name.find(' ', 2) - 2)];
            last = std::max(last, type.last);
        }
    }
    return positions;
}

}  // namespace groundgate::gateway
