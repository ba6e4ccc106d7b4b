#pragma once

#include "gateway/archive/compactor.hpp"
#include "gateway/cosmos/log_stream.hpp"
#include "gateway/cosmos/memory_watch.hpp"
#include "gateway/cosmos/stage_stream.hpp"
#include "gateway/service/lifecycle.hpp"
#include "gateway/sinks/influx_sink.hpp"

namespace groundgate::gateway {

/// What the gateway says of itself, to `groundgate status`, the console and the metrics.
class StatusReport {
public:
    struct Parts {
        const std::shared_ptr<const targets::Plugin>& plugin;  ///< The one in use.
        const Journal& journal;
        const Settings& settings;
        const CommandHistory& history;
        const Dispatcher& dispatcher;
        const Interfaces& interfaces;
        const RedisServer& server;  ///< Of the streams.
        const Retention& retention;
        const MemoryWatch& memory;
        std::function<std::vector<std::string>()> memory_warnings;
        Publisher& publisher;
        const PacketRecorder& recorder;
        const DecodeWorker& decode_worker;
        const LogStream& log_stream;
        const StageStream& stage_stream;
        const OperationsRequests& operations;
        const Claims& claims;
        const RequestReader& requests;
        const CommandAuthority& authority;
        const Lifecycle& lifecycle;
        const Compactor& compactor;
        const std::unique_ptr<InfluxSink>& influx;
        HostContext& hosts;
        const std::unique_ptr<api::Service>& http;  ///< Null if there is none.
    };

    StatusReport(Parts parts, std::string scope, targets::Publish publish)
        : parts_(std::move(parts)), scope_(std::move(scope)), publish_(publish) {}

    /// What a sender needs to know.
    accessors::Value targets() const;
    /// That, and all the rest.
    accessors::Value everything() const;

private:
    accessors::Value describe_redis() const;
    accessors::Value describe_journal() const;
    accessors::Value describe_archive() const;

    Parts parts_;
    std::string scope_;
    targets::Publish publish_;
};

}  // namespace groundgate::gateway
