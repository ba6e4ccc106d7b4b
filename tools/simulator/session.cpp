#include "tools/simulator/session.hpp"

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "protocols/registry.hpp"
#include "tools/simulator/space_packet.hpp"

namespace groundgate::simulator {
namespace {

using accessors::Integer;

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

constexpr std::uint16_t start_stream = 200;
constexpr std::uint16_t stop_stream = 201;
constexpr std::uint16_t get_stats = 202;
constexpr std::uint16_t get_stats_no_msg = 203;
constexpr std::uint16_t reset_stats = 204;

constexpr std::uint32_t status_type = 1;
constexpr std::uint32_t json_type = 2;

double rate(std::uint64_t count, SimTime span) {
    return span.count() > 0 ? static_cast<double>(count) / std::chrono::duration<double>(span).count() : 0;
}

}  // namespace

SimTime Schedule::next() const {
    if (per_second_ == 0) {
        return SimTime::max();
    }
    const Integer elapsed = (Integer{ticks_ + 1} * nanoseconds_per_second + per_second_ - 1) / per_second_;
    return start_ + SimTime(static_cast<std::int64_t>(elapsed));
}

void Schedule::skip_to(SimTime time) {
    if (time > next()) {
        ticks_ = static_cast<std::uint64_t>(Integer{(time - start_).count()} * per_second_ / nanoseconds_per_second);
    }
}

Session::Session(Instrument& instrument, accessors::Time epoch, SimTime now, std::uint32_t reports_per_second)
    : instrument_(instrument),
      epoch_(epoch),
      now_(now),
      reports_(now, reports_per_second),
      stream_(now, 0),
      stream_start_(now),
      statistics_{.since = now} {
    stack_.add(protocols::make_protocol(
        accessors::split_words(instrument.is_mixed() ? "LENGTH 0 32 4 1 BIG_ENDIAN 4 nil 65536" : "LENGTH 32 16 7")));
}

bool Session::receive(ByteView bytes, SimTime now) {
    now_ = now;
    statistics_.bytes_in += bytes.size();
    return stack_.read(bytes, *this);
}

void Session::on_packet(ByteView bytes, const protocols::Label& /*label*/) {
    ++statistics_.commands;
    ++tally_.commands;
    const CommandPacket command(bytes);
    if (command.is(start_stream, 8)) {
        stream_types_ = command.argument(4, 4) & (instrument_.is_mixed() ? status_type | json_type : status_type);
        stream_ = Schedule(now_, stream_types_ != 0 ? command.argument(0, 4) : 0);
        stream_start_ = now_;
        streamed_ = 0;
    } else if (command.is(stop_stream, 0)) {
        stream_ = Schedule(now_, 0);
        streamed_ = 0;
    } else if (command.is(get_stats, 0) || command.is(get_stats_no_msg, 0)) {
        send_status(now_);
    } else if (command.is(reset_stats, 0)) {
        statistics_ = {.since = now_};
    } else {
        instrument_.obey(bytes, now_, stamp(now_),
                         [this](std::string_view name, ByteView packet) { send(name, packet); });
    }
}

void Session::produce(SimTime now, std::size_t limit) {
    now_ = now;
    // Housekeeping goes first while the stream is behind, or a flood would starve it.
    while (output_.size() < limit && reports_.next() <= now) {
        const SimTime due = reports_.next();
        while (output_.size() < limit && stream_.next() < due) {
            stream_one(stream_.next());
        }
        instrument_.report(due, stamp(due), report_count_++,
                           [this](std::string_view name, ByteView packet) { send(name, packet); });
        reports_.tick();
    }
    while (output_.size() < limit && stream_.next() <= now) {
        stream_one(stream_.next());
    }
}

void Session::skip_to(SimTime time) {
    reports_.skip_to(time);
    stream_.skip_to(time);
}

void Session::stream_one(SimTime now) {
    stream_.tick();
    const bool json_has_its_turn = ++streamed_ % 2 == 0;
    if (stream_types_ == json_type || ((stream_types_ & json_type) != 0 && json_has_its_turn)) {
        send("THROUGHPUT_JSON", fmt::format(R"({{"type":"throughput","seq":{},"commands":{},"wanted_rate":{}}})",
                                            ++statistics_.json_packets, statistics_.commands, stream_.per_second()));
    } else {
        send_status(now);
    }
}

void Session::send_status(SimTime now) {
    TelemetryPacket packet(packet_, 100, status_count_++, stamp(now));
    packet.put(statistics_.commands, 4).put_float(rate(statistics_.commands, now_ - statistics_.since));
    packet.put(++statistics_.status_packets, 4).put_float(rate(streamed_, now - stream_start_));
    packet.put(stream_.per_second(), 4).put(statistics_.bytes_in, 8).put(statistics_.bytes_out, 8);
    send("THROUGHPUT_STATUS", packet.put(now.count() / nanoseconds_per_second, 4).finish());
}

void Session::send(std::string_view name, ByteView packet) {
    const std::size_t start = output_.size();
    if (instrument_.is_mixed()) {
        output_.resize(start + 4);
        accessors::write_bits(output_, static_cast<std::int64_t>(start) * 8, 32, accessors::ByteOrder::big_endian,
                              packet.size());
    }
    output_ += packet;
    statistics_.bytes_out += output_.size() - start;
    tally_.bytes += output_.size() - start;
    ++tally_.packets[name];
}

}  // namespace groundgate::simulator
