#include "gateway/telemetry/packet_recorder.hpp"

#include "accessors/json_writer.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

void PacketRecorder::add(const SharedDefinitions& definitions, Record record, targets::PacketBytes& bytes,
                         const Reception& reception) {
    const targets::Packet& packet = definitions->packet(record);
    const bool is_new = record.count == 0;
    if (packet.needs_host && is_new && record.annex.empty() && converter_.add) {
        converter_.add(definitions, record, reception);
        return;
    }
    journal_.number_packet(*definitions, record);
    CurrentValues::Judgement judgement;
    note_failure(packet, failure_from([&] { judgement = judge(definitions, record, is_new, bytes, reception); }),
                 "it has no current values, and its limits are not checked");
    journal_.append_packet(*definitions, record);
    if (monitor_ && packet.kind == targets::PacketKind::telemetry) {
        const ReceivedPacket received{*definitions, packet, record, reception, bytes, judgement.checker};
        note_failure(packet, failure_from([&] { monitor_(received); }), "alarms and verifiers may have missed it");
    }
    note_failure(packet, failure_from([&] { tell_listeners(packet, record, judgement); }),
                 "routers and live clients may lack it");
}

void PacketRecorder::note_failure(const targets::Packet& packet, const std::string& failure,
                                  std::string_view consequence) {
    if (!failure.empty()) {
        ++failures_;
        log_.warn(messages_, "{}: {}, so {}", packet.full_name(), failure, consequence);
    }
}

CurrentValues::Judgement PacketRecorder::judge(const SharedDefinitions& definitions, Record& record, bool is_new,
                                               targets::PacketBytes& bytes, const Reception& reception) {
    const targets::Packet& packet = definitions->packet(record);
    if (is_new && !packet.processors.empty() && !packet.needs_host) {
        record.annex = processors_.update(*definitions, record, bytes);
    }

    CurrentValues::Judgement judgement = current_values_.observe(definitions, record, settings_, bytes, reception);
    if (!record.is_judged && !judgement.held_states.empty()) {
        accessors::Value annex = RecordReceipt(record).annex();
        annex.member(held_states_key) = std::move(judgement.held_states);
        record.annex = annex_ = accessors::to_json(annex);
    }
    record.is_judged = packet.kind == targets::PacketKind::telemetry;
    return judgement;
}

void PacketRecorder::tell_listeners(const targets::Packet& packet, const Record& record,
                                    const CurrentValues::Judgement& judgement) {
    for (const auto& [owner, listener] : listeners_) {
        for (const targets::LimitsChange& change : judgement.live_changes) {
            if (listener.on_limits) {
                listener.on_limits(*judgement.packet, change, record);
            }
        }
        if (listener.on_packet && packet.kind == targets::PacketKind::telemetry) {
            listener.on_packet(packet, record);
        }
    }
}

}  // namespace groundgate::gateway
