#include "gateway/telemetry/entry_encoder.hpp"

#include "accessors/json_writer.hpp"

namespace groundgate::gateway {
namespace {

using targets::Packet;

std::string words(Words list) {
    std::string text;
    append_words(text, list);
    return text;
}

}  // namespace

EntryEncoder::EntryStream::EntryStream(Retention::Stream& stream)
    : stream_(stream), head_(words({"XADD", stream.key, "*"})) {}

void EntryEncoder::EntryStream::add(Transaction& transaction, std::string_view fields, std::string_view payload,
                                    std::string_view extra) {
    constexpr std::size_t usual_words = 3 + 6 * 2 + 2;
    std::string& out = transaction.entries;
    append_word_count(out, extra.empty() ? usual_words : usual_words + 2);
    append_word(out.append(head_).append(fields), payload);
    if (!extra.empty()) {
        append_words(out, {"extra", extra});
    }

    auto& additions = transaction.additions;
    if (addition_ >= additions.size() || additions[addition_].stream != &stream_) {
        addition_ = additions.size();
        additions.push_back({.stream = &stream_});
    }
    // Redis keeps a stream's field names once, and numbers as numbers.
    additions[addition_].bytes += Retention::entry_cost(fields.size() / 4 + payload.size() + extra.size());
    additions[addition_].last_entry = transaction.entry_count++;
}

void EntryEncoder::encode(const SharedDefinitions& definitions, const Record& record, Transaction& transaction) {
    Type& type = types_.get(*definitions, record.packet_index, [this](const Packet& packet) {
        const std::string& target = packet.target_name;
        return Type{.raw = EntryStream(retention_.stream(keys_.raw_stream(packet.kind, target, packet.name))),
                    .decoded = EntryStream(retention_.stream(keys_.decoded_stream(packet.kind, target, packet.name))),
                    .names = words({"target_name", target, "packet_name", packet.name}),
                    .is_unknown = target == targets::unknown_name};
    });
    type.decoder.prepare(definitions, record, adjustments_);
    targets::PacketDecoder& values = type.decoder.decode(record, bytes_);
    json_.clear();
    values.append_json(json_);
    if (type.decoder.packet().kind == targets::PacketKind::telemetry) {
        encode_telemetry(type, values, record, transaction);
    } else {
        encode_command(type, record, transaction);
    }
}

void EntryEncoder::encode_telemetry(Type& type, const targets::PacketDecoder& values, const Record& record,
                                    Transaction& transaction) {
    static const std::string time_name = words({"time"});
    static const std::string received_time_name = words({"received_time"});
    static const std::string live = words({"stored", "false"});
    static const std::string stored = words({"stored", "true"});
    static const std::string count_name = words({"received_count"});
    static const std::string buffer_name = words({"buffer"});
    static const std::string json_name = words({"json_data"});

    append_word(fields_ = time_name, values.packet_time().nanoseconds);
    append_word(fields_ += received_time_name, record.time.nanoseconds);
    append_word(fields_.append(record.stored ? stored : live).append(type.names).append(count_name),
                static_cast<std::int64_t>(record.count));
    type.raw.add(transaction, fields_ += buffer_name, record.bytes, record.extra);
    if (type.is_unknown) {
        return;
    }
    fields_.resize(fields_.size() - buffer_name.size());
    type.decoded.add(transaction, fields_ += json_name, json_, record.extra);
    for (const targets::LimitsChange& change : values.limits_changes()) {
        encode_event(type.decoder.packet(), change, values.packet_time(), transaction);
    }
}

void EntryEncoder::encode_command(Type& type, const Record& record, Transaction& transaction) {
    const std::string time = std::to_string(record.time.nanoseconds);
    const std::string first = words({"time", time, "received_time", time}) + type.names;
    const std::string count = std::to_string(record.count);
    if (!type.is_unknown) {
        type.decoded.add(transaction, first + words({"stored", "false", "received_count", count, "json_data"}), json_,
                         record.extra);
    }
    type.raw.add(transaction, first + words({"received_count", count, "stored", "false", "buffer"}), record.bytes,
                 record.extra);
}

void EntryEncoder::encode_event(const Packet& packet, const targets::LimitsChange& change, accessors::Time time,
                                Transaction& transaction) {
    const accessors::Value event = accessors::Object{{"type", "LIMITS_CHANGE"},
                                                     {"target_name", packet.target_name},
                                                     {"packet_name", packet.name},
                                                     {"item_name", change.item->name},
                                                     {"old_limits_state", name_of(change.before)},
                                                     {"new_limits_state", name_of(change.after)},
                                                     {"time_nsec", time.nanoseconds},
                                                     {"message", packet.full_name() + " " + change.message()}};
    append_request(transaction.events, {"XADD", keys_.limits_events(), "*", "event", to_json(event)});
    ++transaction.event_count;
}

}  // namespace groundgate::gateway
