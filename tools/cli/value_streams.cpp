#include "tools/cli/value_streams.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "accessors/json_document.hpp"
#include "accessors/value_text.hpp"
#include "tools/cli/stream_entries.hpp"

namespace groundgate::tools {
namespace {

using accessors::TimeStyle;
using accessors::Value;
using gateway::StreamId;

/// The items that a packed entry leaves out because its two columns of seconds tell them.
void add_time_texts(const targets::Packet& packet, Value& values) {
    const auto time_of = [&values](std::string_view key) {
        return accessors::Time{std::llround(values[key].to_double().value_or(0) * 1e6) * 1000};
    };
    const accessors::Time own = time_of("PACKET_TIMESECONDS");
    const accessors::Time received = time_of("RECEIVED_TIMESECONDS");
    values.member("PACKET_TIMEFORMATTED") = time_text(own, TimeStyle::formatted);
    values.member("RECEIVED_TIMEFORMATTED") = time_text(received, TimeStyle::formatted);
    // Where that item could not be read, the time of receipt stands in for it.
    if (const targets::Item* item = packet.find("PACKET_TIME");
        item != nullptr && item->is_derived() && !item->hidden) {
        values.member("PACKET_TIME") =
            own.nanoseconds != received.nanoseconds ? Value(time_text(own, TimeStyle::item)) : Value();
    }
}

Value packed_row(const targets::Packet& packet, const Value& columns, std::size_t row, std::int64_t received_count) {
    accessors::Object members{{"RECEIVED_COUNT", received_count}};
    for (const auto& [key, column] : columns.members()) {
        if (row < column.elements().size() && key != "size" && key != "extra" &&
            (!key.ends_with("__L") || !column.elements()[row].is_null())) {
            members.push_back({key, column.elements()[row]});
        }
    }
    Value values(std::move(members));
    if (!values["RECEIVED_TIMESECONDS"].is_null()) {
        add_time_texts(packet, values);
    }
    return values;
}

}  // namespace

ValueStreams::ValueStreams(const RedisPlace& place, std::string target, const std::vector<std::string>& packets)
    : client_(place.streams), target_(std::move(target)) {
    for (const std::string& packet : packets) {
        for (const std::string& stream : {place.keys.decoded_stream(targets::PacketKind::telemetry, target_, packet),
                                          place.keys.packed_stream(target_, packet)}) {
            offsets_[stream] = newest_id(client_, stream);
        }
    }
}

Value ValueStreams::read_new(std::size_t count, gateway::Duration patience) {
    const std::string most = std::to_string(count);
    const std::string milliseconds = std::to_string(patience / std::chrono::milliseconds(1));
    std::vector<std::string_view> words{"XREAD", "COUNT", most, "BLOCK", milliseconds, "STREAMS"};
    for (const auto& [stream, offset] : offsets_) {
        words.emplace_back(stream);
    }
    for (const auto& [stream, offset] : offsets_) {
        words.emplace_back(offset);
    }
    std::string request;
    gateway::append_request(request, words);
    return std::move(client_.pipeline(request, 1, patience).front());
}

bool ValueStreams::await(gateway::Duration patience) {
    firsts_ = read_new(1, patience);
    return !firsts_.is_null();
}

void ValueStreams::skip() {
    for (const StreamEntry& entry : entries_of(firsts_)) {
        offsets_.find(entry.stream)->second = newest_id(client_, entry.stream);
    }
}

void ValueStreams::read(StoredDefinitions& definitions, const Visitor& visit) {
    if (firsts_.is_null()) {
        return;
    }
    const auto is_packed = [](const StreamEntry& entry) { return !entry.field("columns").empty(); };
    const auto id_of = [](const StreamEntry& entry) { return StreamId::parse(entry.id); };
    const std::size_t count = std::ranges::any_of(entries_of(firsts_), is_packed) ? 50 : 1000;
    const Value reply = read_new(count, std::chrono::milliseconds(1));

    // A stream that has more may have entries that are older than the other streams' last.
    std::optional<StreamId> last;
    for (const Value& stream : reply.elements()) {
        if (const accessors::Array& own = stream.elements().at(1).elements(); own.size() == count) {
            const StreamId id = StreamId::parse(own.back().elements().at(0).text());
            last = std::min(last.value_or(id), id);
        }
    }
    std::vector<StreamEntry> entries = entries_of(reply);
    std::erase_if(entries, [&](const StreamEntry& entry) { return last && id_of(entry) > *last; });
    std::ranges::sort(entries, {}, id_of);

    for (const StreamEntry& entry : entries) {
        offsets_.find(entry.stream)->second = entry.id;
        const std::string packet(entry.field("packet_name"));
        const bool is_stored = entry.field("stored") == "true";
        Value values = accessors::parse_json(entry.field(is_packed(entry) ? "columns" : "json_data"))
                           .value_or(accessors::Object{});
        if (!is_packed(entry)) {
            visit(packet, std::move(values), is_stored);
            continue;
        }
        const auto definition = definitions.find({targets::PacketKind::telemetry, target_, packet});
        const std::int64_t first = accessors::parse_number(entry.field("received_count")).integer();
        for (std::int64_t row = 0; row < std::ssize(values["size"].elements()); ++row) {
            visit(packet, packed_row(*definition, values, row, first + row), is_stored);
        }
    }
}

}  // namespace groundgate::tools
