#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "gateway/hosts/child_process.hpp"
#include "gateway/hosts/host_context.hpp"

namespace groundgate::gateway {

inline constexpr int host_protocol_version = 1;
/// For a child to start, or to load a class and its libraries.
inline constexpr Duration host_load_time = std::chrono::seconds(20);

/// One child process, and the calls that are under way in it. Each message is a line of JSON: docs/host-protocol.md has
/// them. It never blocks but in exchange_until(). A HostDriver runs it on the event loop.
///
/// Once it has failed it is killed, no call is answered, and it has no further use.
class Host {
public:
    /// A child that is over a time limit gets SIGALRM. It then has this long to say where it is stuck, before it is
    /// killed.
    static constexpr Duration last_words_time = std::chrono::milliseconds(250);
    /// Enough for the largest packet, twice, in hexadecimal.
    static constexpr std::size_t most_message_bytes = 5 * accessors::max_packet_bytes;

    using Handler = std::function<void(const accessors::Value& message)>;

    struct Limit {
        Duration time;
        bool counts_from_progress = false;  ///< It starts again with each note_progress().
        Duration last_words = last_words_time;
        /// A watchdog thread kills the child when the time is up, even if this thread is held up. Only one call at a
        /// time may be strict.
        bool is_strict = false;
    };

    /// `on_call` gets the child's calls, but for `log` and `failed`. If the child cannot start, it has failed.
    Host(const Launch& launch, std::shared_ptr<HostStatus> status, Handler on_call);
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    ~Host() { end(""); }

    /// `message` has the member `call`. Returns the ID that it is given.
    std::int64_t call(accessors::Value message, Limit limit, Handler on_answer);
    /// A call that has no answer.
    void tell(const accessors::Value& message);
    /// `answer` is an object. Nothing is sent for a call that has no ID.
    void answer(const accessors::Value& call_id, accessors::Value answer);

    /// Reads once, and hands on every whole message. A handler may call any member, but must not destroy this.
    void receive();
    void flush();
    /// Logs a piece of what the child has printed. False once it can print no more.
    bool read_printed();
    /// When enforce_limits() has to be called.
    std::optional<Instant> deadline() const;
    void enforce_limits(Instant now);
    /// While it is held back, its messages are not being read, so the limits that count from progress do not run.
    void hold_back(bool is_held_back);
    void note_progress(Instant now) { progress_at_ = now; }

    /// Does all the above, waiting as needed. False if it has failed, or `deadline` came, before `is_done` held.
    bool exchange_until(const std::function<bool()>& is_done, Instant deadline = Instant::max());

    /// Kills it. Only the first reason is kept.
    void end(std::string_view reason);
    bool has_failed() const { return has_ended_; }
    const std::string& failure() const { return failure_; }
    bool has_unsent() const { return !unsent_.empty(); }
    /// Null if it could not be started.
    const ChildProcess* process() const { return process_.get(); }

private:
    struct Call {
        std::string name;
        Instant made_at;
        Limit limit;
        Handler on_answer;
    };

    void dispatch(std::string_view line);
    Instant deadline_of(const Call& call) const;
    void end_as_gone();

    std::shared_ptr<HostStatus> status_;
    Handler on_call_;
    std::unique_ptr<ChildProcess> process_;
    std::map<std::int64_t, Call> calls_;
    std::int64_t last_id_ = 0;
    Instant progress_at_;
    bool is_held_back_ = false;

    std::string unsent_;
    std::size_t sent_ = 0;
    std::string received_;
    std::size_t dispatched_ = 0;
    std::size_t searched_ = 0;  ///< No line ends between `dispatched_` and here.
    std::string printed_;       ///< The start of a line.
    std::string last_printed_;
    bool can_print_ = true;

    std::string overdue_;  ///< Why it was interrupted, once it has been.
    Instant kill_at_;
    bool has_ended_ = false;
    std::string failure_;
};

/// What `work` gives as the `value` of an answer, or else what it throws as its `error`.
accessors::Value answer_from(const std::function<accessors::Value()>& work);
/// The bytes that a member has in hexadecimal. Throws std::runtime_error.
accessors::Bytes bytes_in(const accessors::Value& message, std::string_view key);
std::vector<std::string> words_in(const accessors::Value& list);
/// An answer's error, fit for one line of a log. Empty if it has none.
std::string error_in(const accessors::Value& answer);

}  // namespace groundgate::gateway
