#include "gateway/api/call.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/settings/limits.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway::api {
namespace {

using accessors::printable;
using accessors::to_upper;

bool is_receipt_item(std::string_view name) {
    return std::ranges::count(targets::receipt_item_names, name) > 0;
}

/// As in COSMOS, it goes by the packets' own time. Of those with the same, the last in the journal is the latest.
const Packet& latest_with(const Parts& parts, const targets::Target& target, const std::string& item) {
    const std::span<const Packet* const> packets = parts.latest.packets_with(parts.definitions, target, item);
    if (packets.empty()) {
        throw Failure(fmt::format("Item '{} LATEST {}' does not exist", target.name, printable(item)));
    }
    return **std::ranges::max_element(packets, {}, [&parts](const Packet* packet) {
        CurrentPacket* current = parts.current_values.find(*packet);
        return current != nullptr && current->record() != nullptr
                   ? std::optional(std::pair(current->packet_time().nanoseconds, current->record()->serial))
                   : std::nullopt;
    });
}

bool flag_of(const Value& given, std::string_view name, bool fallback) {
    if (!given.is_null() && given.get_if<bool>() == nullptr) {
        throw Failure(fmt::format("Invalid {} parameter: it must be true or false", name));
    }
    return given.is_null() ? fallback : given.is_true();
}

struct LastEntry {
    const Parts& parts;
    std::string key;
    std::uint64_t received_count;
    std::function<Value(Reply)> convert;

    /// A command is answered before it is published, so the stream's last entry may still be that of an earlier one.
    /// This asks again until Redis has caught up.
    void ask(Answer& answer) const {
        parts.outbox.add(
            request({"XREVRANGE", key, "+", "-", "COUNT", "1"}),
            [*this, own = answer.shared_from_this(), is_complete = parts.publisher.is_caught_up()](Reply entries) {
                const Reply fields = entries[0][1];
                const Value count = accessors::parse_number(fields.field("received_count").text());
                if (is_complete || std::cmp_greater_equal(count.integer(), received_count)) {
                    own->give(convert(fields));
                } else {
                    own->try_again([*this, &waiting = *own] { ask(waiting); });
                }
            });
    }
};

}  // namespace

Failure invalid_params() {
    return Failure("Invalid params", -32602);
}

Failure answer_too_large(std::string_view subject) {
    return Failure(
        fmt::format("With {}, the answer would be over its limit of {} MiB", subject, most_answer_bytes >> 20));
}

std::span<const Packet* const> LatestIndex::packets_with(const SharedDefinitions& definitions,
                                                         const targets::Target& target, std::string_view item) {
    if (indexed_.lock() != definitions) {
        indexed_ = definitions;
        targets_.clear();
    }
    const auto [entry, is_new] = targets_.try_emplace(&target);
    auto& by_item = entry->second;
    for (auto packet = target.telemetry.begin(); is_new && packet != target.telemetry.end(); ++packet) {
        by_item[""].push_back(&*packet);
        for (const Item& own : packet->items) {
            by_item[own.name].push_back(&*packet);
            for (const std::string& alias : own.aliases) {
                if (alias != own.name) {
                    by_item[alias].push_back(&*packet);
                }
            }
        }
    }
    const auto found = item.empty() ? by_item.end() : by_item.find(is_receipt_item(item) ? "" : item);
    return found != by_item.end() ? found->second : std::span<const Packet* const>();
}

void Answer::give(const Value& result) {
    give_json([&result](std::string& out) { accessors::append_json(out, result); });
}

void Answer::give_json(const Write& write) {
    if (send_) {
        std::string body = envelope_.opening;
        write(body);
        finish(std::move(body += envelope_.closing), nullptr);
    }
}

void Answer::give_off_loop(AnswerWorker& worker, Write write) {
    constexpr std::size_t most_waiting = 16;
    if (worker.waiting >= most_waiting) {
        throw Failure("Too many large answers are being made; ask again", -1, 503);
    }
    const auto body = std::make_shared<std::string>(envelope_.opening);
    const auto failure = std::make_shared<std::string>();
    worker.run(
        [write = std::move(write), body, failure, closing = envelope_.closing] {
            *failure = failure_from([&] {
                write(*body);
                *body += closing;
            });
        },
        [self = weak_from_this(), &worker, body, failure] {
            --worker.waiting;
            if (const auto answer = self.lock()) {
                failure->empty() ? answer->finish(std::move(*body), nullptr) : answer->fail(Failure(*failure));
            }
        });
    ++worker.waiting;
    await(std::chrono::minutes(5), "The answer has taken too long to make");
}

void Answer::await(Duration patience, std::string message) {
    if (send_) {
        waiting_.insert(shared_from_this());
        timer_.emplace(loop_, [this, message = std::move(message)] { fail(Failure(message)); }).start(patience);
    }
}

void Answer::try_again(Callback step) {
    if (send_) {
        retry_timer_.emplace(loop_, std::move(step)).start(std::chrono::milliseconds(10));
    }
}

void Answer::finish(std::string body, const Failure* failure) {
    const auto self = shared_from_this();
    if (const Send send = std::exchange(send_, nullptr)) {
        if (timer_) {
            timer_->cancel();
        }
        retry_timer_.reset();
        waiting_.erase(self);
        send(std::move(body), failure);
    }
}

std::vector<std::string> Call::names(std::size_t count) {
    std::vector<std::string> words;
    while (words.size() < count && has_more() && params()[taken_].get_if<std::string>() != nullptr) {
        std::ranges::move(accessors::split_words(to_upper(params()[taken_++].text())), std::back_inserter(words));
    }
    if (words.size() != count) {
        throw invalid_params();
    }
    return words;
}

const targets::Target& Call::target() {
    return find_target(parts, names(1).front());
}

const Packet& Call::packet(PacketKind kind) {
    const std::vector<std::string> words = names(2);
    return find_packet(parts, kind, words[0], words[1]);
}

ItemPlace Call::item(PacketKind kind) {
    return find_item(parts, kind, names(3));
}

const Value& Call::next(std::string_view name) {
    return has_more() ? params()[taken_++] : keyword(name);
}

bool Call::next_flag(std::string_view name, bool fallback) {
    return flag_of(next(name), name, fallback);
}

bool Call::keyword_flag(std::string_view name, bool fallback) const {
    return flag_of(keyword(name), name, fallback);
}

Value Call::write_answer(bool takes_long, Answer::Write write) {
    takes_long ? answer->give_off_loop(*parts.worker, std::move(write)) : answer->give_json(write);
    return {};
}

Value Call::describe(std::size_t items, std::function<void(std::string&, const Settings&)> write) {
    if (items <= most_items_on_loop) {
        return write_answer(false, [&](std::string& out) { write(out, parts.settings.get()); });
    }
    return write_answer(true, [write = std::move(write), definitions = parts.definitions,
                               settings = parts.settings.get()](std::string& out) { write(out, settings); });
}

Value Call::change(std::vector<SettingChange> changes) {
    parts.settings.change(std::move(changes), user, wall_time());
    return await_settings();
}

Value Call::await_settings() {
    answer->await(redis_patience, "The change is in force, but the disk has yet to confirm it");
    parts.settings.when_stored([own = answer, &mirror = parts.settings_mirror](const std::string& problem) {
        problem.empty() ? mirror.when_mirrored([own] { own->give({}); }) : own->fail(Failure(problem));
    });
    return {};
}

Value Call::give_when_stored(Value result) {
    answer->await(redis_patience, "It is done, but the disk has yet to confirm it");
    parts.operations_requests.when_stored([own = answer, result = std::move(result)](const std::string& problem) {
        problem.empty() ? own->give(result) : own->fail(Failure(problem));
    });
    return {};
}

void Call::await_stream(const std::string& key) {
    if (const Outbox& outbox = parts.outbox; !outbox.can_reach(key) || outbox.is_full(key)) {
        throw Failure("This is kept in Redis, which is not connected", -1, 503);
    }
    answer->await(redis_patience, "Redis has not answered, or is too far behind");
}

Value Call::read_stream(const std::string& key, std::string_view question, std::function<Value(Reply)> convert) {
    await_stream(key);
    parts.outbox.add(question,
                     [own = answer, convert = std::move(convert)](Reply entries) { own->give(convert(entries)); });
    return {};
}

Value Call::read_last_entry(const Packet& packet, const std::string& key, std::function<Value(Reply)> convert) {
    await_stream(key);
    const Record* last = current_record(parts, packet);
    LastEntry{parts, key, last != nullptr ? last->count : 0, std::move(convert)}.ask(*answer);
    return {};
}

const targets::Target& find_target(const Parts& parts, std::string_view name) {
    const targets::Target* target = parts.catalog().find(to_upper(name));
    if (target == nullptr) {
        throw Failure(fmt::format("Target '{}' does not exist{}", printable(name),
                                  did_you_mean_one_of(name, parts.catalog().targets())));
    }
    return *target;
}

const Packet& find_packet(const Parts& parts, PacketKind kind, std::string_view target, std::string_view name) {
    const targets::PacketList& packets = find_target(parts, target).packets(kind);
    const Packet* packet = packets.resolve(to_upper(name));
    if (packet == nullptr) {
        throw Failure(fmt::format("Packet '{} {}' does not exist{}", printable(target), printable(name),
                                  did_you_mean_one_of(name, packets)));
    }
    return *packet;
}

ItemPlace find_item(const Parts& parts, PacketKind kind, std::span<const std::string> names) {
    const std::string name = to_upper(names[2]);
    const targets::Target& target = find_target(parts, names[0]);
    const bool is_latest =
        kind == PacketKind::telemetry && to_upper(names[1]) == "LATEST" && target.telemetry.find("LATEST") == nullptr;
    const Packet& packet = is_latest ? latest_with(parts, target, name) : find_packet(parts, kind, names[0], names[1]);
    const Item* item = packet.resolve(name);
    if (item == nullptr && !packet.has_item(name)) {
        throw Failure(fmt::format("Item '{} {}' does not exist{}", packet.full_name(), printable(name),
                                  did_you_mean_one_of(name, packet.items)));
    }
    return {packet, item != nullptr ? item->name : name, item};
}

Instant start_of_age(const Call& call, Now now) {
    constexpr double longest = 86400;
    const double waited = seconds_of(now.wall) - call["pressed_at"].to_double().value_or(seconds_of(now.wall));
    return std::min(call.reached_at, now.steady - from_seconds(waited > 0 ? std::min(waited, longest) : 0));
}

std::function<History(LossHandler)> history_opener(const Parts& parts) {
    constexpr std::chrono::seconds patience(120);
    const std::string unwritten =
        parts.journal.flush() ? "" : "the newest records are not on the disk: " + parts.journal.problem();
    return [folder = parts.journal.folder(), at_hand = parts.definitions, is_stopping = parts.is_stopping, unwritten,
            set_aside = parts.journal.decode_watch().set_aside(), deadline = Clock::now() + patience,
            patience](LossHandler on_loss) {
        const auto check = [=, calls = 0U](double) mutable {
            constexpr unsigned calls_per_look = 16;
            if (*is_stopping) {
                throw Failure("The gateway is stopping");
            }
            if (calls++ % calls_per_look == 0 && Clock::now() > deadline) {
                throw Failure(fmt::format("This has taken over {} s; ask for less", patience.count()));
            }
        };
        if (!unwritten.empty()) {
            on_loss({unwritten, Loss::Kind::unopened});
        }
        return History(
            folder, {.at_hand = at_hand, .set_aside = set_aside, .on_loss = std::move(on_loss), .on_progress = check});
    };
}

std::size_t count_items(const targets::PacketList& packets) {
    std::size_t items = 0;
    for (const Packet& packet : packets) {
        items += targets::receipt_item_names.size() + packet.items.size();
    }
    return items;
}

Value current_definition(const Settings& settings, const Packet& packet) {
    const auto changed = with_limits_in_force(settings, packet);
    Value json = definition_to_json(changed ? *changed : packet);
    if (packet.kind == PacketKind::command &&
        settings.value(SettingKind::command_disabled, packet.target_name, packet.name).is_true()) {
        json.member("disabled") = true;
    }
    return json;
}

targets::ItemValues current_item(const Parts& parts, const Packet& packet, const std::string& name) {
    CurrentPacket* current = parts.current_values.find(packet);
    return current != nullptr ? current->item(name) : targets::ItemValues();
}

const Record* current_record(const Parts& parts, const Packet& packet) {
    const CurrentPacket* current = parts.current_values.find(packet);
    return current != nullptr ? current->record() : nullptr;
}

}  // namespace groundgate::gateway::api
