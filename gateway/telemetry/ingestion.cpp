#include "gateway/telemetry/ingestion.hpp"

#include "accessors/json_document.hpp"

namespace groundgate::gateway {

void Ingestion::take(std::uint64_t offset, std::string_view piece, accessors::Time now) {
    if (offset != 0 && offset != next_offset_) {
        throw std::runtime_error("a part of the file is missing, as when the gateway has restarted");
    }
    // If this throws, no later piece follows on.
    next_offset_ = 0;
    std::string bytes = offset == 0 ? std::string() : std::move(pending_);
    pending_ = {};
    std::string_view rest = bytes.append(piece);
    while (rest.size() >= record_header_bytes && claimed_size(rest) <= rest.size()) {
        const std::optional<Record> record = parse_record(rest, record_position);
        if (!record) {
            throw std::runtime_error("what was sent is no record");
        }
        add(*record, now);
        rest.remove_prefix(record->size());
    }
    pending_ = rest.size() == bytes.size() ? std::move(bytes) : std::string(rest);
    next_offset_ = offset + piece.size();
}

void Ingestion::add(const Record& sent, accessors::Time now) {
    if (sent.definitions != definitions_->id) {
        throw std::runtime_error("the gateway's definitions have been reloaded meanwhile");
    }
    if (sent.packet_index >= definitions_->catalog->packets().size() ||
        definitions_->packet(sent).kind != targets::PacketKind::telemetry ||
        sent.bytes.size() > accessors::max_packet_bytes ||
        (!sent.extra.empty() && !accessors::parse_json(sent.extra))) {
        throw std::runtime_error("what was sent is no telemetry");
    }
    targets::PacketBytes content;
    content.assign(sent.bytes);
    recorder_.add(definitions_,
                  {.stored = true,
                   .link = no_link,
                   .packet_index = sent.packet_index,
                   .time = now,
                   .sender_time = sent.sender_time,
                   .bytes = sent.bytes,
                   .extra = sent.extra},
                  content);
}

}  // namespace groundgate::gateway
