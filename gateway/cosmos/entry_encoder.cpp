#include "gateway/cosmos/entry_encoder.hpp"

#include "accessors/json_writer.hpp"

namespace groundgate::gateway {
namespace {

using targets::Packet;
using targets::Publish;

// Words of a request.
constexpr std::string_view time_name = "$4\r\ntime\r\n";
constexpr std::string_view received_time_name = "$13\r\nreceived_time\r\n";
constexpr std::string_view count_name = "$14\r\nreceived_count\r\n";
constexpr std::string_view live_words = "$6\r\nstored\r\n$5\r\nfalse\r\n";
constexpr std::string_view stored_words = "$6\r\nstored\r\n$4\r\ntrue\r\n";

std::string words(Words list) {
    std::string text;
    append_words(text, list);
    return text;
}

}  // namespace

EntryEncoder::EntryStream::EntryStream(Retention::Stream& stream, std::string_view payload_name)
    : stream_(stream), head_(words({"XADD", stream.key, "*"})), payload_name_(words({payload_name})) {}

void EntryEncoder::EntryStream::add(Transaction& transaction, std::string_view fields, std::string_view payload,
                                    std::string_view extra) {
    accessors::TextBuffer& out = transaction.entries;
    const std::size_t start = out.view().size();
    // Three words of the command, and two for each of seven or eight fields.
    out += extra.empty() ? "*17\r\n" : "*19\r\n";
    append_word(((out += head_) += fields) += payload_name_, payload);
    if (!extra.empty()) {
        append_word(out, "extra");
        append_word(out, extra);
    }
    auto& additions = transaction.additions;
    if (addition_ >= additions.size() || additions[addition_].stream != &stream_) {
        addition_ = additions.size();
        additions.push_back({.stream = &stream_});
    }
    // Redis keeps a stream's field names once, and numbers as numbers.
    transaction.note_entry(addition_, start, fields.size() / 4 + payload.size() + extra.size());
}

void EntryEncoder::Buffers::seal(Transaction& transaction) {
    constexpr std::size_t most_spare_bytes = std::size_t{4} << 20;
    // If memory runs out, this is called again. So no entry may be left appended and not accounted for.
    transaction.additions.reserve(transaction.additions.size() + transaction.packed.size());
    transaction.large_entries.reserve(transaction.packed_bytes > surely_taken_bytes / 2
                                          ? transaction.large_entries.size() + transaction.packed.size()
                                          : 0);
    for (PackedEntry& entry : transaction.packed) {
        if (entry.count() > 0) {
            const std::size_t start = transaction.entries.view().size();
            entry.append_request(transaction.entries);
            transaction.additions.push_back({.stream = &entry.stream()});
            transaction.note_entry(transaction.additions.size() - 1, start, entry.size());
            entry.close();
        }
    }
    for (PackedEntry& entry : transaction.packed) {
        if (const std::size_t capacity = entry.capacity(); spare_bytes + capacity <= most_spare_bytes) {
            spare_entries.push_back(std::move(entry));
            spare_bytes += capacity;
        }
    }
    transaction.packed.clear();
    transaction.packed_bytes = 0;
}

EntryEncoder::EntryEncoder(const Keys& keys, Retention& retention, Publish usual, const Packet& packet)
    : keys_(keys),
      retention_(retention),
      usual_(usual),
      events_key_(keys.limits_events()),
      raw_(retention.stream(keys.raw_stream(packet.kind, packet.target_name, packet.name)), "buffer"),
      decoded_(retention.stream(keys.decoded_stream(packet.kind, packet.target_name, packet.name)), "json_data"),
      names_(words({"target_name", packet.target_name, "packet_name", packet.name})),
      is_command_(packet.kind == targets::PacketKind::command) {}

void EntryEncoder::choose_streams() {
    const Packet& own = packet();
    const Publish publish = is_command_ ? Publish::all : own.publish.value_or(usual_);
    const bool has_values = own.target_name != targets::unknown_name;
    // What matches no definition has no columns, and keeps its TELEMETRY stream.
    packed_ = publish == Publish::packed && has_values
                  ? &retention_.stream(keys_.packed_stream(own.target_name, own.name))
                  : nullptr;
    has_raw_ = publish != Publish::latest && packed_ == nullptr;
    has_decoded_ = publish == Publish::all && has_values;
    ++layout_;
}

std::vector<std::string> EntryEncoder::encode(const Record& record, Buffers& buffers, Transaction& transaction) {
    if (!has_decoded_ && packed_ == nullptr) {
        buffers.bytes.assign(record.bytes);
        for (const targets::LimitsChange& change : decoder_.check_limits(record, buffers.bytes)) {
            add_event(change, decoder_.packet_time(record, buffers.bytes), transaction);
        }
        if (has_raw_) {
            add_entries(record, decoder_.packet_time(record, buffers.bytes), "", buffers, transaction);
        }
        return {};
    }
    targets::PacketDecoder& values = decoder_.decode(record, buffers.bytes);
    for (const targets::LimitsChange& change : values.limits_changes()) {
        add_event(change, values.packet_time(), transaction);
    }
    std::vector<std::string> left_out = left_out_of(values);
    const accessors::Time time = values.packet_time();
    buffers.bytes.reset();
    if (packed_ != nullptr) {
        pack(record, &values, buffers, transaction);
        return left_out;
    }
    buffers.json.clear();
    values.append_json(buffers.json);
    if (is_large(record)) {
        decoder_.release_values();
    }
    add_entries(record, time, buffers.json.view(), buffers, transaction);
    buffers.json.reset();
    return left_out;
}

void EntryEncoder::encode_raw(const Record& record, Buffers& buffers, Transaction& transaction) {
    if (packed_ != nullptr) {
        // It has no columns, so it shares its entry with no other.
        ++layout_;
        pack(record, nullptr, buffers, transaction);
        ++layout_;
    } else if (has_raw_) {
        add_entries(record, record.received_time(), "", buffers, transaction);
    }
}

void EntryEncoder::pack(const Record& record, targets::PacketDecoder* values, Buffers& buffers,
                        Transaction& transaction) {
    std::vector<PackedEntry>& entries = transaction.packed;
    std::size_t size_before = 0;
    if (packed_place_ < entries.size() && entries[packed_place_].takes(*packed_, record, layout_)) {
        size_before = entries[packed_place_].size();
    } else {
        packed_place_ = entries.size();
        entries.emplace_back();
        if (!buffers.spare_entries.empty()) {
            buffers.spare_bytes -= buffers.spare_entries.back().capacity();
            entries.back() = std::move(buffers.spare_entries.back());
            buffers.spare_entries.pop_back();
        }
        entries.back().open(*packed_, names_, record, values, layout_);
    }
    entries[packed_place_].add(record, values);
    transaction.packed_bytes += entries[packed_place_].size() - size_before;
    if (values != nullptr && is_large(record)) {
        decoder_.release_values();
    }
}

void EntryEncoder::add_entries(const Record& record, accessors::Time time, std::string_view json, Buffers& buffers,
                               Transaction& transaction) {
    // With the memory at hand, no entry can be left half written.
    constexpr std::size_t most_other_bytes = 1024;
    transaction.entries.reserve(record.bytes.size() + json.size() +
                                2 * (record.extra.size() + 2 * names_.size() + most_other_bytes));
    // All the packets of one read share their time of receipt.
    if (const accessors::Time received = record.received_time();
        buffers.received_word.view().empty() || received.nanoseconds != buffers.received.nanoseconds) {
        buffers.received_word.clear();
        append_word(buffers.received_word, received.nanoseconds);
        buffers.received = received;
    }
    const std::string_view received_word = buffers.received_word.view();
    accessors::TextBuffer& fields = buffers.fields;
    fields.clear();
    fields += time_name;
    if (is_command_ || time.nanoseconds == buffers.received.nanoseconds) {
        fields += received_word;
    } else {
        append_word(fields, time.nanoseconds);
    }
    (fields += received_time_name) += received_word;
    if (is_command_) {
        add_command_entries(record, json, fields, transaction);
        return;
    }
    append_word(((fields += record.stored ? stored_words : live_words) += names_) += count_name,
                static_cast<std::int64_t>(record.count));
    raw_.add(transaction, fields.view(), record.bytes, record.extra);
    if (!json.empty()) {
        decoded_.add(transaction, fields.view(), json, record.extra);
    }
}

/// COSMOS has these fields in another order than telemetry's, and in two different orders for the two streams.
void EntryEncoder::add_command_entries(const Record& record, std::string_view json, accessors::TextBuffer& fields,
                                       Transaction& transaction) {
    const auto count = static_cast<std::int64_t>(record.count);
    const std::size_t common_size = (fields += names_).view().size();
    if (!json.empty()) {
        append_word((fields += live_words) += count_name, count);
        decoded_.add(transaction, fields.view(), json, record.extra);
        fields.truncate(common_size);
    }
    append_word(fields += count_name, count);
    raw_.add(transaction, (fields += live_words).view(), record.bytes, record.extra);
}

void EntryEncoder::add_event(const targets::LimitsChange& change, accessors::Time time, Transaction& transaction) {
    const accessors::Value event = accessors::Object{{"type", "LIMITS_CHANGE"},
                                                     {"target_name", packet().target_name},
                                                     {"packet_name", packet().name},
                                                     {"item_name", change.item->name},
                                                     {"old_limits_state", name_of(change.before)},
                                                     {"new_limits_state", name_of(change.after)},
                                                     {"time_nsec", time.nanoseconds},
                                                     {"message", packet().full_name() + " " + change.message()}};
    transaction.events += request({"XADD", events_key_, "*", "event", to_json(event)});
    ++transaction.event_count;
}

}  // namespace groundgate::gateway
