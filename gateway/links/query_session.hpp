#pragma once

#include "gateway/links/session.hpp"

namespace groundgate::gateway {

/// Pairs queries with their replies, by keeping one query outstanding and holding the commands behind it.
///
/// A reply does not say what it answers. So after a timeout, no query goes out until the late reply has come and been
/// set aside, or else the link has been opened afresh.
///
///     idle -> sending -> awaiting -> idle
///                           \-> timed_out -> given_up -> (reopened) -> banner -> idle
class QuerySession final : public Session {
public:
    explicit QuerySession(const protocols::QueryRules& rules) : rules_(rules) {}

    void on_open(bool is_fresh, Now now) override;
    void on_close(const std::string& reason, Now now) override;
    Request advance(const Transmission* waiting, Output output, Now now) override;
    std::optional<Instant> deadline() const override { return deadline_; }

    SharedTransmission next(CommandSource& source, Now now) override;
    void on_transmitted(const Transmission& transmission, Now now) override;
    void on_abandoned(const Transmission& transmission, bool may_have_begun) override;
    bool receive(accessors::ByteView packet, const protocols::Label& label, const Deliver& deliver, Now now) override;

    bool awaits_transmission() const override { return state_ == State::sending; }
    /// If the unanswered query was itself a CONNECT_CMD, sending it again on the fresh connection could go on for ever.
    bool repeats_setup() const override { return !query_ || !query_->goes_first; }
    Counters counters() const override { return counters_; }

private:
    enum class State { closed, banner, idle, sending, awaiting, timed_out, given_up };

    void enter(State state, std::optional<Instant> deadline = std::nullopt);
    Duration late_reply_time() const;
    void finish_reply(protocols::Label label, const Deliver& deliver, Now now);
    void conclude(const std::string& problem, Now now);

    protocols::QueryRules rules_;
    State state_ = State::closed;
    std::optional<Instant> deadline_;
    SharedTransmission query_;  ///< The last query that was released.
    /// Pending input was read in this turn, so none of it can pass for the next query's reply.
    bool has_read_input_ = false;
    bool is_owed_a_reply_ = false;  ///< The last connection closed while a reply could still come.
    std::size_t lines_ = 0;
    accessors::Bytes reply_;
    Counters counters_;
};

}  // namespace groundgate::gateway
