#pragma once

#include <deque>
#include <memory>

#include "gateway/commanding/command_history.hpp"
#include "gateway/commanding/rehearsal.hpp"
#include "gateway/commanding/safeguards.hpp"
#include "gateway/commanding/verifier.hpp"
#include "gateway/links/transmitter.hpp"

namespace groundgate::gateway {

/// The commands that wait for one interface. They wait as commands, not as bytes: only when the link can write is one
/// checked again, given its sequence count and framed.
class CommandQueue final : private CommandSource {
public:
    struct Parts {
        const SharedDefinitions& definitions;  ///< Those in use.
        const Safeguards& safeguards;
        CommandHistory& history;
        const LatestValues& values;
        Verifier& verifier;
    };

    CommandQueue(const Parts& parts, const LinkConfig& config, Transmitter& transmitter);
    CommandQueue(const CommandQueue&) = delete;
    CommandQueue& operator=(const CommandQueue&) = delete;
    ~CommandQueue() override { transmitter_.set_source(nullptr); }

    /// For a command that has passed the safeguards. Calls `done` exactly once, perhaps before returning.
    void add(Command command, bool goes_first, Now now, CommandDone done);
    /// Refuses those that the safeguards no longer allow.
    void review(Now now);
    /// What held them up may be gone.
    void resume();

    /// Throws std::runtime_error, with the words of the refusal, if the link could not frame the command.
    Rehearsal rehearse(const targets::Packet& command, const accessors::Bytes& bytes, Now now) const;

    const LinkConfig& config() const { return config_; }
    bool is_available() const { return transmitter_.is_available(); }

private:
    class Queued;

    const Transmission* peek(Now now) override;
    void note_input_read(Instant now) override { input_read_at_ = now; }
    SharedTransmission release(Now now) override;
    std::string commit() override { return parts_.history.commit(); }
    void conclude_together(const std::function<void()>& work) override;
    void refuse_all(std::string_view reason, Now now) override;
    std::size_t size() const override { return waiting_.size(); }

    void announce_written();
    void refuse_overtaken(const Command& urgent, Now now);
    Safeguards::Objection check_session(const Queued& queued) const;
    Safeguards::Objection check_room(const Command& command, Now now);
    std::optional<Query> query_for(const Command& command) const;
    void frame(Queued& queued, Now now);
    std::shared_ptr<Queued> take_first();
    std::uint16_t link_index(const Definitions& definitions);
    Outcome not_sent(Refusal refusal, std::string_view reason) const;

    Parts parts_;
    const LinkConfig& config_;
    Transmitter& transmitter_;
    std::deque<std::shared_ptr<Queued>> waiting_;
    std::size_t waiting_bytes_ = 0;
    bool is_concluding_together_ = false;
    std::vector<std::pair<std::shared_ptr<Queued>, Now>> written_;  ///< Nobody has yet been told of these.
    std::uint16_t link_index_ = 0;
    Instant input_read_at_;
};

}  // namespace groundgate::gateway
