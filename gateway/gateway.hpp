#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "gateway/commands/command_service.hpp"
#include "gateway/commands/request_reader.hpp"
#include "gateway/control_channel.hpp"
#include "gateway/status.hpp"
#include "gateway/store/installer.hpp"
#include "gateway/store/log_stream.hpp"
#include "gateway/telemetry/intake.hpp"
#include "gateway/telemetry/publisher.hpp"

namespace groundgate::gateway {

struct GatewayOptions {
    RedisUrl redis;
    std::optional<RedisUrl> streams_redis;
    std::string scope;
    std::string gateway_id;
    RetentionLimits retention;
    Callback on_ready;  ///< Requests are being read, and the links have started.
    std::function<void(bool clean)>
        on_stopped;  ///< Not clean if it could not start, or had to leave something unwritten.
};

/// Joins the parts, and starts and stops them in order.
class Gateway {
public:
    /// `plugin` and `links` must outlive it.
    Gateway(EventLoop& loop, Log& log, const targets::Plugin& plugin, const std::vector<LinkConfig>& links,
            GatewayOptions options);

    /// Stops taking packets and requests, and writes what is waiting. It gives up if Redis takes nothing for 3 s.
    void stop();

private:
    /// A link, with what belongs to it alone.
    struct Station {
        Station(Gateway& gateway, const LinkConfig& config);

        Intake intake;
        Link link;
        InterfaceStatus status;
    };

    void on_installed();
    void survey_streams();
    void start_links_when_ready();
    void on_redis_fault(const RedisFault& fault);
    void continue_stopping();
    accessors::Value answer(std::string_view question) const;

    const targets::Plugin& plugin_;
    GatewayOptions options_;
    Store store_;
    Outbox outbox_;
    Retention retention_;
    LogStream log_stream_;
    TableWriter tables_;
    Journal journal_;
    Installer installer_;
    Publisher publisher_;
    Recognition recognition_;
    CommandService commands_;
    RequestReader requests_;
    ControlChannel control_;
    std::deque<Station> stations_;
    Timer stop_timer_;

    enum class Phase { starting, running, draining, tidying, stopped };
    Phase phase_ = Phase::starting;
    bool installed_ = false;
    Instant started_at_ = Clock::now();
    Instant progress_at_;
    std::uint64_t progress_ = 0;
    std::uint64_t redis_faults_ = 0;
    std::string last_redis_fault_;
    Throttle redis_messages_{1};
};

}  // namespace groundgate::gateway
