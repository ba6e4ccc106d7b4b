#include "gateway/gateway.hpp"

#include <unistd.h>

#include <utility>

#include "gateway/io/random_token.hpp"

namespace groundgate::gateway {

using accessors::Array;
using accessors::Object;
using accessors::Value;
using namespace std::chrono_literals;

Gateway::Station::Station(Gateway& gateway, const LinkConfig& config)
    : intake(*config.interface, gateway.recognition_, gateway.journal_, gateway.store_.log),
      link(gateway.store_.loop, gateway.store_.log, config, intake,
           [this, &gateway] {
               status.update();
               gateway.publisher_.wake();
           }),
      status(gateway.store_, gateway.tables_, link, [&gateway] { gateway.publisher_.wake(); }) {}

Gateway::Gateway(EventLoop& loop, Log& log, const targets::Plugin& plugin, const std::vector<LinkConfig>& links,
                 GatewayOptions options)
    : plugin_(plugin),
      options_(std::move(options)),
      store_{.loop = loop,
             .log = log,
             .keys = Keys(options_.scope),
             .tables = options_.redis,
             .streams = options_.streams_redis.value_or(options_.redis),
             .has_two_servers = options_.streams_redis.has_value(),
             .gateway_id = options_.gateway_id,
             .on_fault = [this](const RedisFault& fault) { on_redis_fault(fault); },
             .warnings = Throttle(1)},
      outbox_(store_),
      retention_(loop, outbox_, options_.retention),
      log_stream_(store_, outbox_, retention_),
      tables_(log),
      journal_(random_token(), plugin.catalog->packets().size()),
      installer_(store_, plugin, journal_.id(),
                 {.on_count = [this](const targets::Packet& packet,
                                     std::uint64_t count) { journal_.resume_count(packet.index, count); },
                  .on_installed = [this] { on_installed(); }}),
      publisher_({store_, *plugin.catalog, journal_, retention_, tables_, installer_.connection()},
                 [this] {
                     for (Station& station : stations_) {
                         station.link.resume_reading();
                     }
                 }),
      recognition_(*plugin.catalog),
      commands_(*plugin.catalog, journal_, log, [this] { publisher_.wake(); }),
      requests_({store_, *plugin.catalog, commands_, outbox_, retention_}, [this] { start_links_when_ready(); }),
      control_(
          store_, outbox_, [this](std::string_view question) { return answer(question); },
          [this] { start_links_when_ready(); }),
      stop_timer_(loop, [this] { continue_stopping(); }) {
    for (const LinkConfig& config : links) {
        commands_.add_link(stations_.emplace_back(*this, config).link);
    }
    installer_.connection().open();
}

void Gateway::on_installed() {
    if (store_.has_two_servers) {
        tables_.rewrite_all();
        publisher_.wake();
    }
    if (!std::exchange(installed_, true) && phase_ == Phase::starting) {
        outbox_.open();
        publisher_.open();
        requests_.open();
        control_.open();
        survey_streams();
    }
}

void Gateway::survey_streams() {
    const Keys& keys = store_.keys;
    for (const targets::Packet* packet : plugin_.catalog->packets()) {
        retention_.survey(keys.raw_stream(packet->kind, packet->target_name, packet->name));
        retention_.survey(keys.decoded_stream(packet->kind, packet->target_name, packet->name));
    }
    for (const std::string& target : requests_.target_names()) {
        retention_.survey(keys.acks(target));
    }
    retention_.survey(keys.limits_events());
    retention_.survey(keys.log_messages());
}

/// Links come last, so that whoever sees one connected can send it a command.
void Gateway::start_links_when_ready() {
    if (!requests_.is_reading() || !control_.is_listening()) {
        return;
    }
    if (phase_ == Phase::running) {
        store_.log.info("connected to Redis again");
    }
    if (phase_ != Phase::starting) {
        return;
    }
    phase_ = Phase::running;
    store_.log.info("ready: publishing to {}, scope {}", store_.streams.shown(), options_.scope);
    for (Station& station : stations_) {
        if (station.link.config().interface->connect_on_startup) {
            station.link.connect();
        }
        station.status.update();
    }
    options_.on_ready();
}

void Gateway::on_redis_fault(const RedisFault& fault) {
    ++redis_faults_;
    last_redis_fault_ = fault.reason;
    if (phase_ == Phase::starting && fault.is_refusal) {
        phase_ = Phase::stopped;
        store_.log.error("cannot use {}", fault.reason);
        options_.on_stopped(false);
    } else if (redis_messages_.admit()) {
        store_.log.warn("{}; trying again", fault.reason);
    }
}

void Gateway::stop() {
    if (phase_ != Phase::starting && phase_ != Phase::running) {
        return;
    }
    phase_ = Phase::draining;
    store_.log.info("stopping");
    requests_.close();
    control_.close();
    for (Station& station : stations_) {
        station.link.disconnect("the gateway is stopping");
        station.status.remove();
    }
    tables_.rewrite(tables_.cell(store_.keys.installed(), store_.gateway_id));
    progress_at_ = Clock::now();
    continue_stopping();
}

void Gateway::continue_stopping() {
    const std::uint64_t waiting = publisher_.records_waiting();
    if (std::exchange(progress_, waiting) != waiting) {
        progress_at_ = Clock::now();
    }
    if (waiting == 0 && phase_ == Phase::draining) {
        phase_ = Phase::tidying;
        publisher_.forget_positions(outbox_);
    }
    // What is left besides packets is not worth waiting for a Redis that is away.
    const bool is_tidy =
        (outbox_.is_empty() || !outbox_.is_connected()) && (tables_.is_idle() || !publisher_.is_connected());
    if ((waiting > 0 || !is_tidy) && Clock::now() - progress_at_ < 3s) {
        stop_timer_.start(1ms);
        return;
    }
    if (waiting > 0) {
        store_.log.error("{} packets and command records were not written to Redis", waiting);
    }
    phase_ = Phase::stopped;
    options_.on_stopped(waiting == 0);
}

Value Gateway::answer(std::string_view question) const {
    Object commanded;
    for (const std::string& target : requests_.target_names()) {
        commanded.push_back(
            {target, Object{{"reading", requests_.is_reading()}, {"obstacle", commands_.obstacle_to(target)}}});
    }
    Value result = Object{{"id", store_.gateway_id}, {"targets", std::move(commanded)}};
    if (question != "status") {
        return result;
    }
    const auto oldest = publisher_.oldest_waiting();
    const double lag = oldest ? static_cast<double>(wall_time().nanoseconds - oldest->nanoseconds) / 1e9 : 0;
    result.member("pid") = ::getpid();
    result.member("uptime_s") = to_seconds(Clock::now() - started_at_);
    result.member("redis") = Object{{"url", store_.streams.shown()},
                                    {"connected", publisher_.is_connected()},
                                    {"faults", redis_faults_},
                                    {"last_fault", last_redis_fault_},
                                    {"published", publisher_.records_confirmed()},
                                    {"waiting", publisher_.records_waiting()},
                                    {"waiting_bytes", journal_.bytes_held()},
                                    {"lag_s", std::max(lag, 0.0)},
                                    {"entries_refused", publisher_.entries_refused()},
                                    {"log_lines_dropped", log_stream_.dropped()},
                                    {"retained_bytes", retention_.bytes()},
                                    {"retention_bytes", retention_.limits().bytes}};
    const RequestReader::Counters& outcomes = requests_.counters();
    result.member("commands") =
        Object{{"written", outcomes.written}, {"refused", outcomes.refused}, {"uncertain", outcomes.uncertain}};
    auto& links = result.member("links").become<Array>();
    for (const Station& station : stations_) {
        links.push_back(describe_link(station.link, station.intake));
    }
    return result;
}

}  // namespace groundgate::gateway
