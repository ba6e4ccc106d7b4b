#pragma once

#include <memory>

#include "gateway/api/control_socket.hpp"
#include "gateway/cosmos/interface_status.hpp"
#include "gateway/cosmos/stage_stream.hpp"
#include "gateway/service/plugin_code_runner.hpp"
#include "gateway/service/tool_requests.hpp"

namespace groundgate::gateway {

/// Makes the parts of a gateway, and hands each what it uses. They are declared floor by floor.
class Gateway {
public:
    /// Throws std::runtime_error.
    Gateway(EventLoop& loop, Log& log, const DataDirectory& directory, Setup setup, const GatewayOptions& options);

    void reload(const Answer& answer) { reloader_.reload(answer); }
    void stop() { lifecycle_.stop(); }

private:
    Interfaces::Changes use(Setup setup);
    void serve_http(EventLoop& loop, Log& log, const api::ServiceOptions& options);

    std::shared_ptr<const targets::Plugin> plugin_;
    SharedDefinitions definitions_;

    ClientBudget client_budget_;
    Disk disk_;
    Journal journal_;
    CurrentSettings settings_;
    DecodeWorker decode_worker_;
    CurrentValues current_values_;
    PacketRecorder recorder_;
    Injector injector_;
    CommandHistory history_;
    LatestValues latest_values_{definitions_, settings_.get(), current_values_,
                                [this](const targets::Packet& packet, Now now) { return qualities_.of(packet, now); }};
    EarliestTimer operations_timer_;
    Verifier verifier_{journal_, history_, latest_values_, operations_timer_.waker()};
    Dispatcher dispatcher_;
    Operations operations_;
    PluginCodeRunner plugin_code_;
    Interfaces interfaces_;
    Qualities qualities_{definitions_, settings_.get(), current_values_, interfaces_};
    OperationsRequests operations_requests_{definitions_, journal_, operations_, qualities_};

    RedisView redis_;
    Claims claims_;
    LogStream log_stream_;
    StageStream stage_stream_;
    InterfaceStatus interface_status_;
    Directives directives_;
    RequestReader requests_;
    ControlChannel control_channel_;
    Compactor compactor_;
    std::unique_ptr<InfluxSink> influx_;

    CommandAuthority authority_;
    Reloader reloader_;
    Lifecycle lifecycle_;
    StatusReport status_;
    IngestRequests ingest_requests_;
    ToolRequests tool_requests_;
    ControlSocket control_socket_;
    std::unique_ptr<api::Service> http_;
};

}  // namespace groundgate::gateway
