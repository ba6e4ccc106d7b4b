#pragma once

#include "gateway/service/ingest_requests.hpp"
#include "gateway/service/status_report.hpp"

namespace groundgate::gateway {

/// Answers the command-line tools, which ask through the control socket or through Redis.
class ToolRequests {
public:
    struct Parts {
        const DataDirectory& directory;
        const SharedDefinitions& definitions;
        CurrentSettings& settings;
        CurrentValues& current_values;
        CommandHistory& history;
        Interfaces& interfaces;
        const Qualities& qualities;
        OperationsRequests& operations;
        IngestRequests& ingest;
        Reloader& reloader;
        const Lifecycle& lifecycle;
        const StatusReport& status;
        const std::unique_ptr<api::Service>& http;  ///< Null if there is none.
    };

    explicit ToolRequests(const Parts& parts) : parts_(parts) {}

    /// As an Answerer.
    void answer(const accessors::Value& question, const Answer& reply);

private:
    // These throw std::runtime_error.
    void require_running() const;
    void control_link(const accessors::Value& question, const Answer& reply);
    Interface& find_link(const std::string& name) const;
    void operate(const accessors::Value& question, const Answer& reply);
    void read_users_again() const;
    void record_refusals(const accessors::Value& question);
    accessors::Value describe_quality(const accessors::Value& question) const;

    Parts parts_;
};

}  // namespace groundgate::gateway
