#include "gateway/sinks/influx_sink.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {
namespace {

/// Packets gather for this long, so that a database gets a few large writes.
constexpr Duration gathering_time = std::chrono::milliseconds(500);
constexpr Duration longest_pause = std::chrono::seconds(8);

void check_packets(const InfluxOptions& options, const targets::Catalog& catalog) {
    for (const targets::PacketName& name : options.packets) {
        const targets::Target* target = catalog.find(name.target);
        if (target == nullptr) {
            throw std::runtime_error(fmt::format("--influx-packet: there is no target '{}'{}",
                                                 accessors::printable(name.target),
                                                 did_you_mean_one_of(name.target, catalog.targets())));
        }
        if (!name.packet.empty() && target->telemetry.find(name.packet) == nullptr) {
            throw std::runtime_error(fmt::format("--influx-packet: {} has no packet '{}'{}", name.target,
                                                 accessors::printable(name.packet),
                                                 did_you_mean_one_of(name.packet, target->telemetry)));
        }
    }
}

}  // namespace

InfluxSink::InfluxSink(const Parts& parts, const InfluxOptions& options)
    : parts_(parts),
      url_(options.url.shown()),
      cursor_(first_cursor(options)),
      timer_(parts.loop, [this] { start_round(); }),
      follower_(options, parts.journal.folder(), parts.cursor_file, cursor_, is_cancelled_),
      worker_(parts.loop, Worker::Priority::low) {
    parts_.recorder.listen(this, {.on_packet = [this](const targets::Packet&, const Record&) {
                               if (!is_working_ && !timer_.is_running()) {
                                   timer_.start(gathering_time);
                               }
                           }});
    timer_.start({});
}

InfluxSink::~InfluxSink() {
    is_cancelled_ = true;
    parts_.recorder.forget(this);
}

SinkCursor InfluxSink::first_cursor(const InfluxOptions& options) const {
    check_packets(options, *parts_.definitions->catalog);
    const Journal& journal = parts_.journal;
    if (std::optional<SinkCursor> stored = SinkCursor::read(parts_.cursor_file)) {
        // A power cut, or a restored backup, can leave it beyond the journal's end.
        stored->position = std::min(stored->position, journal.run_start());
        return *stored;
    }
    SinkCursor cursor{.position = journal.run_start(), .serial = journal.state().serial};
    if (options.from) {
        cursor = {.position = journal.segments().window_start(*options.from, std::numeric_limits<std::uint64_t>::max()),
                  .received_from = options.from->nanoseconds};
    }
    if (const std::string failure = failure_from([&] { cursor.write(parts_.cursor_file); }); !failure.empty()) {
        parts_.log.warn("{}: {}", options.url.shown(), failure);
    }
    return cursor;
}

void InfluxSink::start_round() {
    // The follower reads only the files. So records that could not be written there must not be passed by its cursor.
    if (!parts_.journal.flush()) {
        timer_.start(std::chrono::seconds(1));
        return;
    }
    const auto round = std::make_shared<InfluxFollower::Round>();
    const std::string failure = failure_from([&] {
        worker_.run([round, &follower = follower_,
                     reading = History::Options{parts_.definitions, parts_.journal.decode_watch().set_aside()},
                     end = parts_.journal.segments().end()] { *round = follower.catch_up(reading, end); },
                    [this, round] { conclude(*round); });
        is_working_ = true;
    });
    if (!failure.empty()) {
        conclude({.cursor = cursor_, .problem = failure});
    }
}

void InfluxSink::conclude(const InfluxFollower::Round& round) {
    is_working_ = false;
    cursor_ = round.cursor;
    written_ += round.written;
    rejected_ += round.rejected;
    missed_ += round.missed;
    backsteps_ += round.backsteps;
    for (const std::string& remark : round.remarks) {
        parts_.log.warn(remark_messages_, "{}: {}", url_, last_remark_ = remark);
    }
    if (round.missed > 0) {
        parts_.log.warn(missed_messages_, "{}: {} packets were deleted or unreadable before they could be written",
                        url_, round.missed);
    }
    if (!round.problem.empty()) {
        parts_.log.warn(problem_messages_, "{}: {}; trying again", url_, round.problem);
    } else if (!problem_.empty()) {
        parts_.log.info("{}: it takes writes again", url_);
    }
    problem_ = round.problem;
    pause_ = problem_.empty() ? Duration() : std::clamp(2 * pause_, gathering_time, longest_pause);
    if (!problem_.empty() || round.has_more) {
        timer_.start(pause_);
    } else if (cursor_.position < parts_.journal.segments().end()) {
        timer_.start(gathering_time);
    }
}

accessors::Value InfluxSink::describe() const {
    // Only telemetry wakes the sink, so whatever has come while it sleeps is of no concern to it.
    const bool is_behind = is_working_ || timer_.is_running();
    const std::uint64_t serial = is_behind ? parts_.journal.state().serial : 0;
    return accessors::Object{
        {"url", url_},
        {"problem", problem_},
        {"written", written_},
        {"waiting", serial - std::min(serial, cursor_.serial.value_or(serial))},
        {"waiting_bytes", !is_behind ? 0 : parts_.journal.segments().bytes_after(cursor_.position)},
        {"rejected", rejected_},
        {"missed", missed_},
        {"backsteps", backsteps_},
        {"last_remark", last_remark_}};
}

}  // namespace groundgate::gateway
