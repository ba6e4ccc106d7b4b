#include "gateway/service/gateway.hpp"

#include <utility>

#include "gateway/settings/descriptions.hpp"

namespace groundgate::gateway {

Gateway::Gateway(EventLoop& loop, Log& log, const DataDirectory& directory, Setup setup, const GatewayOptions& options)
    : journal_(loop, log, disk_, DataDirectory::journal_in(directory.path()), options.journal, setup.draft.definitions),
      settings_(journal_, log),
      decode_worker_(loop, log, journal_.decode_watch()),
      current_values_(log),
      recorder_(journal_, settings_.get(), current_values_, log),
      injector_(definitions_, current_values_, recorder_),
      history_(journal_, recorder_, log),
      operations_timer_(loop, [this] { operations_.advance(Now::read()); }),
      dispatcher_(definitions_, settings_, history_, latest_values_, verifier_, options.policy),
      operations_({definitions_, journal_, recorder_, history_, verifier_, dispatcher_, log, operations_timer_.waker(),
                   Now::read}),
      plugin_code_({loop, log, definitions_, journal_, current_values_, recorder_, latest_values_, verifier_,
                    dispatcher_, operations_, [this] { interfaces_.resume_reading(); }},
                   options.scope),
      interfaces_(
          {loop, log, client_budget_, directory, definitions_, recorder_, decode_worker_, dispatcher_, journal_,
           operations_.alarms, plugin_code_.context(),
           [this](const Interface& interface) { interface_status_.update(interface); }},
          settings_,
          [this](const Interface& interface, bool is_removed) { interface_status_.remove(interface, is_removed); }),
      redis_(loop, log, journal_, settings_, current_values_, decode_worker_,
             {options.redis, options.streams_redis, options.scope, directory.gateway_id(), options.retention,
              options.publish},
             {.on_fault = [this](const RedisFault& fault) { lifecycle_.on_redis_fault(fault); },
              .on_cosmos = [this] { lifecycle_.on_cosmos(); },
              .on_installed = [this] { lifecycle_.on_installed(); },
              .on_room = [this] { interfaces_.resume_reading(); }}),
      claims_(redis_.keys, redis_.streams_server, Duties(*setup.plugin), [this] { lifecycle_.on_claims(); }),
      log_stream_(log, redis_.keys, redis_.outbox, redis_.retention),
      stage_stream_(history_, redis_.keys, redis_.outbox, redis_.retention),
      interface_status_(loop, redis_.keys, redis_.tables, [this] { redis_.publisher.wake(); }),
      directives_(interfaces_, injector_, settings_, dispatcher_, history_),
      requests_({log, redis_.keys, redis_.streams_server, journal_, redis_.outbox, redis_.retention,
                 redis_.installer.settings_mirror(), claims_, dispatcher_, history_, directives_},
                [this] { lifecycle_.on_listening(); }),
      control_channel_(redis_.keys, redis_.streams_server, redis_.outbox,
                       std::bind_front(&ToolRequests::answer, &tool_requests_), [this] { lifecycle_.on_listening(); }),
      compactor_(loop, log, disk_, journal_, definitions_),
      authority_({log, plugin_, redis_.cosmos, claims_, dispatcher_, requests_}, options.publish),
      reloader_({loop, log, claims_, authority_, requests_, DataDirectory::journal_in(directory.path()),
                 options.load_plugin, std::bind_front(&Gateway::use, this),
                 [this] { return list_settings(settings_.get(), *plugin_); }}),
      lifecycle_({loop, log, plugin_, journal_, operations_, interfaces_, redis_, claims_, requests_, control_channel_,
                  authority_, reloader_, http_, options.on_ready, options.on_stopped}),
      status_({plugin_,
               journal_,
               settings_.get(),
               history_,
               dispatcher_,
               interfaces_,
               redis_.streams_server,
               redis_.retention,
               redis_.memory,
               [this] { return redis_.memory_warnings(); },
               redis_.publisher,
               recorder_,
               decode_worker_,
               log_stream_,
               stage_stream_,
               operations_requests_,
               claims_,
               requests_,
               authority_,
               lifecycle_,
               compactor_,
               influx_,
               plugin_code_.context(),
               http_},
              options.scope, options.publish),
      ingest_requests_({log, definitions_, journal_, recorder_, redis_.publisher, plugin_code_.conversions(),
                        options.plugin_source}),
      tool_requests_({directory, definitions_, settings_, current_values_, history_, interfaces_, qualities_,
                      operations_requests_, ingest_requests_, reloader_, lifecycle_, status_, http_}),
      control_socket_(loop, directory.path(), std::bind_front(&ToolRequests::answer, &tool_requests_)) {
    operations_.interlocks.set_on_fired([this] { redis_.publisher.give_way(); });
    settings_.complete(*setup.plugin, directory.read_inhibits(), wall_time());
    use(std::move(setup));
    current_values_.restore(journal_, *definitions_);
    plugin_code_.conversions().recover();
    if (options.influx) {
        influx_ = std::make_unique<InfluxSink>(
            InfluxSink::Parts{loop, log, journal_, recorder_, definitions_, directory.path() / "influx-cursor"},
            *options.influx);
    }
    if (options.http) {
        serve_http(loop, log, *options.http);
    }
}

Interfaces::Changes Gateway::use(Setup setup) {
    plugin_ = std::move(setup.plugin);
    definitions_ = setup.draft.definitions;
    journal_.keep(std::move(setup.draft));
    redis_.use(plugin_, definitions_);
    plugin_code_.use(*plugin_);
    operations_.use(plugin_, Now::read());
    return interfaces_.apply(setup.links);
}

void Gateway::serve_http(EventLoop& loop, Log& log, const api::ServiceOptions& options) {
    const api::Parts parts{.loop = loop,
                           .log = log,
                           .client_budget = client_budget_,
                           .definitions = definitions_,
                           .journal = journal_,
                           .settings = settings_,
                           .current_values = current_values_,
                           .recorder = recorder_,
                           .injector = injector_,
                           .history = history_,
                           .dispatcher = dispatcher_,
                           .operations = operations_,
                           .operations_requests = operations_requests_,
                           .interfaces = interfaces_,
                           .qualities = qualities_,
                           .keys = redis_.keys,
                           .cosmos = redis_.cosmos,
                           .settings_mirror = redis_.installer.settings_mirror(),
                           .outbox = redis_.outbox,
                           .publisher = redis_.publisher,
                           .status = [this] { return status_.everything(); },
                           .refuses_hazardous_rpc = options.refuses_hazardous_rpc};
    try {
        http_ = std::make_unique<api::Service>(parts, options);
    } catch (const std::runtime_error& error) {
        if (!options.is_optional) {
            throw;
        }
        log.warn("there is no console or HTTP API: {}; give --http another port, or off", error.what());
        return;
    }
    log.info("serving {}", http_->url());
    if (!is_loopback(options.server.local.host) && options.server.certificate_file.empty()) {
        log.warn("passwords cross the network as plain text; --http-cert and --http-key turn on TLS");
    }
}

}  // namespace groundgate::gateway
