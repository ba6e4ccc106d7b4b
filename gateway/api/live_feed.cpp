#include "gateway/api/live_feed.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/api/readings.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway::api {

using accessors::to_json;

namespace {

void check_members(const Value& wishes) {
    constexpr double longest_interval = 3600;
    if (wishes.get_if<Object>() == nullptr) {
        throw Failure("The message must be an object");
    }
    for (const auto& [name, value] : wishes.members()) {
        const auto require = [&name, &value](bool holds, std::string_view what) {
            if (!holds && !value.is_null()) {
                throw Failure(fmt::format("'{}' must be {}", name, what));
            }
        };
        if (name == "packets" || name == "items") {
            require(value.get_if<Array>() != nullptr, "a list");
        } else if (name == "limits" || name == "commands" || name == "quality" || name == "alarms" ||
                   name == "events") {
            require(value.get_if<bool>() != nullptr, "true or false");
        } else if (name == "interval") {
            const double seconds = value.to_double().value_or(-1);
            require(seconds >= 0 && seconds <= longest_interval, fmt::format("0 to {} seconds", longest_interval));
        } else if (name != "token") {
            throw Failure(fmt::format(
                "'{}' is none of token, packets, items, limits, commands, alarms, events, quality and interval",
                accessors::printable(name)));
        }
    }
}

/// An object, with the keys of `json_data`.
void add_values(Readings& out, CurrentPacket& packet, const std::set<std::string>& items) {
    char separator = '{';
    const auto add_key = [&](const std::string& key) -> std::string& {
        accessors::append_json_text(out.text() += std::exchange(separator, ','), key);
        return out.text() += ':';
    };
    for (const std::string& name : items) {
        const targets::ItemValues values = packet.item(name);
        const auto add = [&](const char* suffix, std::string_view type, const Value& value) {
            std::string& text = add_key(name + suffix);
            out.is_long(&packet, name, type) ? out.add_later(packet, name, type) : accessors::append_json(text, value);
        };
        add("", "RAW", values.raw);
        if (values.converted) {
            add("__C", "CONVERTED", *values.converted);
        }
        if (values.formatted) {
            add("__F", "FORMATTED", *values.formatted);
        }
        if (values.limits_state != targets::LimitsState::none) {
            accessors::append_json_text(add_key(name + "__L"), name_of(values.limits_state));
        }
    }
    out.text() += '}';
}

}  // namespace

/// One client's interest in one packet. It goes by names, so it outlasts a reload.
struct LiveFeed::Subscription {
    Client* client;
    std::string target;
    std::string packet;
    bool is_whole = false;
    std::set<std::string> items;
    std::uint64_t unsent = 0;
    Instant due;
    std::uint64_t sent_version = 0;  ///< Of the current packet.
};

class LiveFeed::Client final : public WebSocketReader {
public:
    Client(LiveFeed& feed, WebSocket& socket)
        : feed_(feed),
          parts_(feed.parts_),
          socket_(socket),
          timer_(parts_.loop, [this] { on_timer(); }),
          quality_timer_(parts_.loop, [this] { send_qualities(); }) {
        // Until it has logged in, it holds a place that others may need.
        if (feed.access_.role_of_token("") == Role::none) {
            timer_.start(std::chrono::seconds(10));
        }
    }
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client() override {
        feed_.clients_.erase(this);
        feed_.on_clients_change();
    }

    void on_message(std::string_view text) override {
        // Unlike packets, answers cannot be skipped. So a client that keeps asking and never reads is disconnected.
        if (is_behind() && ++unread_answers_ > most_unread_answers) {
            refuse("Too many answers have not been read", true);
            return;
        }
        try {
            const Value wishes = accessors::parse_json_or_throw(text, "The message");
            token_ = wishes["token"].text();
            if (!check_token()) {
                return;
            }
            if (!feed_.clients_.contains(this)) {
                timer_.cancel();
            }
            subscribe(wishes);
        } catch (const std::exception& error) {
            refuse(reason_of(error), false);
        }
    }

    /// False if it is no longer valid, and the socket is then closing.
    bool check_token() {
        if (feed_.access_.role_of_token(token_) != Role::none) {
            return true;
        }
        subscriptions.clear();
        feed_.clients_.erase(this);
        feed_.on_clients_change();
        refuse("Token is invalid", true);
        return false;
    }

    void on_drained() override {
        is_behind_ = false;
        unread_answers_ = 0;
        if (missed_ > 0) {
            socket_.send(to_json(Object{{"type", "gap"}, {"missed", std::exchange(missed_, 0)}}));
        }
        catch_up();
    }

    void on_packet(Subscription& subscription) {
        // If a packet is already waiting, the newest values go when that is due. So a flood costs only this count.
        if (++subscription.unsent == 1) {
            offer(subscription);
        }
    }

    void send_event(const std::string& text) {
        if (socket_.backlog() > most_backlog_for_events || missed_ > 0) {
            ++missed_;
        } else {
            socket_.send(text);
        }
    }

    std::map<std::pair<std::string, std::string>, Subscription> subscriptions;
    bool wants_limits = false;
    bool wants_commands = false;
    bool wants_alarms = false;
    bool wants_events = false;

private:
    static constexpr std::size_t most_backlog = std::size_t{256} << 10;
    /// A skipped packet is made up for by the next, but a skipped event is lost. So events get more room.
    static constexpr std::size_t most_backlog_for_events = 4 * most_backlog;
    static constexpr std::size_t most_unread_answers = 100;

    /// A client that has fallen behind stays so until it has read its whole backlog. on_drained() then sends what was
    /// held back.
    bool is_behind() {
        is_behind_ = is_behind_ || socket_.backlog() > most_backlog;
        return is_behind_ || *messages_on_worker_ > 0;
    }

    void refuse(std::string_view message, bool ends) {
        socket_.send(to_json(Object{{"type", "error"}, {"message", message}}));
        if (ends) {
            socket_.close();
        }
    }

    void subscribe(const Value& wishes) {
        check_members(wishes);
        decltype(subscriptions) wanted;
        for (const std::size_t words : {2, 3}) {
            for (const Value& entry : wishes[words == 2 ? "packets" : "items"].elements()) {
                const std::vector<std::string> names = accessors::split_words(entry.text());
                if (names.size() != words) {
                    throw Failure("Write a packet as TARGET PACKET, and an item as TARGET PACKET ITEM");
                }
                const Packet& packet = find_packet(parts_, PacketKind::telemetry, names[0], names[1]);
                if (packet.target_name == targets::unknown_name) {
                    throw Failure("Unknown packets have no values; see /api/unknown");
                }
                Subscription& own = wanted
                                        .try_emplace({packet.target_name, packet.name},
                                                     Subscription{this, packet.target_name, packet.name})
                                        .first->second;
                own.is_whole = own.is_whole || words == 2;
                CurrentPacket* current = parts_.current_values.find(packet);
                own.unsent = current == nullptr || current->json().empty() ? 0 : 1;
                if (words == 3) {
                    own.items.insert(find_item(parts_, PacketKind::telemetry, names).name);
                    for (const std::string_view common : targets::receipt_item_names) {
                        own.items.emplace(common);
                    }
                }
            }
        }
        subscriptions = std::move(wanted);
        interval_ = from_seconds(wishes["interval"].to_double().value_or(0));
        wants_limits = wishes["limits"].is_true();
        wants_commands = wishes["commands"].is_true();
        wants_alarms = wishes["alarms"].is_true();
        wants_events = wishes["events"].is_true();
        wants_quality_ = wishes["quality"].is_true();
        timer_.cancel();
        feed_.clients_.insert(this);
        feed_.on_clients_change();
        socket_.send(R"({"type":"subscribed"})");
        catch_up();
        send_qualities();
    }

    /// Null for a packet that a reload has removed.
    Value quality_of(const Subscription& subscription) const {
        const Packet* packet = labelled_packet(
            parts_.catalog(), {.target = subscription.target, .packet = subscription.packet}, PacketKind::telemetry);
        return packet != nullptr ? parts_.qualities.describe(
                                       *packet, subscription.is_whole ? nullptr : &subscription.items, Now::read())
                                 : Value();
    }

    /// Runs every second, since no packet announces that a value has gone stale. A subscription with values still to
    /// send is skipped, as its quality goes with those.
    void send_qualities() {
        if (!wants_quality_) {
            return;
        }
        for (auto& [name, subscription] : subscriptions) {
            const CurrentPacket* current = parts_.current_values.find({.target_name = name.first, .name = name.second});
            if (subscription.unsent > 0 || is_behind()) {
                continue;
            }
            // A script can change a value without a packet. The new value is then sent too, so that the quality is
            // never shown beside the old one.
            if (current != nullptr && current->record() != nullptr && current->version() != subscription.sent_version) {
                on_packet(subscription);
            } else {
                socket_.send(to_json(Object{{"type", "quality"},
                                            {"target_name", subscription.target},
                                            {"packet_name", subscription.packet},
                                            {"quality", quality_of(subscription)}}));
            }
        }
        quality_timer_.start(std::chrono::seconds(1));
    }

    void on_timer() {
        if (feed_.clients_.contains(this)) {
            catch_up();
        } else {
            refuse("Token is required", true);
        }
    }

    /// Those that have waited longest go first, so that none is starved.
    void catch_up() {
        std::vector<Subscription*> waiting;
        for (auto& [name, subscription] : subscriptions) {
            if (subscription.unsent > 0) {
                waiting.push_back(&subscription);
            }
        }
        std::ranges::sort(waiting, {}, &Subscription::due);
        for (Subscription* subscription : waiting) {
            offer(*subscription);
        }
    }

    void offer(Subscription& subscription) {
        if (is_behind()) {
            return;
        }
        const Instant now = Clock::now();
        if (now >= subscription.due) {
            subscription.due = now + interval_;
            send_values(subscription);
        } else if (!timer_.is_running() || subscription.due < timer_due_) {
            timer_.start_at(timer_due_ = subscription.due);
        }
    }

    void send_values(Subscription& subscription) {
        const std::uint64_t skipped = std::exchange(subscription.unsent, 0) - 1;
        CurrentPacket& current =
            *parts_.current_values.find({.target_name = subscription.target, .name = subscription.packet});
        subscription.sent_version = current.version();
        const std::string quality =
            wants_quality_ ? fmt::format(R"("quality":{},)", to_json(quality_of(subscription))) : "";
        const auto opening = [&](std::string_view type) {
            return fmt::format(R"({{"type":"{}","target_name":{},"packet_name":{},"skipped":{},{}"values":)", type,
                               to_json(subscription.target), to_json(subscription.packet), skipped, quality);
        };
        if (subscription.is_whole && current.is_large()) {
            send_later(opening("packet"),
                       [packet = current.large()](std::string& out) { out += packet->decode().json; });
        } else if (subscription.is_whole) {
            socket_.send(opening("packet").append(current.json()) + '}');
        }
        if (subscription.items.empty()) {
            return;
        }
        Readings values;
        add_values(values, current, subscription.items);
        if (values.takes_long()) {
            send_later(opening("items"), [values = std::move(values)](std::string& out) { values.write(out); });
        } else {
            socket_.send(opening("items") + values.text() + '}');
        }
    }

    /// Writes a long message on the worker. The client counts as behind until then, so its other packets wait.
    void send_later(std::string opening, Answer::Write write) {
        const auto message = std::make_shared<std::string>(std::move(opening));
        ++*messages_on_worker_;
        parts_.worker->run(
            [message, write = std::move(write)] {
                if (const std::string failure = failure_from([&] {
                        write(*message);
                        *message += '}';
                    });
                    !failure.empty()) {
                    *message = to_json(Object{{"type", "error"}, {"message", failure}});
                }
            },
            [this, message, count = std::weak_ptr(messages_on_worker_)] {
                if (!count.expired()) {
                    --*messages_on_worker_;
                    socket_.send(std::move(*message));
                }
            });
    }

    LiveFeed& feed_;
    Parts& parts_;
    WebSocket& socket_;
    std::string token_;
    Timer timer_;
    Instant timer_due_;
    Timer quality_timer_;
    bool wants_quality_ = false;
    Duration interval_{};
    bool is_behind_ = false;
    std::shared_ptr<std::size_t> messages_on_worker_ = std::make_shared<std::size_t>();
    std::uint64_t missed_ = 0;
    std::size_t unread_answers_ = 0;
};

std::unique_ptr<WebSocketReader> LiveFeed::open(WebSocket& socket) {
    return std::make_unique<Client>(*this, socket);
}

void LiveFeed::check_tokens() {
    for (Client* client : std::vector(clients_.begin(), clients_.end())) {
        client->check_token();
    }
}

void LiveFeed::on_clients_change() {
    indexed_.reset();
    by_packet_.clear();
    if (clients_.empty()) {
        parts_.recorder.forget(this);
        parts_.history.forget(this);
        parts_.operations.alarms.set_listener(nullptr);
        parts_.operations.events.set_listener(nullptr);
        return;
    }
    parts_.recorder.listen(this, {.on_packet = std::bind_front(&LiveFeed::on_packet, this),
                                  .on_limits = std::bind_front(&LiveFeed::on_limits, this)});
    parts_.history.listen(this, [this](const CommandHistory::Conclusion& conclusion) {
        broadcast(&Client::wants_commands, describe_conclusion(conclusion));
    });
    const auto typed = [](std::string_view type, Value message) {
        message.member("type") = type;
        return message;
    };
    parts_.operations.alarms.set_listener(
        [this, typed](const Value& alarm) { broadcast(&Client::wants_alarms, typed("alarm", alarm)); });
    parts_.operations.events.set_listener(
        [this, typed](const Value& event) { broadcast(&Client::wants_events, typed("event", event)); });
}

void LiveFeed::broadcast(bool Client::* is_wanted, const Value& message) {
    const std::string text = to_json(message);
    for (Client* client : clients_) {
        if (client->*is_wanted) {
            client->send_event(text);
        }
    }
}

void LiveFeed::index_subscriptions() {
    indexed_ = parts_.definitions;
    by_packet_.assign(indexed_->catalog->packets().size(), {});
    for (Client* client : clients_) {
        for (auto& [name, subscription] : client->subscriptions) {
            if (const Packet* packet = labelled_packet(
                    *indexed_->catalog, {.target = name.first, .packet = name.second}, PacketKind::telemetry)) {
                by_packet_[packet->index].push_back(&subscription);
            }
        }
    }
}

void LiveFeed::on_packet(const Packet& packet, const Record& record) {
    if (indexed_ != parts_.definitions) {
        index_subscriptions();
    }
    // A link that a reload stops delivers its last packets by the earlier definitions.
    const Packet* current =
        record.definitions == indexed_->id
            ? &packet
            : labelled_packet(*indexed_->catalog, {.target = packet.target_name, .packet = packet.name},
                              PacketKind::telemetry);
    if (current != nullptr && !record.stored) {
        for (Subscription* subscription : by_packet_[current->index]) {
            subscription->client->on_packet(*subscription);
        }
    }
}

void LiveFeed::on_limits(const Packet& packet, const targets::LimitsChange& change, const Record& record) {
    std::string text;
    for (Client* client : clients_) {
        if (client->wants_limits && text.empty()) {
            text = to_json(Object{{"type", "limits"},
                                  {"target_name", packet.target_name},
                                  {"packet_name", packet.name},
                                  {"item_name", change.item->name},
                                  {"old_limits_state", name_of(change.before)},
                                  {"new_limits_state", name_of(change.after)},
                                  {"time", seconds_of(record.received_time())},
                                  {"message", packet.full_name() + " " + change.message()}});
        }
        if (client->wants_limits) {
            client->send_event(text);
        }
    }
}

}  // namespace groundgate::gateway::api
