#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/commands/command_service.hpp"
#include "gateway/store/outbox.hpp"
#include "gateway/store/retention.hpp"
#include "gateway/store/store.hpp"

namespace groundgate::gateway {

/// Reads each target's request stream through a consumer group, and acks every request that it reads.
///
/// A request that was already waiting when the connection was made is never sent, since its sender may have given up
/// long ago. The group remembers, across runs, which requests were read and which of those were acked.
class RequestReader {
public:
    struct Counters {
        std::uint64_t written = 0;
        std::uint64_t refused = 0;
        std::uint64_t uncertain = 0;
    };

    struct Parts {
        Store& store;
        const targets::Catalog& catalog;
        CommandService& commands;
        Outbox& outbox;
        Retention& retention;
    };

    /// `on_reading` is called each time that new requests start to be taken.
    RequestReader(const Parts& parts, Callback on_reading);

    void open() { connection_.open(); }
    void close() { connection_.close(); }

    bool is_reading() const { return connection_.is_ready() && reading_; }
    std::vector<std::string> target_names() const;
    const Counters& counters() const { return counters_; }

private:
    struct Source {
        std::string target;
        Retention::Stream& requests;
        Retention::Stream& acks;
        /// The newest request that the group had read when this run began.
        std::optional<StreamId> inherited;
        /// The newest request that this run has taken.
        StreamId taken;
        /// The newest request when the connection was made.
        StreamId waiting;
    };

    void prepare();
    void prepare_source(Source& source);
    void settle_unacked(Source& source, StreamId after);
    void start_reading();
    void keep_reads_waiting();
    void take(Source& source, Reply entry);
    void refuse_waiting(Source& source, StreamId id);
    void acknowledge(Source& source, StreamId id, const Outcome& outcome);
    /// Sends a request whose error ends the connection.
    void ask(const std::string& request, ReplyHandler handler);

    Store& store_;
    CommandService& commands_;
    Outbox& outbox_;
    Retention& retention_;
    Callback on_reading_;
    Connection connection_;
    std::map<std::string, Source, std::less<>> sources_;  ///< By the request stream's key.
    std::string read_request_;
    std::size_t unprepared_ = 0;
    std::size_t reads_waiting_ = 0;
    bool reading_ = false;
    Counters counters_;
    Throttle refusal_messages_{100};
};

}  // namespace groundgate::gateway
