#pragma once

#include <map>
#include <memory>

#include "gateway/cosmos/pipeline.hpp"
#include "gateway/cosmos/table_writer.hpp"
#include "gateway/cosmos/value_tables.hpp"
#include "gateway/redis/client.hpp"

namespace groundgate::gateway {

/// Keeps a pipeline to each node that has any of the targets, and writes the tables beside them.
class Publisher {
public:
    struct Parts {
        Log& log;
        const Keys& keys;
        RedisServer& streams_server;
        RedisServer& tables_server;  ///< It may be the same.
        Journal& journal;
        Retention& retention;
        const MemoryWatch& memory;  ///< Of the streams' server.
        Outbox& outbox;
        TableWriter& tables;
        ValueTables& value_tables;
        DecodeWorker& worker;
    };
    struct Backlog {
        std::uint64_t packets = 0;  ///< From the oldest that waits. On a cluster, some of the later ones may not.
        std::uint64_t bytes = 0;
        Duration lag{};  ///< Since the oldest was received.
    };
    using Pipelines = std::map<Pipeline::Route, std::unique_ptr<Pipeline>>;

    /// `on_room` is called when the journal stops being full.
    Publisher(const Parts& parts, targets::Publish publish, Callback on_room);

    /// Connects, afresh if need be.
    void open();
    void use(SharedDefinitions definitions);
    /// There is something new in the journal or in the tables.
    void wake() { pump_.schedule(); }
    /// Lets the work that has just become due go before the next batch.
    void give_way() { pump_.postpone(); }

    /// Every key is on the same server.
    bool is_one_server() const { return &server_ == &tables_server_ && !server_.topology.is_cluster(); }
    bool is_connected() const;
    bool is_caught_up() const { return first_unconfirmed() >= journal_.segments().end(); }
    const Pipelines& pipelines() const { return pipelines_; }
    const Progress::Counters& counters() const { return progress_.counters; }
    const Histogram& durations() const { return progress_.durations; }
    Backlog backlog();

private:
    /// When a packet type's current values were last written.
    struct ShownValues {
        const TargetProgress* target = nullptr;
        Position journal_end;
        Instant time;
    };

    Pipeline::Route route_of(TargetProgress& target);
    void assign();
    void on_redirect(TargetProgress& target, const Redirect& redirect);
    void pump();
    void write_tables(Pipeline& pipeline);
    void release();
    Position first_unconfirmed() const;

    Log& log_;
    RedisServer& server_;
    RedisServer& tables_server_;
    Journal& journal_;
    TableWriter& tables_;
    ValueTables& value_tables_;
    Callback on_room_;
    Progress progress_;
    Pipeline::Parts pipeline_parts_;
    Pipelines pipelines_;
    std::vector<ShownValues> shown_;  ///< By CurrentPacket::number.
    Client tables_client_;            ///< Unless every key is on one server.
    Topology::Watch watch_;
    Deferred pump_;
    Timer assign_timer_;
    bool is_open_ = false;
    Throttle move_notes_{1};
};

}  // namespace groundgate::gateway
