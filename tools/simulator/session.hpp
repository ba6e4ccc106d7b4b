#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "protocols/protocol_stack.hpp"
#include "tools/simulator/instrument.hpp"

namespace groundgate::simulator {

/// Ticks at a steady rate. Each tick's time is worked out from the start, so lateness never adds up.
class Schedule {
public:
    Schedule(SimTime start, std::uint32_t per_second) : start_(start), per_second_(per_second) {}

    std::uint32_t per_second() const { return per_second_; }
    /// Never, at a rate of 0.
    SimTime next() const;
    void tick() { ++ticks_; }
    /// Gives up the ticks that were due before `time`.
    void skip_to(SimTime time);

private:
    SimTime start_;
    std::uint32_t per_second_;
    std::uint64_t ticks_ = 0;
};

/// What happened on a connection since it was last asked.
struct Tally {
    std::map<std::string_view, std::uint64_t> packets;  ///< Sent, by name.
    std::uint64_t bytes = 0;
    std::uint64_t commands = 0;
};

/// One client's side of an instrument: bytes and times in, bytes out. It has the client's stream and statistics.
class Session final : private protocols::PacketSink {
public:
    /// `epoch` is the wall time that SimTime 0 stands for.
    Session(Instrument& instrument, accessors::Time epoch, SimTime now, std::uint32_t reports_per_second);

    /// False if the commands have fallen out of step.
    bool receive(accessors::ByteView bytes, SimTime now);
    /// Adds to the output what is due by `now`, oldest first, until the output holds `limit` bytes.
    void produce(SimTime now, std::size_t limit);
    /// Forgets what was due before `time`, for a client that could not take it.
    void skip_to(SimTime time);
    SimTime next_due() const { return std::min(reports_.next(), stream_.next()); }

    accessors::Bytes& output() { return output_; }
    Tally take_tally() { return std::exchange(tally_, {}); }

private:
    struct Statistics {
        SimTime since;
        std::uint64_t commands = 0;
        std::uint64_t status_packets = 0;
        std::uint64_t json_packets = 0;
        std::uint64_t bytes_in = 0;
        std::uint64_t bytes_out = 0;
    };

    void on_packet(accessors::ByteView bytes, const protocols::Label& label) override;
    void on_drop(const protocols::Drop& /*drop*/) override {}

    void stream_one(SimTime now);
    void send_status(SimTime now);
    void send(std::string_view name, accessors::ByteView packet);
    accessors::Time stamp(SimTime time) const { return {epoch_.nanoseconds + time.count()}; }

    Instrument& instrument_;
    accessors::Time epoch_;
    protocols::ProtocolStack stack_;
    SimTime now_;
    Schedule reports_;
    std::uint64_t report_count_ = 0;
    Schedule stream_;
    SimTime stream_start_;
    std::uint32_t stream_types_ = 0;
    std::uint64_t streamed_ = 0;
    std::uint64_t status_count_ = 0;  ///< For the CCSDS header, which a reset of the statistics does not touch.
    Statistics statistics_;
    accessors::Bytes packet_;
    accessors::Bytes output_;
    Tally tally_;
};

}  // namespace groundgate::simulator
