#pragma once

#include "gateway/journal/journal.hpp"
#include "gateway/sinks/influx_follower.hpp"
#include "gateway/telemetry/packet_recorder.hpp"

namespace groundgate::gateway {

/// Follows the journal into a database that takes InfluxDB's line protocol. It reads the journal's files on a thread of
/// its own, and holds nothing back from deletion, so no outage of the database can slow a link.
class InfluxSink {
public:
    struct Parts {
        EventLoop& loop;
        Log& log;
        Journal& journal;
        PacketRecorder& recorder;
        const SharedDefinitions& definitions;
        std::filesystem::path cursor_file;
    };

    /// Throws std::runtime_error for a packet that is not defined, or a cursor that cannot be read.
    InfluxSink(const Parts& parts, const InfluxOptions& options);
    InfluxSink(const InfluxSink&) = delete;
    InfluxSink& operator=(const InfluxSink&) = delete;
    ~InfluxSink();

    /// For `status`.
    accessors::Value describe() const;

private:
    SinkCursor first_cursor(const InfluxOptions& options) const;
    void start_round();
    void conclude(const InfluxFollower::Round& round);

    Parts parts_;
    std::string url_;
    SinkCursor cursor_;
    std::uint64_t written_ = 0;
    std::uint64_t rejected_ = 0;
    std::uint64_t missed_ = 0;
    std::uint64_t backsteps_ = 0;
    std::string problem_;
    std::string last_remark_;
    Duration pause_{};  ///< After the last failure.
    bool is_working_ = false;
    Throttle problem_messages_;
    Throttle remark_messages_;
    Throttle missed_messages_;
    Timer timer_;
    std::atomic<bool> is_cancelled_ = false;
    InfluxFollower follower_;
    Worker worker_;
};

}  // namespace groundgate::gateway
