#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "gateway/cosmos/installer.hpp"
#include "gateway/cosmos/memory_watch.hpp"
#include "gateway/cosmos/publisher.hpp"

namespace groundgate::gateway {

/// Wires the parts that show a journal in Redis, and opens them in order: first the definitions and the settings, and
/// then the values and the streams. It is for the wiring of a gateway or a replay, which hands each part only what it
/// uses.
class RedisView {
public:
    struct Options {
        RedisUrl tables;
        std::optional<RedisUrl> streams;  ///< COSMOS's second server.
        std::string scope;
        std::string gateway_id;
        RetentionLimits retention;
        targets::Publish publish = targets::Publish::all;
        bool follows_other_tools = true;
    };

    struct Events {
        FaultHandler on_fault;
        Callback on_cosmos;     ///< What COSMOS runs has been read: before anything is written, and when it changes.
        Callback on_installed;  ///< Redis has the definitions, and we have the settings and counts that it holds.
        Callback on_room;       ///< The journal is no longer full.
    };

    RedisView(EventLoop& loop, Log& log, Journal& journal, CurrentSettings& settings, CurrentValues& current_values,
              DecodeWorker& decode_worker, const Options& options, Events events);
    RedisView(const RedisView&) = delete;
    RedisView& operator=(const RedisView&) = delete;
    ~RedisView() { journal_.set_listener(nullptr); }

    /// Switches to a plugin's definitions, and installs them once `installer` is open.
    void use(std::shared_ptr<const targets::Plugin> plugin, SharedDefinitions definitions);
    /// Whether Redis has taken all that there is.
    bool is_idle() const;
    /// Of the tables' server, and of the streams' if that is another. This also asks for newer figures.
    std::vector<std::string> memory_warnings();

private:
    void on_count(const targets::Packet& packet, std::uint64_t count);
    void on_installed();
    void on_flush();
    void on_fault(const RedisFault& fault);
    void start_upkeep();
    void watch_memory();
    void survey_streams();
    void survey_streams_of(targets::PacketKind kind, std::string_view target, std::string_view packet,
                           std::optional<std::uint64_t> last_count = std::nullopt);

    Journal& journal_;
    CurrentValues& current_values_;
    Events events_;
    SharedDefinitions definitions_;
    std::unique_ptr<RedisServer> second_server_;
    bool is_open_ = false;
    bool has_upkeep_ = false;
    bool has_surveyed_streams_ = false;
    std::set<std::string> surveyed_streams_;

public:
    const Keys keys;
    RedisServer tables_server;
    RedisServer& streams_server;
    CosmosServices cosmos;
    Outbox outbox;
    Outbox upkeep;  ///< For what even a full Redis takes: questions and trims.
    Retention retention;
    MemoryWatch memory;

private:
    /// The same for the tables, where they have a server of their own.
    struct TablesUpkeep {
        TablesUpkeep(Log& log, RedisServer& server)
            : upkeep(log, server, "upkeep"), memory(log, server, upkeep, nullptr) {}

        Outbox upkeep;
        MemoryWatch memory;
    };
    std::unique_ptr<TablesUpkeep> tables_upkeep_;

public:
    TableWriter tables;
    ValueTables value_tables;
    Installer installer;
    Publisher publisher;
};

}  // namespace groundgate::gateway
