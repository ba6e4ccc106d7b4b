#pragma once

#include <deque>

#include "gateway/archive/history.hpp"
#include "gateway/http/client.hpp"
#include "gateway/sinks/line_protocol.hpp"
#include "gateway/sinks/sink_cursor.hpp"

namespace groundgate::gateway {

struct InfluxOptions {
    HttpUrl url;
    std::string token;  ///< Or `USER:PASSWORD`.
    /// Empty for all. An empty packet is every one of its target.
    std::vector<targets::PacketName> packets;
    TimeAxis by = TimeAxis::packet;
    /// Where a sink starts that has no cursor yet, if not with this run.
    std::optional<accessors::Time> from;
};

/// The work of an InfluxSink that takes time: reading the journal's files, and posting. It is for one thread at a time.
class InfluxFollower {
public:
    /// What one call of catch_up() has done.
    struct Round {
        SinkCursor cursor;
        std::uint64_t written = 0;   ///< This and the next two count packets.
        std::uint64_t rejected = 0;  ///< The database may have taken some of these.
        std::uint64_t missed = 0;
        std::uint64_t backsteps = 0;  ///< How often the time of a live packet type went back.
        std::vector<std::string> remarks;
        std::string problem;  ///< Why it could not go on, if so.
        bool has_more = false;
    };

    InfluxFollower(InfluxOptions options, std::filesystem::path journal, std::filesystem::path cursor_file,
                   SinkCursor cursor, const std::atomic<bool>& is_cancelled);

    /// Writes what follows the cursor, for about a second at most. The journal's files are whole up to `end`.
    Round catch_up(History::Options reading, Position end);

private:
    struct Lines {
        std::string text;
        std::uint64_t count = 0;
    };
    /// One packet type's share of a batch. All are null for a type that is not written.
    struct Type {
        Lines* lines = nullptr;
        SinkCursor::Stamp* live_stamp = nullptr;
        SinkCursor::Stamp* stored_stamp = nullptr;
        std::optional<LineWriter> writer;
    };
    /// What a pass over the journal has made, and the database has yet to confirm.
    struct Batch {
        SinkCursor cursor;
        std::map<std::string, Lines> by_type;
        ByPacketType<Type> types;
        std::size_t bytes = 0;
        std::uint64_t backsteps = 0;
        std::uint64_t missed = 0;
    };

    void follow(History::Options reading, Position end);
    void add(Batch& batch, const FoundPacket& found);
    bool is_chosen(const targets::Packet& packet) const;
    void deliver(Batch& batch);
    /// The database's words if it rejects these lines, or nothing. Throws std::runtime_error if it is worth trying
    /// again.
    std::string post(std::string_view lines);
    void remark(std::string text);

    InfluxOptions options_;
    std::filesystem::path journal_;
    std::filesystem::path cursor_file_;
    const std::atomic<bool>& is_cancelled_;
    HttpClient client_;
    SinkCursor cursor_;
    // The furthest that the cursor has been. Packets before this are being sent again, and are not counted twice.
    Position furthest_;
    std::uint64_t furthest_serial_ = 0;
    /// Where each of the recent batches started, and when the database confirmed it.
    std::deque<std::pair<Instant, SinkCursor>> recent_;
    Round round_;
    targets::PacketBytes bytes_;
};

}  // namespace groundgate::gateway
