#include "gateway/cosmos/record_encoder.hpp"

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

bool RecordEncoder::prepare(const SharedDefinitions& definitions, const Record& record, const Settings& settings) {
    Type& type = types_.get(*definitions, record.packet_index, [](const targets::Packet&) { return Type(); });
    // The worker can still have it only if its transaction was given up.
    if (!type.encoder || type.is_on_worker) {
        type = {
            std::make_shared<EntryEncoder>(parts_.keys, parts_.retention, parts_.publish, definitions->packet(record))};
    }
    type.encoder->prepare(definitions, record, settings);
    prepared_ = &type;
    return type.encoder->is_large(record) && !parts_.worker.watch().is_set_aside(record);
}

void RecordEncoder::encode(const Record& record, Position position, Transaction& transaction) {
    EntryEncoder& encoder = *prepared_->encoder;
    // Marking every record would slow them all. One that has killed a run is met again as an earlier run's.
    if (position >= run_start_) {
        mark_.clear();
    } else if (parts_.worker.watch().is_set_aside(record)) {
        encode_raw(encoder, record, "", transaction);
        return;
    } else {
        mark_.set(record);
    }
    std::vector<std::string> left_out;
    if (const std::string failure = failure_from([&] { left_out = encoder.encode(record, buffers_, transaction); });
        !failure.empty()) {
        encode_raw(encoder, record, failure, transaction);
    }
    parts_.worker.note_too_large(record, encoder.packet(), left_out);
}

void RecordEncoder::encode_later(const Record& record, Transaction& transaction) {
    const auto own = std::make_shared<const OwnedRecord>(record);
    const auto left_out = std::make_shared<std::vector<std::string>>();
    const auto encoding = std::make_shared<Transaction::Encoding>();
    parts_.worker.run(
        &own->get(),
        [encoder = prepared_->encoder, own, left_out, encoding] {
            EntryEncoder::Buffers buffers;
            *left_out = encoder->encode(own->get(), buffers, encoding->result);
            buffers.seal(encoding->result);
        },
        [this, &type = *prepared_, encoder = prepared_->encoder, own, left_out, encoding](const std::string& failure) {
            if (!failure.empty()) {
                encoding->result.packed.clear();
                encoding->result.packed_bytes = 0;
                encode_raw(*encoder, own->get(), failure, encoding->result);
            }
            parts_.worker.note_too_large(own->get(), encoder->packet(), *left_out);
            type.is_on_worker = type.is_on_worker && type.encoder != encoder;
            encoding->is_done = true;
            parts_.wake();
        });
    transaction.encoding = encoding;
    prepared_->is_on_worker = true;
}

void RecordEncoder::encode_raw(EntryEncoder& encoder, const Record& record, const std::string& failure,
                               Transaction& transaction) {
    buffers_.bytes.reset();
    buffers_.json.reset();
    const std::string worse = failure_from([&] {
        encoder.release_values();
        encoder.encode_raw(record, buffers_, transaction);
    });
    if (!failure.empty() || !worse.empty()) {
        parts_.worker.note_failure(encoder.packet().full_name(), worse.empty() ? failure : worse,
                                   worse.empty() ? "a packet is published raw, with no values"
                                                 : "a packet is in the journal, but is not published");
    }
}

void RecordEncoder::reset(const std::string& target) {
    const std::string prefix = fmt::format("t {} ", target);
    for (auto type = types_.all().lower_bound(prefix); type != types_.all().end() && type->first.starts_with(prefix);
         ++type) {
        type->second = {};
    }
}

}  // namespace groundgate::gateway
