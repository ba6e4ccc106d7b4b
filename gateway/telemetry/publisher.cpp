#include "gateway/telemetry/publisher.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {
namespace {

/// Building a batch holds up our event loop, and running it holds up Redis, so this bounds a command's wait.
constexpr std::size_t batch_bytes = std::size_t{256} << 10;
constexpr std::size_t most_unconfirmed_bytes = 2 * batch_bytes;

}  // namespace

Publisher::Publisher(const Parts& parts, Callback on_room)
    : store_(parts.store),
      journal_(parts.journal),
      retention_(parts.retention),
      tables_(parts.tables),
      current_values_(parts.current_values),
      connection_(store_.loop, store_.connection(store_.streams, "publisher", [this] { ask_positions(); })),
      // On one connection, whoever reads an entry finds the current values at least as new.
      tables_connection_(store_.has_two_servers ? parts.tables_connection : connection_),
      encoder_(store_.keys, retention_, parts.adjustments),
      on_room_(std::move(on_room)),
      wake_([this] { wake(); }),
      pump_(store_.loop, [this] { pump(); }),
      retry_timer_(store_.loop, wake_),
      events_stream_(retention_.stream(store_.keys.limits_events())),
      cursor_(journal_.segments().released()) {
    journal_.segments().on_recovery(wake_);
}

TargetProgress& Publisher::progress_of(const std::string& target) {
    return targets_.try_emplace(target, TargetProgress{.position_key = store_.keys.positions(target)}).first->second;
}

void Publisher::ask_positions() {
    has_resumed_ = false;
    executing_ = 0;
    in_multi_ = false;
    if (!store_.has_two_servers) {
        tables_.rewrite_all();
    }
    for (const auto& [target, last] : journal_.last_by_target()) {
        progress_of(target);
    }
    for (auto& entry : targets_) {
        connection_.send(request({"HGET", entry.second.position_key, store_.gateway_id}), 1,
                         [this, &entry](Reply position) {
                             if (position.is_error()) {
                                 connection_.fail(position);
                             } else {
                                 entry.second.stored = vouch(entry.first, Position::parse(position.text()));
                             }
                         });
    }
    connection_.send(request({"PING"}), 1, [this](Reply) { resume(); });
}

/// Redis may know of records that the journal has lost, as in a power cut. Those that it has must not be skipped.
Position Publisher::vouch(const std::string& target, Position stored) {
    const TargetProgress& progress = targets_.at(target);
    const bool is_impossible = stored > std::max(journal_.run_start(), progress.built);
    if (is_impossible || (!has_started_ && !journal_.segments().holds(stored))) {
        store_.log.warn(
            "the position that Redis holds for {} is beyond the journal's end: the journal has lost records that Redis "
            "took",
            target);
    }
    return !is_impossible ? stored : has_started_ ? progress.confirmed : journal_.segments().released();
}

void Publisher::resume() {
    const bool is_behind =
        std::ranges::any_of(targets_, [](const auto& entry) { return entry.second.stored < entry.second.confirmed; });
    if (is_behind) {
        store_.log.warn("Redis has lost entries that it had taken; restoring them from the journal");
    }
    if (is_behind || !std::exchange(has_started_, true)) {
        rewind();
    }
    const auto has_run = [](const Transaction& sent) { return sent.end <= sent.target->stored; };
    for (auto run = std::ranges::find_if(unconfirmed_, has_run); run != unconfirmed_.end();
         run = std::ranges::find_if(unconfirmed_, has_run)) {
        for (const Transaction::Addition& addition : run->additions) {
            retention_.survey(addition.stream->key);
        }
        retire(run);
    }
    has_resumed_ = true;
    wake();
}

/// Goes back to what Redis lacks: all that was never published, and of the rest what it would still be holding.
void Publisher::rewind() {
    const SegmentStore& segments = journal_.segments();
    unconfirmed_.clear();
    unconfirmed_bytes_ = 0;
    encoder_.reset();
    restoring_until_ = segments.released();
    restoring_since_ = {wall_time().nanoseconds - std::chrono::nanoseconds(retention_.limits().age).count()};
    const Position floor =
        std::min(restoring_until_, segments.window_start(restoring_since_, retention_.limits().bytes));
    for (auto& [name, target] : targets_) {
        target.confirmed = target.built = target.stored;
    }
    cursor_ = segments.end();
    for (const auto& [name, last] : journal_.last_by_target()) {
        if (const Position stored = progress_of(name).stored; last >= std::max(stored, floor)) {
            cursor_ = std::min(cursor_, std::max(stored, floor));
        }
    }
}

void Publisher::pump() {
    // Nothing is published before the disk has been offered it.
    journal_.flush();
    if (store_.has_two_servers) {
        flush_tables();
    }
    const std::size_t executing_before = executing_;
    if (is_connected() && send_built()) {
        flush_tables();
        if (executing_ > executing_before) {
            connection_.flush();
        }  // Redis can start on that while we build.
        if (unconfirmed_bytes_ < most_unconfirmed_bytes && !retry_timer_.is_running()) {
            build_batch();
            if (is_connected() && send_built() && cursor_ < journal_.segments().end()) {
                wake();
            }
        }
    }
    connection_.flush();
    release();
}

void Publisher::flush_tables() {
    if (has_started_ && tables_.can_flush(tables_connection_)) {
        current_values_.render();
        tables_.flush(tables_connection_, wake_);
    }
}

bool Publisher::send_built() {
    static const std::string exec = request({"EXEC"});
    for (; executing_ < unconfirmed_.size(); ++executing_) {
        const auto next = unconfirmed_.begin() + static_cast<std::ptrdiff_t>(executing_);
        if (!std::exchange(in_multi_, true)) {
            send_body(*next);
        }
        if (std::ranges::find(unconfirmed_.begin(), next, next->target, &Transaction::target) != next) {
            return false;
        }
        connection_.send(exec, 1, [this](Reply reply) { confirm(reply); });
        in_multi_ = false;
    }
    return true;
}

void Publisher::build_batch() {
    const std::size_t first_new = unconfirmed_.size();
    try {
        for (std::size_t size = 0; size < batch_bytes;) {
            const auto entry = journal_.segments().read(cursor_);
            if (!entry) {
                break;
            }
            // What is passed over takes time too.
            size += entry->record.size() / 8;
            if (entry->record.kind == RecordKind::packet) {
                add_to_batch(*entry, size);
            }
        }
    } catch (const std::runtime_error& error) {
        store_.log.warn(complaints_, "journal: {}; trying again", error.what());
        retry_timer_.start(std::chrono::seconds(1));
    }
    for (std::size_t index = first_new; index < unconfirmed_.size(); ++index) {
        unconfirmed_[index].target->filling = nullptr;
        unconfirmed_bytes_ += unconfirmed_[index].size();
    }
}

void Publisher::add_to_batch(const Entry& entry, std::size_t& batch_size) {
    Record record = entry.record;
    if (entry.position < restoring_until_ && record.time.nanoseconds < restoring_since_.nanoseconds) {
        return;
    }
    const SharedDefinitions& own = journal_.archive().find(record);
    const SharedDefinitions& definitions = own ? own : fallback_;
    if (!own) {
        record.packet_index = definitions->catalog->unknown(targets::PacketKind::telemetry).index;
    }
    TargetProgress& target =
        *target_of_packet_.get(*definitions, record.packet_index,
                               [this](const targets::Packet& packet) { return &progress_of(packet.target_name); });
    if (entry.position < target.built) {
        return;
    }
    if (!own) {
        ++counters_.undefined;
        store_.log.warn(complaints_,
                        "journal: the definitions {:016x} are missing or damaged, so their packets go to UNKNOWN",
                        record.definitions);
    }
    if (target.filling == nullptr) {
        target.filling = &unconfirmed_.emplace_back(Transaction{.target = &target, .start = entry.position});
        if (!spare_buffers_.empty()) {
            target.filling->entries = std::move(spare_buffers_.back());
            spare_buffers_.pop_back();
        }
    }
    Transaction& transaction = *target.filling;
    const std::size_t size_before = transaction.size();
    encoder_.encode(definitions, record, transaction);
    batch_size += transaction.size() - size_before;
    target.built = transaction.end = entry.end();
    ++transaction.records;
}

void Publisher::send_body(Transaction& transaction) {
    static const std::string multi = request({"MULTI"});
    // An error before EXEC aborts the whole transaction, which is then sent again.
    const auto check = [this](Reply reply) {
        if (reply.is_error()) {
            connection_.fail(reply);
        }
    };
    if (transaction.event_count > 0) {
        connection_.send(transaction.events, transaction.event_count,
                         [this, &transaction, left = transaction.event_count,
                          cost = transaction.events.size() / transaction.event_count](Reply id) mutable {
                             if (id.is_passing_error()) {
                                 connection_.fail(id);
                                 return;
                             }
                             // Should the transaction have to be sent again, these need not be.
                             transaction.event_count = --left == 0 ? 0 : transaction.event_count;
                             if (id.is_error()) {
                                 ++counters_.entries_refused;
                                 store_.log.warn(complaints_, "Redis refused a limits event: {}", id.text());
                             } else {
                                 retention_.added(events_stream_, StreamId::parse(id.text()), cost);
                             }
                         });
    }
    connection_.send(multi, 1, check);
    connection_.send(transaction.entries, transaction.entry_count, check);
    connection_.send(request({"HSET", transaction.target->position_key, store_.gateway_id, transaction.end.text()}), 1,
                     check);
}

void Publisher::confirm(Reply exec) {
    if (exec.is_error()) {
        connection_.fail(exec);
        return;
    }
    const Transaction& transaction = unconfirmed_.front();
    durations_.observe(Clock::now() - transaction.made_at);
    for (std::size_t index = 0; index < exec.size(); ++index) {
        if (exec[index].is_error()) {
            ++counters_.entries_refused;
            store_.log.warn(complaints_, "Redis refused a stream entry: {}", exec[index].text());
        }
    }
    for (const Transaction::Addition& addition : transaction.additions) {
        if (const Reply id = exec[addition.last_entry]; !id.is_error()) {
            retention_.added(*addition.stream, StreamId::parse(id.text()), addition.bytes);
        }
    }
    --executing_;
    retire(unconfirmed_.begin());
    if (executing_ < unconfirmed_.size() || cursor_ < journal_.segments().end()) {
        wake();
    }
}

void Publisher::retire(const std::deque<Transaction>::iterator& transaction) {
    constexpr std::size_t most_spare_buffers = 4;
    counters_.published += transaction->records;
    transaction->target->confirmed = transaction->end;
    unconfirmed_bytes_ -= transaction->size();
    if (spare_buffers_.size() < most_spare_buffers && transaction->entries.capacity() <= 4 * batch_bytes) {
        spare_buffers_.emplace_back(std::move(transaction->entries)).clear();
    }
    unconfirmed_.erase(transaction);
    release();
}

void Publisher::release() {
    SegmentStore& segments = journal_.segments();
    was_full_ = was_full_ || segments.is_full();
    segments.release(first_unconfirmed());
    if (was_full_ && !segments.is_full()) {
        was_full_ = false;
        on_room_();
    }
}

Publisher::Backlog Publisher::backlog() {
    Position position = first_unconfirmed();
    Backlog backlog{.bytes = journal_.segments().bytes_after(position)};
    try {
        for (auto entry = journal_.segments().read(position); entry; entry = journal_.segments().read(position)) {
            backlog.packets = journal_.state().serial - entry->record.serial;
            if (entry->record.kind == RecordKind::packet) {
                backlog.lag = std::chrono::nanoseconds(
                    std::max<std::int64_t>(wall_time().nanoseconds - entry->record.time.nanoseconds, 0));
            }
            if (entry->record.kind == RecordKind::packet || backlog.packets == 0) {
                break;
            }
        }
    } catch (const std::runtime_error& error) {
        store_.log.warn(complaints_, "journal: {}", error.what());
    }
    return backlog;
}

}  // namespace groundgate::gateway
