#pragma once

#include "gateway/cosmos/publisher.hpp"
#include "gateway/cosmos/question.hpp"
#include "gateway/telemetry/conversion_queue.hpp"
#include "gateway/telemetry/ingestion.hpp"

namespace groundgate::gateway {

/// Answers `groundgate ingest`, and has it wait whenever live telemetry would otherwise.
class IngestRequests {
public:
    struct Parts {
        Log& log;
        const SharedDefinitions& definitions;
        Journal& journal;
        PacketRecorder& recorder;
        const Publisher& publisher;
        const ConversionQueues& conversions;
        accessors::Value plugin_source;
    };

    explicit IngestRequests(Parts parts) : parts_(std::move(parts)), ingestion_(parts_.definitions, parts_.recorder) {}

    /// Throws std::runtime_error.
    void answer(const accessors::Value& question, const Answer& reply);

private:
    /// Empty if there is no reason.
    std::string reason_to_wait() const;

    Parts parts_;
    Ingestion ingestion_;
};

}  // namespace groundgate::gateway
