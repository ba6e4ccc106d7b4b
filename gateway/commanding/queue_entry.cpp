#include "gateway/commanding/queue_entry.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"
#include "gateway/commanding/preconditions.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {
namespace {

constexpr auto entry_state_names = std::to_array<std::string_view>({"waiting", "sending", "in_doubt"});

std::string hash_text(std::string_view bytes) {
    return fmt::format("{:016x}", content_hash(bytes));
}

std::string hash_of_definition(const targets::BuiltCommand& built) {
    return hash_text(accessors::to_json(definition_to_json(*built.definition)));
}

}  // namespace

void QueueEntry::note_build(const targets::BuiltCommand& built) {
    definition_hash = hash_of_definition(built);
    bytes_hash = hash_text(built.bytes);
}

bool QueueEntry::is_same_build(const targets::BuiltCommand& built) const {
    // A write conversion may put the time in the bytes, and a changed description leaves them as they were.
    return bytes_hash == hash_text(built.bytes) || definition_hash == hash_of_definition(built);
}

accessors::Value QueueEntry::describe() const {
    using accessors::Value;
    return accessors::Object{{"id", id},
                             {"target_name", request.target_name},
                             {"cmd_name", request.command_name},
                             {"text", text},
                             {"state", entry_state_names[static_cast<std::size_t>(state)]},
                             {"user", user},
                             {"added", seconds_of(added)},
                             {"not_before", not_before ? Value(seconds_of(*not_before)) : Value()},
                             {"expires", expires ? Value(seconds_of(*expires)) : Value()},
                             {"hazardous", is_confirmed},
                             {"waivers", accessors::Array(waivers.begin(), waivers.end())}};
}

accessors::Value QueueEntry::to_json() const {
    accessors::Value json = describe();
    json.member("parameters") = request.parameters;
    json.member("range_check") = request.range_check;
    json.member("raw") = request.raw;
    json.member("definition_hash") = definition_hash;
    json.member("bytes_hash") = bytes_hash;
    return json;
}

QueueEntry QueueEntry::from_json(const accessors::Value& json) {
    const auto time = [&json](std::string_view key) {
        return json[key].is_null() ? std::nullopt : std::optional(time_in(json[key]));
    };
    const auto* state = std::ranges::find(entry_state_names, json["state"].text());
    QueueEntry entry;
    entry.id = static_cast<std::uint64_t>(json["id"].integer());
    entry.state =
        state != entry_state_names.end() ? static_cast<State>(state - entry_state_names.begin()) : State::in_doubt;
    entry.request.target_name = json["target_name"].text();
    entry.request.command_name = json["cmd_name"].text();
    entry.request.parameters = json["parameters"].members();
    entry.request.range_check = json["range_check"].is_true();
    entry.request.raw = json["raw"].is_true();
    entry.text = json["text"].text();
    entry.user = json["user"].text();
    entry.added = time_in(json["added"]);
    entry.not_before = time("not_before");
    entry.expires = time("expires");
    entry.is_confirmed = json["hazardous"].is_true();
    entry.waivers = waivers_in(json["waivers"]);
    entry.definition_hash = json["definition_hash"].text();
    entry.bytes_hash = json["bytes_hash"].text();
    return entry;
}

}  // namespace groundgate::gateway
