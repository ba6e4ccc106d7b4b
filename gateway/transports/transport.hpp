#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accessors/bytes.hpp"
#include "gateway/io/client_budget.hpp"
#include "gateway/io/log.hpp"
#include "gateway/io/socket.hpp"
#include "gateway/transports/line_words.hpp"

namespace groundgate::gateway {

/// Opens and closes one medium for a link, which decides when.
class Transport {
public:
    struct Events {
        std::function<void(const std::string& announcement)> on_open;
        /// Opening failed, or something that the link does not read has ended.
        std::function<void(const std::string& reason)> on_failure;
        /// After `on_open`. It lasts until the next event, drop() or close().
        std::function<void(Source&)> on_source;
        std::function<void(Source&)> on_source_end;
        Callback on_clients_change;
    };

    struct Counters {
        std::size_t clients = 0;
        std::uint64_t slow_clients = 0;  ///< Dropped.
        std::uint64_t overruns = 0;      ///< Datagrams that the system had no room for.
        std::uint64_t retained = 0;      ///< Messages that a broker had kept from before.
    };

    virtual ~Transport() = default;

    /// Either event may come before this returns.
    virtual void open() = 0;
    virtual void close() = 0;
    /// While open. Null if writing is turned off.
    virtual Sink* sink() = 0;
    /// While open: whether anybody is there to write to.
    virtual bool has_peer() { return sink() != nullptr; }
    /// While open: whether it is a server to which nobody has connected.
    virtual bool awaits_client() const { return false; }
    virtual Counters counters() const { return {}; }

    // A server outlasts its connections. For any other, these return false, and the link has to be opened again.
    virtual bool drop(Source& /*source*/, const std::string& /*reason*/) { return false; }
    /// Ends the connections that have yet to take what was written.
    virtual bool drop_output() { return false; }
    /// Sends to all, and keeps no account of who got it.
    virtual bool broadcast(accessors::ByteView /*bytes*/) { return false; }
};

struct TransportParts {
    EventLoop& loop;
    Log& log;
    ClientBudget& client_budget;
    const std::string& name;
    bool is_router;
    Transport::Events events;
};

/// All that a link has to know of its medium.
struct TransportTraits {
    /// Each read is a whole message, and a fresh start for the protocols. Otherwise it is any piece of a stream.
    bool keeps_boundaries = false;
    /// Being open says that there is another end. Otherwise only what arrives does.
    bool has_connection = true;
    /// Nothing that was meant for an earlier connection can arrive on a new one.
    bool has_fresh_connections = true;
    /// Several small frames may be given to the system at once. It is so where they all leave without delay.
    bool takes_batches = true;
    /// Each packet's META TOPIC says where it goes, or where it comes from.
    bool has_topics = false;
    int reads_per_turn = 1;
    /// Enough to empty the system's buffer, but not for ever if the instrument keeps sending.
    int reads_to_drain = 64;
    std::size_t largest_frame = accessors::max_packet_bytes;
    std::string_view frame_name = "frame";
    std::string_view stream_name = "TCP";  ///< What it is that cuts the stream into reads.
};

/// What an INTERFACE line says about where the bytes go. Each transport adds its own members.
class TransportConfig {
public:
    virtual ~TransportConfig() = default;

    /// It refers to this object.
    virtual std::unique_ptr<Transport> make(TransportParts parts) const = 0;
    /// False if the option is not this transport's. Throws ConfigError.
    virtual bool read_option(const std::string& /*name*/, const LineWords& /*line*/) { return false; }
    virtual std::string address(bool is_router) const;
    /// If it `has_topics`: those to read. Throws std::runtime_error.
    virtual void subscribe(const std::vector<std::string>& /*topics*/) {}
    /// Whether it has a use for SECRET lines.
    virtual bool takes_secrets() const { return false; }
    /// After the last option. Throws std::runtime_error.
    virtual void check_options() const {}

    bool shares_channel() const { return write_to && write_to == read_from; }

    TransportTraits traits;
    /// Nothing for a direction that is turned off. A device's path is its `host`, with no port.
    std::optional<Endpoint> write_to;
    std::optional<Endpoint> read_from;
    Duration write_timeout = std::chrono::seconds(10);
    std::optional<Duration> read_timeout;
    std::vector<std::string> protocol;  ///< The one that ends the line, if any does.

protected:
    // For what the lines have in common. `first` is the index of the first word to read.
    void read_ports(const LineWords& line, const std::string& host, std::size_t first);
    void read_timeouts(const LineWords& line, std::size_t first);
    /// The timeouts and a protocol. `usage` has the arguments before them.
    void read_stream_ending(const LineWords& line, std::size_t first, std::string_view usage);
};

/// Who can reach a socket that is bound to `host`, for the log.
std::string reach_of(const std::string& host);

}  // namespace groundgate::gateway
