#pragma once

#include "gateway/telemetry/quality.hpp"
#include "gateway/telemetry/type_decoder.hpp"
#include "targets/operations/condition.hpp"

namespace groundgate::gateway {

/// Telemetry that has just been journaled, for those who act on it. It is valid for the one call.
struct ReceivedPacket {
    const Definitions& definitions;
    const targets::Packet& packet;
    const Record& record;
    const Reception& reception;
    targets::PacketBytes& bytes;
    const targets::PacketDecoder* limits;  ///< What has checked it. Null if it has none.

    Now now() const { return {reception.time, record.time}; }
    /// It tells how the instrument is now: it is not stored, made up, corrupt, or passed on late by another station.
    bool is_live() const {
        return !record.stored && reception.origin == Origin::link && !reception.has_bad_crc &&
               record.received_time().nanoseconds >= record.time.nanoseconds - Cadence::usual_patience.count();
    }
    targets::ItemLimits limits_of(std::string_view item) const {
        return limits != nullptr ? limits->limits_of(item) : targets::ItemLimits();
    }
    targets::Reading read(std::string_view item, bool is_raw = false) const {
        const RecordReceipt receipt(record);
        return targets::read_item(packet, targets::PacketReader(packet, bytes, &receipt.get()), item, is_raw);
    }
};

/// What is kept for the type of this packet. It starts empty.
template <typename T>
T& entry_for(ByPacketType<T>& entries, const ReceivedPacket& received) {
    return entries.get(received.definitions, received.record.packet_index, [](const targets::Packet&) { return T(); });
}

}  // namespace groundgate::gateway
