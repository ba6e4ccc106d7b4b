#include "gateway/telemetry/publisher.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "accessors/value_text.hpp"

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
      connection_(store_.loop, store_.connection(store_.streams, "publisher", [this] { resume(); })),
      // On one connection, whoever reads an entry finds the current values at least as new.
      tables_connection_(store_.has_two_servers ? parts.tables_connection : connection_),
      encoder_(store_, parts.catalog, retention_, tables_),
      on_room_(std::move(on_room)),
      wake_([this] { wake(); }),
      pump_(store_.loop, [this] { pump(); }),
      events_stream_(retention_.stream(store_.keys.limits_events())) {
    for (const targets::Target& target : parts.catalog.targets()) {
        targets_.push_back({.position_key = store_.keys.positions(target.name)});
        target_of_packet_.insert(target_of_packet_.end(), target.telemetry.size() + target.commands.size(),
                                 &targets_.back());
    }
}

void Publisher::resume() {
    executing_ = 0;
    in_multi_ = false;
    if (!store_.has_two_servers) {
        tables_.rewrite_all();
    }
    std::set<const std::string*> keys;
    for (const Transaction& transaction : unconfirmed_) {
        keys.insert(transaction.position_key);
    }
    positions_awaited_ = keys.size();
    for (const std::string* key : keys) {
        connection_.send(request({"HGET", *key, store_.gateway_id}), 1, [this, key](Reply position) {
            if (position.is_error()) {
                connection_.fail(position);
                return;
            }
            resume_target(key, position.text());
            --positions_awaited_;
            wake();
        });
    }
    wake();
}

void Publisher::resume_target(const std::string* position_key, std::string_view stored_position) {
    const std::string own_prefix = journal_.id() + ":";
    const auto committed = stored_position.starts_with(own_prefix)
                               ? accessors::parse_integer(stored_position.substr(own_prefix.size())).value_or(0)
                               : 0;
    const auto has_run = [&](const Transaction& sent) {
        return sent.position_key == position_key && sent.end <= committed;
    };
    for (auto run = std::ranges::find_if(unconfirmed_, has_run); run != unconfirmed_.end();
         run = std::ranges::find_if(unconfirmed_, has_run)) {
        for (const Transaction::Addition& addition : run->additions) {
            retention_.survey(addition.stream->key);
        }
        retire(run);
    }
}

void Publisher::pump() {
    if (store_.has_two_servers) {
        tables_.flush(tables_connection_, wake_);
    }
    if (!is_connected()) {
        return;
    }
    bool is_between_transactions = send_built();
    if (is_between_transactions) {
        tables_.flush(tables_connection_, wake_);
    }
    if (is_between_transactions && cursor_ < journal_.end() && unconfirmed_bytes_ < most_unconfirmed_bytes) {
        connection_.flush();  // Redis can start on that while we build.
        build_batch();
        if (is_connected() && send_built()) {
            tables_.flush(tables_connection_, wake_);
            if (cursor_ < journal_.end()) {
                wake();
            }
        }
    }
    connection_.flush();
}

bool Publisher::send_built() {
    static const std::string exec = request({"EXEC"});
    for (; executing_ < unconfirmed_.size(); ++executing_) {
        const auto next = unconfirmed_.begin() + static_cast<std::ptrdiff_t>(executing_);
        if (!std::exchange(in_multi_, true)) {
            send_body(*next);
        }
        if (std::ranges::find(unconfirmed_.begin(), next, next->position_key, &Transaction::position_key) != next) {
            return false;
        }
        connection_.send(exec, 1, [this](Reply reply) { confirm(reply); });
        in_multi_ = false;
    }
    return true;
}

void Publisher::build_batch() {
    const std::size_t first_new = unconfirmed_.size();
    std::vector<TargetState*> filling;
    for (std::size_t size = 0; size < batch_bytes && cursor_ < journal_.end();) {
        const Position start = cursor_;
        const Record record = *journal_.read(cursor_);
        TargetState& target = *target_of_packet_[record.packet_index];
        if (target.filling == nullptr) {
            target.filling =
                &unconfirmed_.emplace_back(Transaction{.position_key = &target.position_key, .start = start});
            target.has_published = true;
            filling.push_back(&target);
            if (!spare_buffers_.empty()) {
                target.filling->entries = std::move(spare_buffers_.back());
                spare_buffers_.pop_back();
            }
        }
        Transaction& transaction = *target.filling;
        size -= transaction.size();
        encoder_.encode(record, transaction);
        size += transaction.size();
        transaction.end = cursor_;
        ++transaction.records;
    }
    for (std::size_t index = 0; index < filling.size(); ++index) {
        filling[index]->filling = nullptr;
        unconfirmed_bytes_ += unconfirmed_[first_new + index].size();
    }
}

void Publisher::send_body(const Transaction& transaction) {
    static const std::string multi = request({"MULTI"});
    // An error before EXEC aborts the whole transaction, which is then sent again.
    const auto check = [this](Reply reply) {
        if (reply.is_error()) {
            connection_.fail(reply);
        }
    };
    if (transaction.event_count > 0) {
        connection_.send(transaction.events, transaction.event_count,
                         [this, cost = transaction.events.size() / transaction.event_count](Reply id) {
                             if (id.is_passing_error()) {
                                 connection_.fail(id);
                             } else if (id.is_error()) {
                                 ++refused_;
                                 store_.log.warn(refusals_, "Redis refused a limits event: {}", id.text());
                             } else {
                                 retention_.added(events_stream_, StreamId::parse(id.text()), cost);
                             }
                         });
    }
    connection_.send(multi, 1, check);
    connection_.send(transaction.entries, transaction.entry_count, check);
    connection_.send(request({"HSET", *transaction.position_key, store_.gateway_id,
                              fmt::format("{}:{}", journal_.id(), transaction.end)}),
                     1, check);
}

void Publisher::confirm(Reply exec) {
    if (exec.is_error()) {
        connection_.fail(exec);
        return;
    }
    const Transaction& transaction = unconfirmed_.front();
    for (std::size_t index = 0; index < exec.size(); ++index) {
        if (exec[index].is_error()) {
            ++refused_;
            store_.log.warn(refusals_, "Redis refused a stream entry: {}", exec[index].text());
        }
    }
    for (const Transaction::Addition& addition : transaction.additions) {
        if (const Reply id = exec[addition.last_entry]; !id.is_error()) {
            retention_.added(*addition.stream, StreamId::parse(id.text()), addition.bytes);
        }
    }
    --executing_;
    retire(unconfirmed_.begin());
    if (executing_ < unconfirmed_.size() || cursor_ < journal_.end()) {
        wake();
    }
}

void Publisher::retire(const std::deque<Transaction>::iterator& transaction) {
    constexpr std::size_t most_spare_buffers = 4;
    confirmed_ += transaction->records;
    unconfirmed_bytes_ -= transaction->size();
    if (spare_buffers_.size() < most_spare_buffers && transaction->entries.capacity() <= 4 * batch_bytes) {
        spare_buffers_.emplace_back(std::move(transaction->entries)).clear();
    }
    unconfirmed_.erase(transaction);
    const bool was_full = journal_.is_full();
    journal_.release(first_unconfirmed());
    if (was_full && !journal_.is_full()) {
        on_room_();
    }
}

Position Publisher::first_unconfirmed() const {
    return unconfirmed_.empty() ? cursor_ : unconfirmed_.front().start;
}

std::optional<accessors::Time> Publisher::oldest_waiting() const {
    Position position = first_unconfirmed();
    const auto record = journal_.read(position);
    return record ? std::optional(record->time) : std::nullopt;
}

void Publisher::forget_positions(Outbox& outbox) const {
    for (const TargetState& target : targets_) {
        if (target.has_published) {
            outbox.add(request({"HDEL", target.position_key, store_.gateway_id}));
        }
    }
}

}  // namespace groundgate::gateway
