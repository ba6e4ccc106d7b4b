#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>

#include "gateway/api/operations_requests.hpp"
#include "gateway/archive/history.hpp"
#include "gateway/cosmos/publisher.hpp"
#include "gateway/cosmos/settings_mirror.hpp"
#include "gateway/interfaces/qualities.hpp"
#include "gateway/io/client_budget.hpp"
#include "gateway/io/worker.hpp"
#include "gateway/telemetry/injection.hpp"

namespace groundgate::gateway::api {

using accessors::Array;
using accessors::Object;
using accessors::Value;
using targets::Item;
using targets::Packet;
using targets::PacketKind;

inline constexpr Duration redis_patience = Connection::reply_timeout + std::chrono::seconds(2);

inline constexpr std::size_t most_answer_bytes = ClientBudget::usual_bytes;
/// With more items than this, an answer is written off the loop.
inline constexpr std::size_t most_items_on_loop = 500;

/// Which of a target's packets have an item, for the packet name LATEST. A target is indexed when it is first asked
/// for.
class LatestIndex {
public:
    std::span<const Packet* const> packets_with(const SharedDefinitions& definitions, const targets::Target& target,
                                                std::string_view item);

private:
    std::weak_ptr<const Definitions> indexed_;
    std::map<const targets::Target*, std::unordered_map<std::string_view, std::vector<const Packet*>>> targets_;
};

/// For answers that take long to write.
struct AnswerWorker : Worker {
    using Worker::Worker;

    std::size_t waiting = 0;
};

/// What the API works on.
struct Parts {
    EventLoop& loop;
    Log& log;
    ClientBudget& client_budget;
    const SharedDefinitions& definitions;  ///< Those in use.
    Journal& journal;
    CurrentSettings& settings;
    CurrentValues& current_values;
    PacketRecorder& recorder;
    Injector& injector;
    CommandHistory& history;
    Dispatcher& dispatcher;
    Operations& operations;
    OperationsRequests& operations_requests;
    Interfaces& interfaces;
    const Qualities& qualities;
    const Keys& keys;
    const CosmosServices& cosmos;
    SettingsMirror& settings_mirror;
    Outbox& outbox;
    Publisher& publisher;
    std::function<Value()> status;
    bool refuses_hazardous_rpc = false;

    // The API's own.
    std::shared_ptr<AnswerWorker> worker = std::make_shared<AnswerWorker>(loop);
    /// Questions about the past can take seconds, so they keep neither the other answers nor telemetry waiting.
    std::shared_ptr<AnswerWorker> history_worker = std::make_shared<AnswerWorker>(loop, Worker::Priority::low);
    /// For get_packets, which must not wait behind questions about the past.
    std::shared_ptr<AnswerWorker> subscription_worker = std::make_shared<AnswerWorker>(loop);
    std::shared_ptr<std::atomic<bool>> is_stopping = std::make_shared<std::atomic<bool>>(false);
    mutable LatestIndex latest;

    const targets::Catalog& catalog() const { return *definitions->catalog; }
};

/// Any other std::runtime_error is taken for one of these with the defaults.
struct Failure : std::runtime_error {
    explicit Failure(const std::string& message, int rpc_code = -1, int http_status = 500)
        : std::runtime_error(message), code(rpc_code), status(http_status) {}

    int code;
    int status;
    std::string_view class_name = "RuntimeError";
    Object variables;
};

Failure invalid_params();
/// `subject` is what took it past the limit.
Failure answer_too_large(std::string_view subject);

/// The answer to one call. Only the first that it is given counts.
class Answer : public std::enable_shared_from_this<Answer> {
public:
    using Waiting = std::set<std::shared_ptr<Answer>>;
    /// `body` is empty for a failure.
    using Send = std::function<void(std::string body, const Failure* failure)>;
    using Write = std::function<void(std::string& out)>;
    /// The text before and after a result's JSON.
    struct Envelope {
        std::string opening;
        std::string closing;
    };

    Answer(EventLoop& loop, Waiting& waiting, Envelope envelope, Send send)
        : loop_(loop), waiting_(waiting), envelope_(std::move(envelope)), send_(std::move(send)) {}

    void give(const Value& result);
    /// `write` appends the result.
    void give_json(const Write& write);
    /// The same, on a worker. `write` must hold all that it uses.
    void give_off_loop(AnswerWorker& worker, Write write);
    void fail(const Failure& failure) { finish("", &failure); }
    /// Keeps the call open once its method has returned, and fails it with `message` if nothing else comes in time.
    void await(Duration patience, std::string message);
    bool is_awaited() const { return timer_.has_value(); }
    /// Runs `step` shortly, unless there is an answer by then.
    void try_again(Callback step);

private:
    void finish(std::string body, const Failure* failure);

    EventLoop& loop_;
    Waiting& waiting_;
    Envelope envelope_;
    Send send_;
    std::optional<Timer> timer_;
    std::optional<Timer> retry_timer_;
};

struct ItemPlace {
    const Packet& packet;
    std::string name;
    const Item* item;  ///< Null for an item that every packet has, such as RECEIVED_COUNT.
};

/// One call. Its members throw for arguments that are wrong.
class Call {
public:
    Call(Parts& api_parts, std::string_view method_name, const Value& request, std::string user_name,
         std::shared_ptr<Answer> own_answer)
        : parts(api_parts),
          method(method_name),
          user(std::move(user_name)),
          answer(std::move(own_answer)),
          request_(request) {}

    // These take the positional arguments in turn.
    /// Names that come as one text with spaces, or as several. They are in upper case.
    std::vector<std::string> names(std::size_t count);
    const targets::Target& target();
    const Packet& packet(PacketKind kind);
    /// Its packet may be LATEST.
    ItemPlace item(PacketKind kind = PacketKind::telemetry);
    /// The next, or else the keyword argument of this name. Null if there is neither.
    const Value& next(std::string_view name);
    /// The same, for true or false.
    bool next_flag(std::string_view name, bool fallback);
    bool has_more() const { return taken_ < params().size(); }

    const Array& params() const { return request_["params"].elements(); }
    const Value& keyword(std::string_view name) const { return request_["keyword_params"][name]; }
    bool keyword_flag(std::string_view name, bool fallback) const;
    /// For the console's calls, whose arguments are the members of the request.
    const Value& operator[](std::string_view name) const { return request_[name]; }
    const Value& arguments() const { return request_; }

    /// Answers with what `write` appends: off the loop if it `takes_long`, and then it must hold all that it uses.
    Value write_answer(bool takes_long, Answer::Write write);
    /// The same, for an answer that needs only the definitions and the settings. It is written off the loop if it has
    /// many `items`, and both are kept alive for that.
    Value describe(std::size_t items, std::function<void(std::string& out, const Settings&)> write);
    /// Changes settings, in the caller's name.
    Value change(std::vector<SettingChange> changes);
    /// Answers once the settings are on the disk, and in Redis unless that is away.
    Value await_settings();
    /// Answers with `result` once the journal is on the disk.
    Value give_when_stored(Value result);
    /// Answers with what `convert` makes of Redis's reply to a question about the stream `key`.
    Value read_stream(const std::string& key, std::string_view question, std::function<Value(Reply)> convert);
    /// The same for the fields of the entry that `packet` last got in the stream `key`, once Redis has that.
    Value read_last_entry(const Packet& packet, const std::string& key, std::function<Value(Reply)> convert);

    Parts& parts;
    std::string_view method;
    std::string user;
    std::shared_ptr<Answer> answer;
    bool is_read_only = false;
    bool is_named_user = false;
    Instant reached_at;

private:
    void await_stream(const std::string& key);

    const Value& request_;
    std::size_t taken_ = 0;
};

const targets::Target& find_target(const Parts& parts, std::string_view name);
const Packet& find_packet(const Parts& parts, PacketKind kind, std::string_view target, std::string_view name);
ItemPlace find_item(const Parts& parts, PacketKind kind, std::span<const std::string> names);
/// Gives a function that opens the journal as it is by then, on a worker. A search there ends with a
/// Failure if it takes too long, or the gateway stops.
std::function<History(LossHandler)> history_opener(const Parts& parts);
/// It includes the items that every packet has, such as RECEIVED_COUNT.
std::size_t count_items(const targets::PacketList& packets);
/// With its limits as they now are, and whether it is disabled.
Value current_definition(const Settings& settings, const Packet& packet);
/// All null before the first packet. Overrides are not applied.
targets::ItemValues current_item(const Parts& parts, const Packet& packet, const std::string& name);
/// The newest live packet of the type, or command. Null if there has been none.
const Record* current_record(const Parts& parts, const Packet& packet);
/// RAW, CONVERTED or FORMATTED, or ALL if that is the fallback.
std::string checked_type(std::string_view given, std::string_view fallback);
/// By the type RAW, CONVERTED or FORMATTED, each of which falls back to the one before.
Value value_of_type(const targets::ItemValues& values, std::string_view type);
/// The items that are yellow or red, and whose limits are still enabled.
std::vector<CurrentValues::Alarm> out_of_limits(const Parts& parts);
/// Reads `TARGET COMMAND with ...`. If it is to be sent, a mistake in it is recorded as a refusal.
targets::CommandRequest read_command_text(const Call& call, std::string_view text, bool is_for_sending);
/// A request can wait in the browser or in the network, so its age counts from when its button was pressed.
Instant start_of_age(const Call& call, Now now);
/// Names the definitions in use, so that the console notices a reload.
inline std::string catalog_id(const Parts& parts) {
    return fmt::format("{:016x}", parts.definitions->id);
}
Value describe_conclusion(const CommandHistory::Conclusion& conclusion);

struct Method {
    std::string_view names;  ///< With spaces between.
    bool changes;            ///< It changes something, so a viewer may not call it.
    Value (*run)(Call&);     ///< Its result is the answer, unless it has begun to await one.
};

// COSMOS's.
std::span<const Method> command_methods();
std::span<const Method> telemetry_methods();
std::span<const Method> limits_methods();
std::span<const Method> model_methods();
std::span<const Method> link_methods();
std::span<const Method> subscription_methods();
// Our own.
std::span<const Method> console_methods();
std::span<const Method> console_command_methods();
std::span<const Method> console_status_methods();
std::span<const Method> console_operations_methods();
std::span<const Method> history_methods();

}  // namespace groundgate::gateway::api
