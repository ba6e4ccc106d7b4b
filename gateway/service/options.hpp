#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/api/service.hpp"
#include "gateway/cosmos/retention.hpp"
#include "gateway/sinks/influx_follower.hpp"

namespace groundgate::gateway {

/// A plugin, loaded and checked.
struct Setup {
    explicit Setup(targets::Plugin loaded)
        : links(read_link_configs(loaded)),
          plugin(std::make_shared<const targets::Plugin>(std::move(loaded))),
          draft(*plugin) {}

    std::vector<LinkConfig> links;
    std::shared_ptr<const targets::Plugin> plugin;
    DefinitionsDraft draft;
};

struct GatewayOptions {
    RedisUrl redis;
    std::optional<RedisUrl> streams_redis;
    std::string scope;
    RetentionLimits retention;
    JournalLimits journal;
    CommandPolicy policy;
    targets::Publish publish = targets::Publish::all;
    std::optional<api::ServiceOptions> http;
    std::optional<InfluxOptions> influx;

    /// Its `folder`, `variables` and `interfaces`, by which `groundgate ingest` loads the same plugin.
    accessors::Value plugin_source;
    std::function<targets::Plugin()> load_plugin;  ///< For a reload, on another thread. Throws std::runtime_error.
    Callback on_ready;                             ///< Redis is there, and requests are being read.
    std::function<void(bool clean)> on_stopped;    ///< Not clean if it could not start, or has lost something.
};

}  // namespace groundgate::gateway
