#include <algorithm>
#include <array>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/api/readings.hpp"

namespace groundgate::gateway::api {
namespace {

using accessors::to_upper;

/// The items of one packet, as a script sees them.
class ScriptView {
public:
    ScriptView(const Call& call, const Packet& packet)
        : settings_(call.parts.settings.get()), packet_(packet), current_(call.parts.current_values.find(packet)) {
        const Record* record = current_ != nullptr ? current_->record() : nullptr;
        is_stale_ = record != nullptr && seconds_of(wall_time()) - seconds_of(record->time) >
                                             call.keyword("stale_time").to_double().value_or(30);
    }

    const Value& override_of(const std::string& item, std::string_view type) const {
        return settings_.value(SettingKind::overridden, packet_.target_name, packet_.name, item)[type];
    }

    void add_value(Readings& out, const std::string& item, std::string_view type) const {
        if (const Value& overridden = override_of(item, type); !overridden.is_null()) {
            accessors::append_json(out.text(), overridden);
        } else if (out.is_long(current_, item, type)) {
            out.add_later(*current_, item, type);
        } else {
            const Value value = value_of_type(current_ != nullptr ? current_->item(item) : targets::ItemValues(), type);
            accessors::append_json(out.text(), value.is_null() && item == "RECEIVED_COUNT" ? Value(0) : value);
        }
    }

    /// After a comma.
    void add_limits_state(Readings& out, const std::string& item) const {
        const auto state = current_ != nullptr ? current_->limits_state(item) : targets::LimitsState::none;
        accessors::append_json(out.text() += ',', is_stale_                             ? Value("STALE")
                                                  : state != targets::LimitsState::none ? Value(name_of(state))
                                                                                        : Value());
    }

private:
    const Settings& settings_;
    const Packet& packet_;
    CurrentPacket* current_;
    bool is_stale_ = false;
};

Value answer_with(Call& call, Readings readings) {
    const bool takes_long = readings.takes_long();
    return call.write_answer(takes_long, [readings = std::move(readings)](std::string& out) { readings.write(out); });
}

Value read_item(Call& call) {
    const ItemPlace place = call.item();
    const std::string_view own_type = call.method == "tlm_raw" ? "RAW"
                                      : call.method == "tlm"   ? call.next("type").text()
                                                               : "FORMATTED";
    Readings out;
    ScriptView(call, place.packet).add_value(out, place.name, checked_type(own_type, "CONVERTED"));
    return answer_with(call, std::move(out));
}

Value read_packet(Call& call) {
    const Packet& packet = call.packet(PacketKind::telemetry);
    const std::string type = checked_type(call.keyword("type").text(), "CONVERTED");
    const ScriptView view(call, packet);
    Readings out;
    char separator = '[';
    const auto add = [&](const std::string& name) {
        accessors::append_json_text((out.text() += std::exchange(separator, ',')) += '[', name);
        out.text() += ',';
        view.add_value(out, name, type);
        view.add_limits_state(out, name);
        out.text() += ']';
    };
    for (const bool is_derived : {false, true}) {
        for (const std::string_view name :
             is_derived ? std::span(targets::receipt_item_names) : std::span<const std::string_view>()) {
            add(std::string(name));
        }
        for (const Item& item : packet.items) {
            if (!item.hidden && item.is_derived() == is_derived) {
                add(item.name);
            }
        }
    }
    out.text() += ']';
    return answer_with(call, std::move(out));
}

/// `T__P__X__TYPE`, whose names may themselves hold `__`.
std::optional<ItemPlace> find_joined(const Call& call, std::string_view joined) {
    constexpr std::size_t longest = 800;
    for (std::size_t first = joined.find("__"); first != std::string_view::npos && joined.size() < longest;
         first = joined.find("__", first + 1)) {
        const targets::Target* target = call.parts.catalog().find(joined.substr(0, first));
        for (std::size_t second = joined.find("__", first + 2); target != nullptr && second != std::string_view::npos;
             second = joined.find("__", second + 1)) {
            const std::array names{target->name, std::string(joined.substr(first + 2, second - first - 2)),
                                   std::string(joined.substr(second + 2))};
            const Packet* packet = target->telemetry.resolve(names[1]);
            if (packet != nullptr
                    ? packet->has_item(names[2]) || packet->resolve(names[2]) != nullptr
                    : names[1] == "LATEST" &&
                          !call.parts.latest.packets_with(call.parts.definitions, *target, names[2]).empty()) {
                return find_item(call.parts, PacketKind::telemetry, names);
            }
        }
    }
    return std::nullopt;
}

Value read_many(Call& call) {
    constexpr std::size_t most_items = 10'000;
    const Value& items = call.next("items");
    if (items.get_if<Array>() == nullptr) {
        throw invalid_params();
    }
    if (items.elements().size() > most_items) {
        throw Failure(fmt::format("One call can ask for at most {} items", most_items));
    }
    if (!call.keyword("start_time").is_null() || !call.keyword("end_time").is_null()) {
        throw Failure("Historical values are not served; use groundgate export");
    }
    Readings out;
    out.text() += '[';
    for (const Value& entry : items.elements()) {
        out.text() += &entry == items.elements().data() ? "[" : ",[";
        std::string joined = to_upper(entry.text());
        // COSMOS's own tools add this where they want the limits state, which is given in any case.
        if (constexpr std::string_view suffix = "__LIMITS"; joined.ends_with(suffix)) {
            joined.resize(joined.size() - suffix.size());
        }
        const std::size_t last = joined.rfind("__");
        const std::optional<ItemPlace> place =
            last == std::string::npos ? std::nullopt : find_joined(call, std::string_view(joined).substr(0, last));
        if (!place) {
            out.text() += "null,null]";
            continue;
        }
        const std::string type = checked_type(joined.substr(last + 2), "CONVERTED");
        const ScriptView view(call, place->packet);
        view.add_value(out, place->name, type);
        if (view.override_of(place->name, type).is_null()) {
            view.add_limits_state(out, place->name);
        }
        out.text() += ']';
    }
    out.text() += ']';
    return answer_with(call, std::move(out));
}

Value read_buffer(Call& call) {
    const Packet& packet = call.packet(PacketKind::telemetry);
    CurrentPacket* current = call.parts.current_values.find(packet);
    const Record* record = current != nullptr ? current->record() : nullptr;
    if (record == nullptr || record->bytes.empty()) {
        return {};
    }
    const Value fields = Object{{"time", std::to_string(current->packet_time().nanoseconds)},
                                {"received_time", std::to_string(record->received_time().nanoseconds)},
                                {"stored", "false"},
                                {"target_name", packet.target_name},
                                {"packet_name", packet.name},
                                {"received_count", std::to_string(record->count)}};
    return call.write_answer(current->is_large(), [fields, copy = current->large()](std::string& out) {
        Value entry = fields;
        entry.member("buffer") = accessors::Blob{std::string(copy->record().bytes)};
        accessors::append_json(out, entry);
    });
}

Value inject_packet(Call& call) {
    const Packet& packet = call.packet(PacketKind::telemetry);
    const Value& items = call.next("item_hash");
    if (!items.is_null() && items.get_if<Object>() == nullptr) {
        throw invalid_params();
    }
    const std::string type = checked_type(call.keyword("type").text(), "CONVERTED");
    const bool is_stored = call.keyword_flag("stored", false);
    call.parts.injector.inject(Object{{"target_name", packet.target_name},
                                      {"packet_name", packet.name},
                                      {"item_hash", items},
                                      {"type", type},
                                      {"stored", is_stored},
                                      {"received_time", call.keyword("received_time")}});
    return {};
}

/// `T P X = 1`, or the three names and the value.
std::pair<ItemPlace, Value> read_assignment(Call& call) {
    const std::string_view text = call.params().size() == 1 ? call.params()[0].text() : "";
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
        ItemPlace place = call.item();
        if (!call.has_more()) {
            throw invalid_params();
        }
        return {std::move(place), call.next("value")};
    }
    const std::vector<std::string> names = accessors::split_words(text.substr(0, equals));
    const std::string_view word = accessors::trim(text.substr(equals + 1));
    if (names.size() != 3 || word.empty()) {
        throw invalid_params();
    }
    const bool is_quoted =
        word.size() > 1 && (word.front() == '\'' || word.front() == '"') && word.back() == word.front();
    const Value number = accessors::parse_number(word);
    return {find_item(call.parts, PacketKind::telemetry, names), is_quoted ? Value(word.substr(1, word.size() - 2))
                                                                 : number.is_null()
                                                                     ? accessors::parse_json(word).value_or(word)
                                                                     : number};
}

/// Calls `assign` with each type that `type` stands for, its suffix, and the value in the form that it has.
template <typename Assign>
void for_each_type(std::string_view type, const Value& value, const Assign& assign) {
    for (const auto& [name, suffix] : value_suffixes) {
        if (type == "ALL" || type == name) {
            assign(name, suffix, name == "FORMATTED" ? Value(plain_text(value)) : value);
        }
    }
}

Value set_item(Call& call) {
    const auto [place, value] = read_assignment(call);
    const std::string_view type = call.keyword("type").text();
    Object by_suffix;
    for_each_type(checked_type(type, to_upper(type) == "ALL" ? "ALL" : "CONVERTED"), value,
                  [&](std::string_view, std::string_view suffix, const Value& own) {
                      by_suffix.push_back({std::string(suffix), own});
                  });
    call.parts.current_values.assign(*call.parts.definitions, place.packet, place.name, by_suffix);
    call.parts.publisher.wake();
    return {};
}

/// The item's setting as it is, for the caller to edit.
SettingChange override_setting(const Call& call, const ItemPlace& place) {
    const Packet& packet = place.packet;
    return {SettingName{SettingKind::overridden, {packet.target_name, packet.name, place.name}},
            call.parts.settings.get().value(SettingKind::overridden, packet.target_name, packet.name, place.name)};
}

/// A null value is no override, and an item that has none left has no setting.
Value change_override(Call& call, SettingChange change) {
    std::erase_if(change.value.become<Object>(),
                  [](const accessors::Member& member) { return member.value.is_null(); });
    if (change.value.members().empty()) {
        change.value = Value();
    }
    return call.change({std::move(change)});
}

Value add_override(Call& call) {
    const auto [place, value] = read_assignment(call);
    SettingChange change = override_setting(call, place);
    for_each_type(checked_type(call.keyword("type").text(), "ALL"), value,
                  [&](std::string_view type, std::string_view, const Value& own) { change.value.member(type) = own; });
    return change_override(call, std::move(change));
}

Value remove_override(Call& call) {
    SettingChange change = override_setting(call, call.item());
    for_each_type(checked_type(call.keyword("type").text(), "ALL"), Value(),
                  [&](std::string_view type, std::string_view, const Value&) { change.value.member(type) = Value(); });
    return change_override(call, std::move(change));
}

Value list_overrides(Call& call) {
    Array rows;
    for (const auto& [name, setting] : call.parts.settings.get().under(SettingKind::overridden)) {
        const auto& [target, packet, item] = name.names;
        const targets::Target* defined = call.parts.catalog().find(target);
        if (defined == nullptr || defined->telemetry.find(packet) == nullptr) {
            continue;
        }
        for (const auto& [type, value] : setting.value.members()) {
            rows.emplace_back(Object{{"target_name", target},
                                     {"packet_name", packet},
                                     {"item_name", item},
                                     {"value_type", type},
                                     {"value", value}});
        }
    }
    return rows;
}

std::uint64_t count_of(const Call& call, const Packet& packet) {
    const CurrentPacket* current = call.parts.current_values.find(packet);
    return current != nullptr ? current->count : 0;
}

PacketKind counted_kind(const Call& call) {
    return call.method.starts_with("get_cmd") ? PacketKind::command : PacketKind::telemetry;
}

Value count_of_one(Call& call) {
    return count_of(call, call.packet(counted_kind(call)));
}

Value counts_of_many(Call& call) {
    const Value& pairs = call.next(counted_kind(call) == PacketKind::telemetry ? "target_packets" : "target_commands");
    if (pairs.get_if<Array>() == nullptr) {
        throw invalid_params();
    }
    Array results;
    for (const Value& pair : pairs.elements()) {
        if (pair.elements().size() != 2) {
            throw invalid_params();
        }
        results.emplace_back(count_of(
            call, find_packet(call.parts, counted_kind(call), pair.elements()[0].text(), pair.elements()[1].text())));
    }
    return results;
}

constexpr auto telemetry_table = std::to_array<Method>({
    {"tlm tlm_raw tlm_formatted tlm_with_units", false, read_item},
    {"get_tlm_packet", false, read_packet},
    {"get_tlm_values", false, read_many},
    {"get_tlm_buffer", false, read_buffer},
    {"inject_tlm", true, inject_packet},
    {"set_tlm", true, set_item},
    {"override_tlm", true, add_override},
    {"normalize_tlm", true, remove_override},
    {"get_overrides", false, list_overrides},
    {"get_tlm_cnt get_cmd_cnt", false, count_of_one},
    {"get_tlm_cnts get_cmd_cnts", false, counts_of_many},
});

Value as_text(const Value& value) {
    if (value.get_if<Array>() == nullptr) {
        return value.is_null() ? Value() : Value(plain_text(value));
    }
    Array texts;
    std::ranges::transform(value.elements(), std::back_inserter(texts), as_text);
    return texts;
}

}  // namespace

std::string checked_type(std::string_view given, std::string_view fallback) {
    const std::string type = to_upper(given.empty() ? fallback : given);
    if (type != "RAW" && type != "CONVERTED" && type != "FORMATTED" && type != "WITH_UNITS" &&
        (type != "ALL" || fallback != "ALL")) {
        throw Failure(fmt::format("Unknown type '{}'", accessors::printable(given)));
    }
    return type == "WITH_UNITS" ? "FORMATTED" : type;
}

Value value_of_type(const targets::ItemValues& values, std::string_view type) {
    // A conversion without an answer is null, and the raw value must not stand in for that.
    const Value& converted = values.converted ? *values.converted : values.raw;
    return type == "RAW" ? values.raw : type == "CONVERTED" ? converted : as_text(values.formatted.value_or(converted));
}

std::span<const Method> telemetry_methods() {
    return telemetry_table;
}

}  // namespace groundgate::gateway::api
