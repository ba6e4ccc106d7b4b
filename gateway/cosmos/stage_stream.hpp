#pragma once

#include "gateway/commanding/command_history.hpp"
#include "gateway/cosmos/keys.hpp"
#include "gateway/cosmos/retention.hpp"

namespace groundgate::gateway {

/// Copies the outcome and the later stages of each command that has verifiers into a stream, for as long as it lives.
class StageStream {
public:
    StageStream(CommandHistory& history, const Keys& keys, Outbox& outbox, Retention& retention);
    StageStream(const StageStream&) = delete;
    StageStream& operator=(const StageStream&) = delete;
    ~StageStream() { history_.forget(this); }

    /// Stages that found the outbox full. They are in the journal all the same.
    std::uint64_t dropped() const { return dropped_; }

private:
    void write(const CommandHistory::Conclusion& conclusion);

    CommandHistory& history_;
    Outbox& outbox_;
    Retention& retention_;
    Retention::Stream& stream_;
    bool has_written_ = false;
    std::uint64_t dropped_ = 0;
};

}  // namespace groundgate::gateway
