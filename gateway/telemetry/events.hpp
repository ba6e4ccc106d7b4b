#pragma once

#include <deque>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal_writer.hpp"
#include "gateway/telemetry/received_packet.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::gateway {

/// Turns the packets that EVENT names into lines of the log and of the journal.
class Events {
public:
    static constexpr std::size_t most_recent = 1000;
    static constexpr std::size_t longest_message = 2000;

    Events(JournalWriter& journal, Log& log) : journal_(journal), log_(log) {}

    /// They must last until the next call.
    void use(std::span<const targets::EventRule> rules);
    void observe(const ReceivedPacket& received);

    /// Of this run, oldest first. Each has a `number` that counts from 1.
    const std::deque<accessors::Value>& recent() const { return recent_; }
    std::uint64_t count() const { return count_; }
    void set_listener(std::function<void(const accessors::Value&)> listener) { listener_ = std::move(listener); }

private:
    void record(const targets::EventRule& rule, const ReceivedPacket& received);

    JournalWriter& journal_;
    Log& log_;
    std::optional<ByPacketType<const targets::EventRule*>> rules_;  ///< Nothing if there are none.
    std::deque<accessors::Value> recent_;
    std::uint64_t count_ = 0;
    /// By level, so that chatter does not keep an error out of the log.
    std::vector<Throttle> messages_{3, Throttle(most_recent, std::chrono::milliseconds(10))};
    std::function<void(const accessors::Value&)> listener_;
};

}  // namespace groundgate::gateway
