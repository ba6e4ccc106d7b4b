// The calls about the past: items as samples or as buckets, and the commands and alarms to mark beside them.

#include <algorithm>
#include <array>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/archive/buckets.hpp"
#include "gateway/archive/occurrences.hpp"
#include "gateway/cosmos/ack_words.hpp"

namespace groundgate::gateway::api {
namespace {

constexpr std::size_t most_items_in_call = 32;
constexpr std::size_t most_in_answer = 100'000;

/// Answers, off the loop, with the object that `ask` makes, and with what could not be read.
Value ask_history(Call& call, std::function<Value(History&)> ask) {
    call.answer->give_off_loop(*call.parts.history_worker,
                               [open = history_opener(call.parts), ask = std::move(ask)](std::string& out) {
                                   constexpr std::size_t most_losses = 10;
                                   Array losses;
                                   History history = open([&losses](const Loss& loss) {
                                       if (losses.size() < most_losses) {
                                           losses.emplace_back(loss.message);
                                       }
                                   });
                                   Value result = ask(history);
                                   result.member("losses") = std::move(losses);
                                   accessors::append_json(out, result);
                               });
    return {};
}

std::size_t count_in(const Call& call, std::string_view name, std::int64_t usual, std::int64_t most) {
    const std::int64_t count = call[name].is_null() ? usual : call[name].integer();
    if (count < 1 || count > most) {
        throw Failure(fmt::format("{} must be a whole number from 1 to {}", name, most));
    }
    return count;
}

Selection selection_in(const Call& call) {
    Selection selection;
    for (const auto& [name, time] : {std::pair("from", &selection.from), {"to", &selection.to}}) {
        if (!call[name].is_null() && !call[name].is_number()) {
            throw Failure(fmt::format("{} must be a number of seconds since 1970", name));
        }
        *time = call[name].is_null() ? *time : time_in(call[name]);
    }
    if (selection.from.nanoseconds > selection.to.nanoseconds) {
        throw Failure("from is after to");
    }
    if (const std::string_view by = call["by"].text(); by == "packet-time") {
        selection.by = TimeAxis::packet;
    } else if (!call["by"].is_null() && by != "received") {
        throw Failure("by must be received or packet-time");
    }
    return selection;
}

ChosenItems items_in(const Call& call) {
    const Array& given = call["items"].elements();
    if (given.empty() || given.size() > most_items_in_call) {
        throw Failure(fmt::format("items must be a list of 1 to {} names", most_items_in_call));
    }
    std::vector<targets::ItemName> names;
    for (const Value& name : given) {
        names.push_back(parse_item_name(name.text()));
    }
    return ChosenItems(std::move(names), call["raw"].is_true());
}

Value describe_series(const Buckets& all, const Series& series) {
    Array buckets;
    for (std::size_t index = 0; index < series.buckets.size(); ++index) {
        const Bucket& bucket = series.buckets[index];
        if (bucket.is_empty()) {
            continue;
        }
        Object row{{"start", seconds_of(all.start_of(index))}, {"first", seconds_of({bucket.times.first})},
                   {"last", seconds_of({bucket.times.last})},  {"count", bucket.count},
                   {"unreadable", bucket.unreadable},          {"follows_gap", bucket.follows_gap}};
        if (bucket.count > 0) {
            row.insert(row.end(), {{"minimum", bucket.minimum},
                                   {"mean", bucket.mean()},
                                   {"maximum", bucket.maximum},
                                   {"minimum_time", seconds_of(bucket.minimum_time)},
                                   {"maximum_time", seconds_of(bucket.maximum_time)}});
        }
        buckets.emplace_back(std::move(row));
    }
    Object states;
    for (const targets::State& state : series.states) {
        if (state.value.is_number()) {
            states.push_back({state.name, state.value});
        }
    }
    return Object{{"item", series.choice},
                  {"target_name", series.name.target},
                  {"packet_name", series.name.packet},
                  {"item_name", series.name.item},
                  {"units", series.units},
                  {"states", std::move(states)},
                  {"buckets", std::move(buckets)}};
}

Value give_buckets(Call& call) {
    return ask_history(
        call, [items = items_in(call), selection = selection_in(call), count = count_in(call, "buckets", 1000, 10'000),
               skips_unknown = call["skip_unknown"].is_true()](History& history) {
            const std::vector<std::string> unknown = items.unknown_names(history, selection);
            if (!unknown.empty() && !skips_unknown) {
                throw Failure(unknown.front());
            }
            const Buckets found = read_buckets(history, items, selection, count, most_in_answer);
            Array series;
            for (const Series& one : found.series) {
                series.push_back(describe_series(found, one));
            }
            return Value(Object{{"from", seconds_of(found.from)},
                                {"to", seconds_of(found.to)},
                                {"bucket_s", static_cast<double>(found.width_ns) / 1e9},
                                {"series", std::move(series)},
                                {"unknown", Array(unknown.begin(), unknown.end())}});
        });
}

/// `POSITION TIME`
std::optional<AnswerPlace> place_in(const Value& next) {
    const std::vector<std::string> words = accessors::split_words(next.text());
    const auto time = words.size() == 2 ? accessors::parse_integer(words[1]) : std::nullopt;
    if (!time && !next.is_null()) {
        throw Failure("next must be as an earlier answer gave it");
    }
    return time ? std::optional(AnswerPlace{static_cast<std::int64_t>(*time), Position::parse(words[0])})
                : std::nullopt;
}

Value give_samples(Call& call) {
    return ask_history(call, [items = items_in(call), selection = selection_in(call), start = place_in(call["next"]),
                              limit = count_in(call, "limit", 10'000, 100'000)](History& history) {
        constexpr std::size_t most_bytes = std::size_t{8} << 20;
        items.check_names(history, selection);
        Search search = items.search_in(selection);
        search.start = start;
        search.sorting_bytes = 2 * most_bytes;
        Array samples;
        Value next;
        std::size_t bytes = 0;
        read_samples(history, items, search, [&](const Sample& sample) {
            if (samples.size() >= limit || bytes >= most_bytes) {
                next = fmt::format("{} {}", sample.found.place.position.text(), sample.found.place.time);
                return false;
            }
            bytes += to_json(samples.emplace_back(describe_sample(items, sample))).size();
            return true;
        });
        return Value(Object{{"samples", std::move(samples)}, {"next", std::move(next)}});
    });
}

Value give_marks(Call& call) {
    return ask_history(call, [selection = selection_in(call)](History& history) {
        constexpr std::size_t most_marks = 500;
        const Occurrences found =
            find_occurrences(history, selection, {.most = most_marks, .margin = std::chrono::minutes(10)});
        Array commands;
        for (const PastCommand& command : found.commands) {
            commands.emplace_back(Object{{"time", seconds_of(command.time)},
                                         {"command_id", command.note.id},
                                         {"target_name", command.note.target},
                                         {"user", command.note.user},
                                         {"text", command.note.text},
                                         {"outcome", ack_kind(command.fate())}});
        }
        Array alarms;
        std::uint64_t left_out = found.commands_left_out + found.alarms_left_out;
        for (const PastAlarm& past : found.alarms) {
            const targets::ItemName& name = past.alarm.name.subject;
            for (const AlarmSample& onset : past.onsets) {
                if (alarms.size() >= most_marks) {
                    ++left_out;
                    continue;
                }
                alarms.emplace_back(Object{{"time", seconds_of(onset.time)},
                                           {"target_name", name.target},
                                           {"packet_name", name.packet},
                                           {"item_name", name.item},
                                           {"state", onset.state},
                                           {"severity", name_of(onset.severity)},
                                           {"value", onset.value}});
            }
        }
        return Value(Object{{"commands", std::move(commands)}, {"alarms", std::move(alarms)}, {"left_out", left_out}});
    });
}

constexpr auto history_table = std::to_array<Method>({
    {"buckets", false, give_buckets},
    {"samples", false, give_samples},
    {"marks", false, give_marks},
});

}  // namespace

std::span<const Method> history_methods() {
    return history_table;
}

}  // namespace groundgate::gateway::api
