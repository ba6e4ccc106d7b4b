#include "gateway/cosmos/publisher.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using namespace std::chrono_literals;

Publisher::Publisher(const Parts& parts, targets::Publish publish, Callback on_room)
    : log_(parts.log),
      server_(parts.streams_server),
      tables_server_(parts.tables_server),
      journal_(parts.journal),
      tables_(parts.tables),
      value_tables_(parts.value_tables),
      on_room_(std::move(on_room)),
      progress_(log_, server_.topology, journal_,
                {parts.keys, parts.retention, parts.worker, publish, [this] { wake(); }}),
      pipeline_parts_{.log = log_,
                      .keys = parts.keys,
                      .server = server_,
                      .journal = journal_,
                      .retention = parts.retention,
                      .memory = parts.memory,
                      .outbox = parts.outbox,
                      .progress = progress_,
                      .wake = [this] { wake(); },
                      .on_connected =
                          [this] {
                              if (is_one_server()) {
                                  tables_.rewrite_all();
                              }
                          },
                      .on_redirect = std::bind_front(&Publisher::on_redirect, this)},
      tables_client_(tables_server_.topology, tables_server_.connection("values"),
                     {.on_server_change =
                          [this] {
                              // It would send again for ever a value that the server does not take.
                              tables_client_.forget_all();
                              tables_.rewrite_all();
                              wake();
                          }}),
      watch_(server_.topology, [this] { assign(); }),
      pump_(server_.loop(), [this] { pump(); }),
      assign_timer_(server_.loop(), [this] { assign(); }) {
    journal_.segments().on_recovery(pipeline_parts_.wake);
}

void Publisher::open() {
    is_open_ = true;
    tables_client_.open();
    tables_.rewrite_all();
    pipelines_.clear();
    assign();
}

void Publisher::use(SharedDefinitions definitions) {
    progress_.use(std::move(definitions));
    assign();
}

Pipeline::Route Publisher::route_of(TargetProgress& target) {
    const Endpoint& owner = server_.topology.owner(slot_of(target.position_key));
    if (target.move && target.move->from != owner) {
        target.move.reset();
    }
    if (!target.move) {
        return {.node = owner};
    }
    return {.node = target.move->to.value_or(owner), .moving_target = target.name, .asks = target.move->to.has_value()};
}

/// A pipeline whose targets change is replaced, so the new one asks where each stands.
void Publisher::assign() {
    if (!is_open_ || !server_.topology.is_known()) {
        return;
    }
    std::map<Pipeline::Route, std::vector<TargetProgress*>> wanted;
    for (auto& [name, target] : progress_.targets()) {
        wanted[route_of(target)].push_back(&target);
    }
    std::erase_if(pipelines_, [&wanted](const auto& entry) {
        const auto found = wanted.find(entry.first);
        return found == wanted.end() || found->second != entry.second->targets() || entry.second->has_stopped();
    });
    for (auto& [route, targets] : wanted) {
        if (!pipelines_.contains(route)) {
            pipelines_[route] = std::make_unique<Pipeline>(pipeline_parts_, route, std::move(targets));
        }
    }
}

void Publisher::on_redirect(TargetProgress& target, const Redirect& redirect) {
    const Slot slot = slot_of(target.position_key);
    const bool is_repeat = target.move && redirect.kind == Redirect::Kind::try_again;
    if (is_repeat) {
        log_.warn(move_notes_, "the entries of {} wait while its slot, {}, is being moved", target.name, slot);
    }
    target.move.reset();
    if (redirect.kind != Redirect::Kind::moved) {
        target.move = {.from = server_.topology.owner(slot),
                       .to = redirect.kind == Redirect::Kind::ask ? std::optional(redirect.to) : std::nullopt};
    }
    if (!is_repeat || !assign_timer_.is_running()) {
        assign_timer_.start(is_repeat ? 100ms : 5ms);
    }
}

void Publisher::pump() {
    // Nothing is published before the disk has been offered it.
    journal_.flush();
    if (is_open_ && !is_one_server()) {
        value_tables_.render();
        tables_.flush(tables_client_, pipeline_parts_.wake);
    }
    for (const auto& [route, pipeline] : pipelines_) {
        if (pipeline->send_built()) {
            pipeline->build_more();
            if (is_one_server() && pipeline->is_connected() && tables_.can_flush()) {
                write_tables(*pipeline);
            }
            pipeline->send_more();
        }
        pipeline->flush();
    }
    release();
}

/// They go on the same connection as the entries, and first, so whoever reads an entry finds current values at least as
/// new, unless Redis has yet to answer several earlier writes of them. Under a backlog of many packet types, writing
/// them all for each slice would take most of Redis's time. So a type whose values are ahead of its stream already
/// waits a little: the longer, the more types there are.
void Publisher::write_tables(Pipeline& pipeline) {
    const Instant now = Clock::now();
    const Duration pause = std::min<Duration>(200us * value_tables_.changes(), 50ms);
    const bool is_behind = pipeline.is_behind();
    value_tables_.render([&](const CurrentPacket& packet) {
        shown_.resize(std::max(shown_.size(), packet.number + 1));
        ShownValues& shown = shown_[packet.number];
        if (shown.target == nullptr) {
            const auto found = progress_.targets().find(packet.target);
            shown.target = found != progress_.targets().end() ? &found->second : nullptr;
        } else if (is_behind && now - shown.time < pause && shown.target->built <= shown.journal_end) {
            return false;
        }
        shown.journal_end = journal_.segments().end();
        shown.time = now;
        return true;
    });
    tables_.flush(pipeline.connection(), pipeline_parts_.wake);
}

void Publisher::release() {
    constexpr std::uint64_t least_flood_bytes = std::uint64_t{1} << 20;
    journal_.segments().release(first_unconfirmed());
    // A backlog costs no CPU while Redis is away.
    journal_.flood_sign().set(journal_.segments().unpublished_bytes() > least_flood_bytes && is_connected());
    if (journal_.has_room_again()) {
        on_room_();
    }
}

Position Publisher::first_unconfirmed() const {
    Position first = pipelines_.empty() ? journal_.segments().released() : journal_.segments().end();
    for (const auto& [route, pipeline] : pipelines_) {
        first = std::min(first, pipeline->first_unconfirmed());
    }
    return first;
}

bool Publisher::is_connected() const {
    return !pipelines_.empty() &&
           std::ranges::all_of(pipelines_, [](const auto& entry) { return entry.second->is_connected(); });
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
    } catch (const std::exception& error) {
        log_.warn(progress_.complaints, "journal: {}", reason_of(error));
    }
    return backlog;
}

}  // namespace groundgate::gateway
