#include "tools/cli/run.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <system_error>

#include "accessors/text_buffer.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/io/random_token.hpp"
#include "gateway/redis/private_server.hpp"
#include "gateway/service/gateway.hpp"
#include "tools/cli/class_trial.hpp"
#include "tools/cli/http_options.hpp"
#include "tools/cli/influx_options.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/readiness.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

/// Each link takes a descriptor or two, and the usual soft limit is 1,024.
void raise_descriptor_limit() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

}  // namespace

int serve(gateway::EventLoop& loop, const gateway::DataDirectory& directory, const RunOptions& options,
          const std::function<void(const gateway::RedisUrl&, const std::string&)>& on_ready) {
    auto http = http_options_of(options, directory.path());
    const auto influx = influx_options_of(options);
    std::string http_url;
    if (http) {
        http->on_listening = [&http_url](const std::string& url) { http_url = url; };
    }
    gateway::Log log(options.log_format == "json" ? gateway::Log::Format::json : gateway::Log::Format::text);
    const auto tell = [&](gateway::Level level, const std::string& message) {
        options.log_format == "json" ? log.write({.level = level, .message = message})
                                     : complain((level == gateway::Level::warn ? "warning: " : "") + message);
    };
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is a full disk, not a reason to die.
    raise_descriptor_limit();
    // From here on, a signal waits for the loop to run.
    gateway::Callback stop;
    gateway::Callback reload;
    loop.on_termination([&stop] { stop(); });
    loop.on_hangup([&reload] { reload(); });

    PluginOptions plugin = options.plugin;
    plugin.variables.push_back("scope=" + parse_scope(options.redis.scope));
    const auto load = [plugin, interfaces = options.interfaces] { return load_plugin(plugin, interfaces); };
    gateway::Setup setup(load());
    for (const std::string& warning : setup.plugin->warnings.messages) {
        tell(gateway::Level::warn, warning);
    }
    if (const std::string_view advice = advice_on_code(*setup.plugin); !advice.empty()) {
        tell(gateway::Level::info, std::string(advice));
    }
    gateway::DataDirectory::Address address{options.redis.url, options.redis.streams_url,
                                            parse_scope(options.redis.scope)};
    std::optional<gateway::PrivateServer> private_redis;
    if (address.redis.empty()) {
        constexpr std::size_t password_bytes = 16;
        address.redis = private_redis.emplace(directory.path(), gateway::random_token(password_bytes)).url();
    }
    const gateway::RedisUrl redis = parse_url(address.redis);
    const auto streams = address.streams_redis.empty() ? std::nullopt : std::optional(parse_url(address.streams_redis));
    // A full disk must not keep telemetry from flowing.
    std::function<std::string()> write_address;
    gateway::Timer address_timer(loop, [&write_address] { write_address(); });
    write_address = [&] {
        std::string failure = gateway::failure_from([&] { directory.write_address(address); });
        if (!failure.empty()) {
            address_timer.start(std::chrono::seconds(1));
        }
        return failure;
    };
    // A password that was entrusted to us is not left on disk.
    if ((private_redis || !redis.has_password()) && (!streams || !streams->has_password())) {
        if (const std::string failure = write_address(); !failure.empty()) {
            tell(gateway::Level::warn, failure + "; until that works, the other subcommands will need --redis");
        }
    }
    if (private_redis) {
        tell(gateway::Level::info,
             fmt::format("A private Redis runs on {0}. Reach it with:  redis-cli -u \"$(head -1 '{1}')\"",
                         redis.endpoint.text(), directory.address_path().string()));
    }

    // Otherwise glibc learns from one large packet to keep its memory for the next.
    ::mallopt(M_MMAP_THRESHOLD, static_cast<int>(accessors::max_idle_buffer_bytes));
    ::mallopt(M_TRIM_THRESHOLD, static_cast<int>(2 * accessors::max_idle_buffer_bytes));

    int exit_status = 0;
    gateway::Gateway service(
        loop, log, directory, std::move(setup),
        gateway::GatewayOptions{
            .redis = redis,
            .streams_redis = streams,
            .scope = address.scope,

            .retention = {.age = gateway::from_seconds(options.retention_seconds),
                          .bytes = options.retention_megabytes * 1'000'000},
            .journal = {.bytes = options.journal_megabytes * 1'000'000,
                        .age = options.journal_seconds > 0
                                   ? std::optional(gateway::from_seconds(options.journal_seconds))
                                   : std::nullopt},
            .policy = {.no_commands = options.no_commands,
                       .allow_raw = options.allow_raw,
                       .allow_restricted = options.allow_restricted,
                       .max_age = gateway::from_seconds(options.max_command_age)},
            .publish = targets::publish_named(options.publish).value_or(targets::Publish::all),
            .http = http,
            .influx = influx,
            .plugin_source =
                accessors::Object{
                    {"folder", std::filesystem::absolute(plugin.folder).string()},
                    {"allows_code", plugin.allows_code},
                    {"variables", accessors::Array(plugin.variables.begin(), plugin.variables.end())},
                    {"interfaces", accessors::Array(options.interfaces.begin(), options.interfaces.end())}},
            .load_plugin =
                [load] {
                    // Whoever reloads should hear at once of a class that would only fail at its next packet.
                    targets::Plugin loaded = load();
                    try_classes(loaded);
                    return loaded;
                },
            .on_ready = [&] { on_ready(redis, http_url); },
            .on_stopped =
                [&](bool clean) {
                    exit_status = clean ? 0 : 1;
                    loop.stop();
                }});
    stop = [&service] { service.stop(); };
    reload = [&service] { service.reload([](const accessors::Value&) {}); };
    loop.run();
    return exit_status;
}

int run(const RunOptions& options) {
    gateway::EventLoop loop;
    const gateway::DataDirectory directory(data_directory_of(options.redis));
    Readiness readiness(loop);
    return serve(loop, directory, options, [&](const gateway::RedisUrl&, const std::string&) { readiness.announce(); });
}

}  // namespace groundgate::tools
