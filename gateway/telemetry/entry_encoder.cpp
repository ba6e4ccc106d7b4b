#include "gateway/telemetry/entry_encoder.hpp"

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

using targets::Packet;

std::string words(Words list) {
    std::string text;
    append_words(text, list);
    return text;
}

/// One of a packet type's two streams.
class EntryStream {
public:
    explicit EntryStream(Retention::Stream& stream) : stream_(stream), head_(words({"XADD", stream.key, "*"})) {}

    /// `fields` are the six that precede the payload, and the payload's name.
    void add(Transaction& transaction, std::string_view fields, std::string_view payload, std::string_view extra) {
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

private:
    Retention::Stream& stream_;
    std::string head_;
    std::size_t addition_ = 0;  ///< Where it was among the last transaction's additions.
};

}  // namespace

struct EntryEncoder::PacketType {
    const Packet& packet;
    targets::PacketDecoder decoder;
    EntryStream raw;
    EntryStream decoded;
    std::string names;  ///< The fields that are the same in all its telemetry entries.
    TableWriter::Cell& count;
    TableWriter::Cell* current_values;  ///< Null for what has none: commands, and unknown packets.
};

EntryEncoder::EntryEncoder(Store& store, const targets::Catalog& catalog, Retention& retention, TableWriter& tables)
    : store_(store), catalog_(catalog), retention_(retention), tables_(tables), types_(catalog.packets().size()) {}

EntryEncoder::~EntryEncoder() = default;

EntryEncoder::PacketType& EntryEncoder::type_of(const Record& record) {
    std::unique_ptr<PacketType>& type = types_[record.packet_index];
    if (!type) {
        const Packet& packet = *catalog_.packets()[record.packet_index];
        const Keys& keys = store_.keys;
        const std::string& target = packet.target_name;
        const bool has_values = packet.kind == targets::PacketKind::telemetry && target != targets::unknown_name;
        type = std::make_unique<PacketType>(PacketType{
            .packet = packet,
            .decoder = targets::PacketDecoder(packet),
            .raw = EntryStream(retention_.stream(keys.raw_stream(packet.kind, target, packet.name))),
            .decoded = EntryStream(retention_.stream(keys.decoded_stream(packet.kind, target, packet.name))),
            .names = words({"stored", "false", "target_name", target, "packet_name", packet.name, "received_count"}),
            .count = tables_.cell(keys.counts(packet.kind, target), packet.name),
            .current_values = has_values ? &tables_.cell(keys.current_values(target), packet.name) : nullptr});
    }
    return *type;
}

void EntryEncoder::encode(const Record& record, Transaction& transaction) {
    PacketType& type = type_of(record);
    bytes_.assign(record.bytes);
    type.decoder.decode(bytes_, {.time = record.time, .count = record.count});
    accessors::append_integer(tables_.rewrite(type.count), record.count);
    if (type.packet.kind == targets::PacketKind::telemetry) {
        encode_telemetry(type, record, transaction);
    } else {
        encode_command(type, record, transaction);
    }
}

void EntryEncoder::encode_telemetry(PacketType& type, const Record& record, Transaction& transaction) {
    static const std::string time_name = words({"time"});
    static const std::string received_time_name = words({"received_time"});
    static const std::string buffer_name = words({"buffer"});
    static const std::string json_name = words({"json_data"});

    std::string& fields = scratch_ = time_name;
    append_word(fields, type.decoder.packet_time().nanoseconds);
    append_word(fields += received_time_name, record.time.nanoseconds);
    append_word(fields += type.names, type.count.value);
    type.raw.add(transaction, fields += buffer_name, record.bytes, record.extra);
    if (type.current_values == nullptr) {
        return;
    }
    std::string& json = tables_.rewrite(*type.current_values);
    type.decoder.append_json(json);
    fields.resize(fields.size() - buffer_name.size());
    type.decoded.add(transaction, fields += json_name, json, record.extra);
    for (const targets::LimitsChange& change : type.decoder.limits_changes()) {
        encode_limits_change(type, change, transaction);
    }
}

void EntryEncoder::encode_command(PacketType& type, const Record& record, Transaction& transaction) {
    if (const auto unconverted =
            record.unconverted.empty() ? std::nullopt : accessors::parse_json(record.unconverted)) {
        for (const auto& [name, value] : unconverted->members()) {
            type.decoder.set_converted(name, value);
        }
    }
    const std::string time = std::to_string(record.time.nanoseconds);
    const std::string first = words(
        {"time", time, "received_time", time, "target_name", type.packet.target_name, "packet_name", type.packet.name});
    const std::string& count = type.count.value;
    scratch_.clear();
    type.decoder.append_json(scratch_);
    type.decoded.add(transaction, first + words({"stored", "false", "received_count", count, "json_data"}), scratch_,
                     record.extra);
    type.raw.add(transaction, first + words({"received_count", count, "stored", "false", "buffer"}), record.bytes,
                 record.extra);
}

void EntryEncoder::encode_limits_change(const PacketType& type, const targets::LimitsChange& change,
                                        Transaction& transaction) {
    const Packet& packet = type.packet;
    const std::string message = packet.full_name() + " " + change.message();
    const accessors::Value event = accessors::Object{{"type", "LIMITS_CHANGE"},
                                                     {"target_name", packet.target_name},
                                                     {"packet_name", packet.name},
                                                     {"item_name", change.item->name},
                                                     {"old_limits_state", name_of(change.before)},
                                                     {"new_limits_state", name_of(change.after)},
                                                     {"time_nsec", type.decoder.packet_time().nanoseconds},
                                                     {"message", message}};
    append_request(transaction.events, {"XADD", store_.keys.limits_events(), "*", "event", to_json(event)});
    ++transaction.event_count;

    const std::string field = fmt::format("{}__{}__{}", packet.target_name, packet.name, change.item->name);
    tables_.rewrite(tables_.cell(store_.keys.current_limits(), field)) = name_of(change.after);

    const Level level = is_red(change.after) ? Level::error : is_yellow(change.after) ? Level::warn : Level::info;
    const bool is_news = level != Level::info || is_red(change.before) || is_yellow(change.before);
    if (is_news && limits_messages_.admit()) {
        store_.log.write({.level = level,
                          .message = message + limits_messages_.note(),
                          .type = level == Level::error  ? "alert"
                                  : level == Level::warn ? "notification"
                                                         : "log",
                          .packet_time = type.decoder.packet_time()});
    }
}

}  // namespace groundgate::gateway
