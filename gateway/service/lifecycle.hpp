#pragma once

#include <memory>
#include <string>

#include "gateway/cosmos/control_channel.hpp"
#include "gateway/service/redis_view.hpp"
#include "gateway/service/reloader.hpp"

namespace groundgate::gateway {

/// Starts the gateway's parts in order as Redis becomes ready, follows its faults, and stops them in order.
class Lifecycle {
public:
    struct Parts {
        EventLoop& loop;
        Log& log;
        const std::shared_ptr<const targets::Plugin>& plugin;  ///< The one in use.
        Journal& journal;
        Operations& operations;
        Interfaces& interfaces;
        RedisView& redis;
        Claims& claims;
        RequestReader& requests;
        ControlChannel& control_channel;
        CommandAuthority& authority;
        Reloader& reloader;
        const std::unique_ptr<api::Service>& http;  ///< Null if there is none.
        Callback on_ready;
        std::function<void(bool clean)> on_stopped;
    };

    explicit Lifecycle(Parts parts);

    // What the parts report.
    void on_claims();
    void on_cosmos();
    void on_installed();
    void on_listening();
    void on_redis_fault(const RedisFault& fault);

    /// Stops taking packets and requests, and gives Redis a few seconds to take what is waiting.
    void stop();

    bool is_stopping() const { return phase_ >= Phase::stopping; }
    Duration uptime() const { return Clock::now() - started_at_; }
    std::uint64_t redis_faults() const { return redis_faults_; }
    const std::string& last_redis_fault() const { return last_redis_fault_; }

private:
    enum class Phase { starting, running, stopping, stopped };

    void start_links();
    void refuse_to_start(const std::string& reason);
    void continue_stopping();

    Parts parts_;
    Timer start_timer_;
    Timer stop_timer_;
    Phase phase_ = Phase::starting;
    bool has_been_installed_ = false;
    bool has_been_ready_ = false;
    bool is_refused_ = false;
    Instant started_at_ = Clock::now();
    Instant stop_deadline_;
    std::uint64_t redis_faults_ = 0;
    std::string last_redis_fault_;
    Throttle redis_messages_{1};
};

}  // namespace groundgate::gateway
