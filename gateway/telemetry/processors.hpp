#pragma once

#include <array>

#include "accessors/json_writer.hpp"
#include "gateway/journal/definitions.hpp"
#include "targets/packets/processors.hpp"

namespace groundgate::gateway {

/// The watermarks and statistics of every packet type. Stored telemetry has its own, so that a recording never shows in
/// a live value.
class Processors {
public:
    /// `bytes` hold the record's. Gives the results, for its annex. They are valid until the next call.
    std::string_view update(const Definitions& definitions, const Record& record, targets::PacketBytes& bytes) {
        targets::ProcessorMemory& memory = memories_[record.stored ? 1 : 0].get(
            definitions, record.packet_index, [](const targets::Packet&) { return targets::ProcessorMemory(); });
        accessors::append_json(json_ = "", memory.update(definitions.packet(record), bytes,
                                                         {.time = record.received_time(), .count = record.count}));
        return json_;
    }

private:
    std::array<ByPacketType<targets::ProcessorMemory>, 2> memories_;
    std::string json_;
};

}  // namespace groundgate::gateway
