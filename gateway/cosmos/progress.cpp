#include "gateway/cosmos/progress.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace groundgate::gateway {

Progress::Progress(Log& log, const Topology& nodes, Journal& journal, const RecordEncoder::Parts& parts)
    : log_(log),
      keys_(parts.keys),
      nodes_(nodes),
      journal_(journal),
      retention_(parts.retention),
      encoder_(parts, journal.run_start()) {
    for (const auto& [target, last] : journal_.last_by_target()) {
        progress_of(target);
    }
}

void Progress::use(SharedDefinitions definitions) {
    fallback_ = std::move(definitions);
    for (const targets::Target& target : fallback_->catalog->targets()) {
        progress_of(target.name);
    }
}

TargetProgress& Progress::progress_of(const std::string& target) {
    const auto [entry, is_new] = targets_.try_emplace(target);
    if (is_new) {
        entry->second.name = target;
        entry->second.position_key = keys_.positions(target);
        entry->second.built = journal_.segments().released();
    }
    return entry->second;
}

bool Progress::resume(TargetProgress& target, Position stored, const HeldEntries& held) {
    stored = validate_position(target, stored);
    const bool is_behind = stored < target.confirmed;
    for (; !target.parked.empty() && target.parked.front().end <= stored; target.parked.pop_front()) {
        for (const Transaction::Addition& addition : target.parked.front().additions) {
            retention_.catch_up(*addition.stream, addition.bytes);
        }
        retire(target.parked.front());
    }
    // After a failover and back, the old primary may be ahead of the replica that we were refilling.
    const bool is_ahead = stored > (target.parked.empty() ? target.built : target.parked.front().start);
    // Until a position is stored again, what was passed over as held can be lost with no other sign.
    const auto count = [](const HeldEntries::value_type& one) {
        return std::tie(one.first, one.second.received_count);
    };
    const bool holds_other = stored == Position() && !std::ranges::equal(held, target.held_at_rewind, {}, count, count);
    if (!std::exchange(target.has_started, true) || is_behind || is_ahead || holds_other) {
        rewind(target, stored);
        target.held = target.held_at_rewind = held;
    }
    return is_behind;
}

/// Redis may know of records that the journal has lost, as in a power cut. Those that it has must not be skipped.
Position Progress::validate_position(const TargetProgress& target, Position stored) {
    const bool is_impossible =
        stored > journal_.run_start() && (!target.has_started || stored > std::max(target.built, target.furthest));
    if (is_impossible || (!target.has_started && !journal_.segments().holds(stored))) {
        log_.warn(
            "the position that Redis holds for {} is beyond the journal's end: the journal has lost records that Redis "
            "took",
            target.name);
    }
    return !is_impossible ? stored : target.has_started ? target.confirmed : journal_.segments().released();
}

/// Goes back to what Redis lacks: all that was never published, and of the rest what it would still be holding.
void Progress::rewind(TargetProgress& target, Position stored) {
    const SegmentStore& segments = journal_.segments();
    target.parked.clear();
    encoder_.reset(target.name);
    target.restoring_until = segments.released();
    target.restoring_since = {wall_time().nanoseconds - std::chrono::nanoseconds(retention_.limits().age).count()};
    const Position floor =
        std::min(segments.released(), segments.window_start(target.restoring_since, retention_.budget()));
    const bool has_events_elsewhere =
        nodes_.owner(slot_of(keys_.limits_events())) != nodes_.owner(slot_of(target.position_key));
    target.events_from = has_events_elsewhere ? std::max(target.events_from, target.confirmed) : Position();
    target.confirmed = stored;
    target.furthest = std::max(target.furthest, target.built);
    target.built = std::max(stored, floor);
}

std::map<std::string, std::vector<std::string>> Progress::streams_of(const TargetProgress& target) const {
    std::map<std::string, std::vector<std::string>> streams;
    if (!target.has_committed && journal_.segments().begin() >= journal_.run_start()) {
        return streams;
    }
    const auto& types = journal_.state().types.all();
    for (const auto kind : {targets::PacketKind::telemetry, targets::PacketKind::command}) {
        const std::string prefix = type_name({.kind = kind, .target_name = target.name});
        for (auto type = types.lower_bound(prefix); type != types.end() && type->first.starts_with(prefix); ++type) {
            if (const std::string packet = type->first.substr(prefix.size()); type->second.last != Position()) {
                streams[type->first] = keys_.streams(kind, target.name, packet);
            }
        }
    }
    return streams;
}

Position Progress::first_unbuilt(std::span<TargetProgress* const> some) {
    const std::map<std::string, Position> last_records = journal_.last_by_target();
    Position first = journal_.segments().end();
    for (TargetProgress* target : some) {
        if (const auto last = last_records.find(target->name);
            last == last_records.end() || last->second < target->built) {
            target->built = journal_.segments().end();
        }
        first = std::min(first, target->built);
    }
    return first;
}

Progress::Slice Progress::build(const void* lane, SettingsCursor& reader, Position& cursor, Position until,
                                std::size_t bytes, std::deque<Transaction>& transactions) {
    Slice slice;
    for (std::size_t read = 0; slice.bytes + read / 8 < bytes && cursor < until && !slice.ends_batch;) {
        // The cursor moves only once the record is in a transaction.
        Position next = cursor;
        const auto entry = reader.read(next);
        // Damage can take the reader past `until`.
        if (!entry || entry->position >= until) {
            cursor = until;
            break;
        }
        if (entry->record.kind == RecordKind::packet) {
            const Slice own = add(lane, *entry, reader.settings(), transactions);
            slice = {slice.bytes + own.bytes, own.ends_batch};
            next = own.is_other_lanes && journal_.has_one_type_from(entry->position) ? until : next;
        }
        cursor = next;
        // What is passed over takes time too.
        read += entry->record.size();
    }
    encoder_.pause();
    at_hand_.reset();
    return slice;
}

/// Whether the journal has the very record that a stream ends with, at or after `position`.
bool Progress::finds(const std::string& type, const HeldEntry& newest, Position position) {
    if (journal_.state().types.all().at(type).count < newest.received_count) {
        return false;
    }
    while (const std::optional<Entry> entry = journal_.segments().read(position)) {
        const Record& record = entry->record;
        const SharedDefinitions own = record.kind == RecordKind::packet ? journal_.versions().find(record) : nullptr;
        if (own && record.count >= newest.received_count && type_name(own->packet(record)) == type) {
            return record.count == newest.received_count &&
                   record.received_time().nanoseconds == newest.received_time.nanoseconds;
        }
    }
    return false;
}

/// Counts alone could be another gateway's. So a record that may never have been published needs more evidence.
bool Progress::is_held(TargetProgress& target, const targets::Packet& packet, const Entry& entry) {
    const auto found = target.held.find(type_name(packet));
    if (found == target.held.end()) {
        return false;
    }
    HeldEntry& newest = found->second;
    bool is_earlier = entry.record.count <= newest.received_count;
    if (is_earlier && entry.position >= target.restoring_until && !newest.is_in_backlog) {
        is_earlier = newest.is_in_backlog = finds(found->first, newest, entry.position);
    }
    if (!is_earlier || entry.record.count == newest.received_count) {
        target.held.erase(found);
    }
    return is_earlier;
}

Progress::Slice Progress::add(const void* lane, const Entry& entry, const Settings& settings,
                              std::deque<Transaction>& transactions) {
    // Reading other records, as is_held() does, may take these definitions out of the journal's cache.
    if (const SharedDefinitions& found = journal_.versions().find(entry.record); found != at_hand_) {
        at_hand_ = found;
    }
    const SharedDefinitions& own = at_hand_;
    const SharedDefinitions& definitions = own ? own : fallback_;
    const std::uint32_t packet_index =
        own ? entry.record.packet_index : definitions->catalog->unknown(targets::PacketKind::telemetry).index;
    TargetProgress& target = *target_of_packet_.get(
        *definitions, packet_index, [this](const targets::Packet& packet) { return &progress_of(packet.target_name); });
    if (target.lane != lane) {
        return {.is_other_lanes = true};
    }
    if (entry.position < target.built || (entry.position < target.restoring_until &&
                                          entry.record.time.nanoseconds < target.restoring_since.nanoseconds)) {
        return {};
    }
    Record record = entry.record;
    record.packet_index = packet_index;
    target.inflow.note(record.size(), Duration(record.time.nanoseconds));
    if (!target.held.empty()) {
        if (is_held(target, definitions->packet(record), entry)) {
            return {};
        }
        // That may have read other records, which ends the life of this one's bytes.
        Position position = entry.position;
        const std::optional<Entry> again = journal_.segments().read(position);
        if (!again || again->position != entry.position) {
            return {};
        }
        record = again->record;
        record.packet_index = packet_index;
    }
    if (!own) {
        ++counters.undefined;
        log_.warn(complaints, "journal: the definitions {:016x} are missing or damaged, so their packets go to UNKNOWN",
                  record.definitions);
    }
    if (encoder_.prepare(definitions, record, settings)) {
        Transaction alone{.target = &target, .start = entry.position, .end = entry.end(), .records = 1};
        encoder_.encode_later(record, alone);
        transactions.push_back(std::move(alone));
        target.built = entry.end();
        return {.ends_batch = true};
    }
    if (target.filling == nullptr) {
        target.filling = &transactions.emplace_back(Transaction{.target = &target, .start = entry.position});
        if (!spare_buffers_.empty()) {
            spare_bytes_ -= spare_buffers_.back().capacity();
            target.filling->entries = std::move(spare_buffers_.back());
            spare_buffers_.pop_back();
        }
    }
    Transaction& transaction = *target.filling;
    const std::size_t size_before = transaction.size();
    encoder_.encode(record, entry.position, transaction);
    if (entry.position < target.events_from) {
        transaction.events.clear();
        transaction.event_count = 0;
    }
    target.built = transaction.end = entry.end();
    ++transaction.records;
    return {.bytes = transaction.size() - std::min(size_before, transaction.size()),
            .ends_batch = !transaction.large_entries.empty()};
}

bool Progress::complete(Transaction& transaction) {
    if (transaction.encoding && !transaction.encoding->is_done) {
        return false;
    }
    if (const std::shared_ptr<Transaction::Encoding> encoding = std::exchange(transaction.encoding, nullptr)) {
        Transaction& result = encoding->result;
        if (transaction.start >= transaction.target->events_from) {
            transaction.events = std::move(result.events);
            transaction.event_count = result.event_count;
        }
        transaction.entries = std::move(result.entries);
        transaction.entry_count = result.entry_count;
        transaction.additions = std::move(result.additions);
        transaction.large_entries = std::move(result.large_entries);
        transaction.packed = std::move(result.packed);
        transaction.packed_bytes = result.packed_bytes;
    }
    if (!transaction.packed.empty()) {
        encoder_.seal(transaction);
    }
    return true;
}

void Progress::retire(Transaction& transaction) {
    constexpr std::size_t most_spare_bytes = std::size_t{4} << 20;
    constexpr std::size_t largest_spare_buffer = std::size_t{1} << 20;
    counters.published += transaction.records;
    transaction.target->confirmed = transaction.end;
    if (const std::size_t capacity = transaction.entries.capacity();
        spare_bytes_ + capacity <= most_spare_bytes && capacity <= largest_spare_buffer) {
        spare_buffers_.emplace_back(std::move(transaction.entries)).clear();
        spare_bytes_ += capacity;
    }
}

}  // namespace groundgate::gateway
