#include "gateway/cosmos/pipeline.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <utility>

#include "accessors/bytes.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view replies_on = "*3\r\n$6\r\nCLIENT\r\n$5\r\nREPLY\r\n$2\r\nON\r\n";
constexpr std::string_view replies_off = "*3\r\n$6\r\nCLIENT\r\n$5\r\nREPLY\r\n$3\r\nOFF\r\n";
/// With fewer for each stream, asking after them costs more than their replies.
constexpr std::size_t least_quiet_entries = 16;

/// A large record that is still being decoded takes it all.
std::size_t room_after(const Transaction& transaction, std::size_t room) {
    return transaction.encoding ? 0 : room - std::min(room, transaction.size());
}

}  // namespace

Pipeline::Pipeline(const Parts& parts, Route route, std::vector<TargetProgress*> targets)
    : parts_(parts),
      route_(std::move(route)),
      targets_(std::move(targets)),
      connection_(parts.server.loop(), connection_options()),
      retry_timer_(parts.server.loop(), parts.wake),
      events_timer_(parts.server.loop(), parts.wake),
      events_stream_(parts.retention.stream(parts.keys.limits_events())) {
    suspend();
    connection_.aim(route_.node);
    connection_.open();
}

Pipeline::~Pipeline() {
    park();
}

Connection::Options Pipeline::connection_options() {
    // By these names, a node's main pipeline also fences out those of targets that were moving.
    const std::string role =
        route_.moving_target.empty() ? "publisher" : "publisher:" + accessors::to_hex(route_.moving_target);
    Connection::Options options = parts_.server.connection(role, [this] { ask_positions(); });
    options.on_fault = [this](const RedisFault& fault) {
        may_fault_pass_ = fault.is_out_of_memory || fault.is_silence;
        route_.asks ? stop(*targets_.front(), {.kind = Redirect::Kind::try_again}) : suspend();
        parts_.wake();
        parts_.server.topology.refresh();
        parts_.server.on_fault(fault);
    };
    return options;
}

void Pipeline::ask_positions() {
    parts_.on_connected();
    has_lost_entries_ = false;
    unknown_positions_ = targets_.size();
    connection_.send(replies_on, 1, [this](Reply reply) { can_be_quiet_ = !reply.is_error() && !route_.asks; });
    for (TargetProgress* target : targets_) {
        send_asking();
        connection_.send(request({"HGET", target->position_key, parts_.server.gateway_id}), 1,
                         [this, target](Reply position) {
                             if (position.is_error()) {
                                 fail(*target, position, true);
                             } else if (const auto stored = Position::parse(position.text()); stored == Position()) {
                                 ask_streams(*target);
                             } else {
                                 take_position(*target, stored);
                             }
                         });
    }
}

/// The position alone may have been evicted or deleted. Starting from nothing would then repeat what the streams hold.
void Pipeline::ask_streams(TargetProgress& target) {
    const auto streams = parts_.progress.streams_of(target);
    const auto left = std::make_shared<std::size_t>(0);
    const auto held = std::make_shared<HeldEntries>();
    for (const auto& [type, keys] : streams) {
        *left += keys.size();
        for (const std::string& key : keys) {
            send_asking();
            connection_.send(
                request({"XREVRANGE", key, "+", "-", "COUNT", "1"}), 1,
                [this, &target, type, left, held](Reply entries) {
                    if (entries.is_passing_error()) {
                        connection_.fail(entries);
                        return;
                    }
                    const auto number = [fields = entries[0][1]](std::string_view name) {
                        return accessors::parse_number(fields.field(name).text()).integer();
                    };
                    // A packed entry has its first packet's count, and its last one's time.
                    const std::int64_t packed = number("count");
                    if (const auto count = static_cast<std::uint64_t>(number("received_count") +
                                                                      std::max<std::int64_t>(packed - 1, 0));
                        count > 0 && count > (*held)[type].received_count) {
                        (*held)[type] = {count, {number(packed > 0 ? "last_received_time" : "received_time")}};
                    }
                    if (--*left == 0) {
                        take_position(target, {}, *held);
                    }
                });
        }
    }
    if (streams.empty()) {
        take_position(target, {});
    }
}

void Pipeline::take_position(TargetProgress& target, Position stored, const HeldEntries& held) {
    if (!held.empty()) {
        parts_.log.warn("Redis has lost the position of {}, so it goes on from what its streams hold", target.name);
    }
    has_lost_entries_ |= parts_.progress.resume(target, stored, held) && held.empty();
    if (--unknown_positions_ == 0) {
        resume();
    }
}

void Pipeline::resume() {
    if (has_lost_entries_) {
        parts_.log.warn("Redis has lost entries that it had taken; restoring them from the journal");
    }
    for (TargetProgress* target : targets_) {
        std::ranges::move(std::exchange(target->parked, {}), std::back_inserter(unconfirmed_));
    }
    std::ranges::sort(unconfirmed_, {}, &Transaction::start);
    batcher_.start();
    has_resumed_ = true;
    parts_.wake();
}

void Pipeline::park() {
    has_resumed_ = false;
    std::ranges::move(batcher_.stop(), std::back_inserter(unconfirmed_));
    for (Transaction& transaction : std::exchange(unconfirmed_, {})) {
        TargetProgress& target = *transaction.target;
        target.is_executing = false;
        transaction.probe = transaction.large_entries.empty() ? Transaction::Probe::unneeded : Transaction::Probe::due;
        target.parked.push_back(std::move(transaction));
    }
    executing_ = 0;
    in_multi_ = false;
}

void Pipeline::suspend() {
    park();
    suspended_at_ = parts_.progress.first_unbuilt(targets_);
    for (const TargetProgress* target : targets_) {
        suspended_at_ = std::min(suspended_at_, target->parked.empty() ? suspended_at_ : target->parked.front().start);
    }
}

Position Pipeline::first_unconfirmed() const {
    Position first = has_resumed_ ? batcher_.first_untaken() : suspended_at_;
    for (const Transaction& transaction : unconfirmed_) {
        first = std::min(first, transaction.start);
    }
    return first;
}

bool Pipeline::send_built() {
    has_new_exec_ = false;
    for (; executing_ < unconfirmed_.size(); ++executing_) {
        Transaction& next = unconfirmed_[executing_];
        bool is_complete = in_multi_;
        if (!in_multi_ && (!attempt([&] { is_complete = parts_.progress.complete(next); }) || !is_complete ||
                           !is_fit_to_send(next))) {
            break;
        }
        if (!std::exchange(in_multi_, true)) {
            send_events(next);
            send_body(next);
        }
        if (next.target->is_executing || awaits_events(next)) {
            return false;
        }
        send_exec(next);
        next.target->is_executing = next.target->has_committed = has_new_exec_ = true;
        in_multi_ = false;
    }
    return has_resumed_;
}

bool Pipeline::is_fit_to_send(Transaction& transaction) {
    // Trimming may yet make room in a full server, and a silent one may wake, so those get more time.
    const int most_probes = may_fault_pass_ ? 15 : 3;
    if (transaction.probe == Transaction::Probe::passed && transaction.probes_passed >= most_probes &&
        !transaction.large_entries.empty()) {
        if (std::exchange(refused_size_, transaction.largest_entry_size()) > 0) {
            refused_until_ = Clock::now() + std::chrono::minutes(1);
        }
        pass_over_largest_entry(transaction);
        transaction.probes_passed = 0;
    }
    while (!transaction.large_entries.empty() &&
           ((transaction.largest_entry_size() >= refused_size_ && Clock::now() < refused_until_) ||
            transaction.largest_entry_size() > parts_.memory.largest_value())) {
        pass_over_largest_entry(transaction);
    }
    if (transaction.probe == Transaction::Probe::due && executing_ == 0) {
        transaction.probe = Transaction::Probe::sent;
        TargetProgress& target = *transaction.target;
        send_asking();
        connection_.send(request({"HSETNX", target.position_key, parts_.server.gateway_id, target.confirmed.text()}), 1,
                         [this, &transaction](Reply reply) {
                             if (reply.is_error()) {
                                 fail(*transaction.target, reply, true);
                                 return;
                             }
                             transaction.probe = Transaction::Probe::passed;
                             ++transaction.probes_passed;
                             parts_.wake();
                         });
    }
    return transaction.probe == Transaction::Probe::unneeded || transaction.probe == Transaction::Probe::passed;
}

void Pipeline::pass_over_largest_entry(Transaction& transaction) {
    const std::size_t size = transaction.largest_entry_size();
    const std::string key = transaction.drop_largest_entry();
    ++parts_.progress.counters.entries_refused;
    parts_.log.warn(
        parts_.progress.complaints,
        "Redis does not take an entry of {} bytes for {}, so it is passed over, and is only in the journal. "
        "See the server's proto-max-bulk-len, client-query-buffer-limit and maxmemory",
        size, key);
}

/// Two slices keep Redis busy. Any more would only make current values and housekeeping wait longer behind a flood.
std::size_t Pipeline::room() const {
    std::size_t left = 2 * batcher_.slice_bytes();
    for (const Transaction& transaction : unconfirmed_) {
        left = room_after(transaction, left);
    }
    return left;
}

bool Pipeline::attempt(const Callback& work) {
    const std::string failure = failure_from(work);
    if (!failure.empty()) {
        parts_.log.warn(parts_.progress.complaints, "journal: {}; trying again", failure);
        retry_timer_.start(std::chrono::seconds(1));
    }
    return failure.empty();
}

void Pipeline::build_more() {
    if (has_new_exec_) {
        connection_.flush();  // Redis can start on that while we build.
    }
    if (has_resumed_ && !retry_timer_.is_running() && !attempt([this] { batcher_.build(room() > 0); })) {
        batcher_.complete_batches();
    }
}

void Pipeline::send_more() {
    std::size_t left = room();
    while (std::optional<Transaction> next = left > 0 ? batcher_.take() : std::nullopt) {
        left = room_after(unconfirmed_.emplace_back(std::move(*next)), left);
    }
    if (send_built() && !retry_timer_.is_running() && batcher_.can_build(left > 0)) {
        parts_.wake();
    }
}

void Pipeline::send_events(Transaction& transaction) {
    if (transaction.event_count == 0) {
        return;
    }
    const auto note = [&parts = parts_, &stream = events_stream_,
                       cost = transaction.events.size() / transaction.event_count](Reply id) {
        if (id.is_error()) {
            parts.log.warn(parts.progress.complaints, "Redis refused a limits event: {}", id.text());
        }
        if (id.is_error() || id.is_nil()) {
            ++parts.progress.counters.entries_refused;
        } else {
            parts.retention.added(stream, StreamId::parse(id.text()), cost);
        }
    };
    if (!parts_.server.topology.is_cluster()) {
        connection_.send(transaction.events, transaction.event_count,
                         [this, &transaction, note, left = transaction.event_count](Reply id) mutable {
                             if (id.is_passing_error()) {
                                 connection_.fail(id);
                                 return;
                             }
                             // Should the transaction have to be sent again, these need not be.
                             transaction.event_count = --left == 0 ? 0 : transaction.event_count;
                             note(id);
                         });
    } else if (parts_.outbox.is_full(events_stream_.key) && !parts_.outbox.can_reach(events_stream_.key)) {
        parts_.progress.counters.entries_refused += std::exchange(transaction.event_count, 0);
        parts_.log.warn(parts_.progress.complaints, "limits events are being dropped: their node is down");
    } else {
        transaction.unanswered_events = std::make_shared<std::size_t>(std::exchange(transaction.event_count, 0));
        parts_.outbox.add(transaction.events, [note, &parts = parts_, left = transaction.unanswered_events](Reply id) {
            note(id);
            if (--*left == 0) {
                parts.wake();
            }
        });
    }
}

/// Once the position is committed, a crash would lose them. But their node must not hold up ours by being down.
bool Pipeline::awaits_events(const Transaction& transaction) {
    if (!transaction.unanswered_events || *transaction.unanswered_events == 0 ||
        !parts_.outbox.can_reach(events_stream_.key)) {
        return false;
    }
    events_timer_.start(std::chrono::milliseconds(100));
    return true;
}

void Pipeline::send_body(Transaction& transaction) {
    static const std::string multi = request({"MULTI"});
    // An error before EXEC aborts the whole transaction, which is then sent again.
    const auto check = [this, target = transaction.target](Reply reply) {
        if (reply.is_error()) {
            fail(*target, reply);
        }
    };
    transaction.is_quiet = can_be_quiet_ && !transaction.target->needs_replies && transaction.large_entries.empty() &&
                           transaction.entry_count > least_quiet_entries * transaction.additions.size();
    const std::size_t replies_each = transaction.is_quiet ? 0 : 1;
    send_asking();
    connection_.send(transaction.is_quiet ? replies_off : "", 0);
    connection_.send(multi, replies_each, check);
    connection_.send_in_place(transaction.entries.view(), replies_each * transaction.entry_count, check);
    connection_.send(
        request({"HSET", transaction.target->position_key, parts_.server.gateway_id, transaction.end.text()}),
        replies_each, check);
}

void Pipeline::send_exec(Transaction& transaction) {
    static const std::string exec = request({"EXEC"});
    if (!transaction.is_quiet) {
        connection_.send(exec, 1, [this](Reply reply) { check_exec(reply); });
        return;
    }
    connection_.send(exec, 0);
    connection_.send(replies_on, 1);
    connection_.send(request({"HGET", transaction.target->position_key, parts_.server.gateway_id}), 1,
                     [this](Reply position) { check_position(position); });
    for (const Transaction::Addition& addition : transaction.additions) {
        connection_.send(request({"XREVRANGE", addition.stream->key, "+", "-", "COUNT", "1"}), 1,
                         [this, &addition](Reply newest) { check_stream(addition, newest); });
    }
}

void Pipeline::send_asking() {
    if (route_.asks) {
        connection_.send(request({"ASKING"}), 1);
    }
}

void Pipeline::check_exec(Reply exec) {
    Transaction& transaction = unconfirmed_.front();
    if (exec.is_error()) {
        fail(*transaction.target, exec);
        return;
    }
    Progress& progress = parts_.progress;

    for (std::size_t index = 0; index < exec.size(); ++index) {
        if (exec[index].is_error()) {
            ++progress.counters.entries_refused;
            parts_.log.warn(progress.complaints, "Redis refused a stream entry: {}", exec[index].text());
        }
    }
    for (const Transaction::Addition& addition : transaction.additions) {
        if (const Reply id = exec[addition.last_entry]; !id.is_error()) {
            parts_.retention.added(*addition.stream, StreamId::parse(id.text()), addition.bytes);
        }
    }
    transaction.target->needs_replies = false;
    confirm();
}

void Pipeline::check_position(Reply position) {
    const Transaction& transaction = unconfirmed_.front();
    if (position.is_error()) {
        fail(*transaction.target, position, true);
    } else if (Position::parse(position.text()) != transaction.end) {
        transaction.target->needs_replies = true;
        suspend();
        connection_.open();
    }
}

void Pipeline::check_stream(const Transaction::Addition& addition, Reply newest) {
    const StreamId id = StreamId::parse(newest[0][0].text());
    // These are the two ways in which an XADD fails inside a transaction that runs.
    const bool is_exhausted = id.milliseconds == std::numeric_limits<std::uint64_t>::max();
    if (is_exhausted || newest.text().starts_with("WRONGTYPE")) {
        parts_.progress.counters.entries_refused += addition.count;
        parts_.log.warn(parts_.progress.complaints, "Redis refused a stream entry: {}",
                        is_exhausted ? addition.stream->key + " has used up its IDs" : newest.text());
    } else if (newest.is_error()) {
        parts_.retention.catch_up(*addition.stream, addition.bytes);
    } else {
        parts_.retention.added(*addition.stream, id, addition.bytes);
    }
    if (&addition == &unconfirmed_.front().additions.back()) {
        confirm();
    }
}

void Pipeline::confirm() {
    Transaction& transaction = unconfirmed_.front();
    Progress& progress = parts_.progress;
    progress.durations.observe(Clock::now() - transaction.made_at);
    if (transaction.largest_entry_size() >= refused_size_) {
        refused_size_ = 0;
        refused_until_ = {};
    }
    --executing_;
    transaction.target->is_executing = false;
    progress.retire(transaction);
    unconfirmed_.pop_front();
    parts_.wake();
}

void Pipeline::fail(TargetProgress& target, Reply error, bool is_about_position) {
    std::optional<Redirect> redirect = parts_.server.topology.follow(error, route_.node);
    if (!redirect) {
        connection_.fail(error);
        return;
    }
    // Where the position is, a transaction can run. An ASK for one of its streams says nothing of that.
    if (redirect->kind == Redirect::Kind::ask && !is_about_position) {
        redirect->kind = Redirect::Kind::try_again;
    }
    stop(target, *redirect);
}

void Pipeline::stop(TargetProgress& target, const Redirect& redirect) {
    connection_.close();
    suspend();
    has_stopped_ = true;
    parts_.on_redirect(target, redirect);
}

}  // namespace groundgate::gateway
