#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gateway/io/log.hpp"
#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

enum class Medium { tcp_client, tcp_server, udp, serial };

/// Where a link's bytes go.
struct TransportConfig {
    Medium medium = Medium::tcp_client;
    /// Nothing for a direction that is turned off. A serial device's path is its `host`.
    std::optional<Endpoint> write_to;
    std::optional<Endpoint> read_from;
    Duration write_timeout = std::chrono::seconds(10);
    bool is_router = false;

    struct Udp {
        std::uint16_t source_port = 0;
        std::string multicast_interface;
        int time_to_live = 128;
        std::string bind_address;  ///< Empty to go by the host.
    } udp;

    struct Serial {
        std::uint32_t baud = 0;
        char parity = 'N';
        int data_bits = 8;
        int stop_bits = 1;
        bool uses_rts_cts = false;
    } serial;

    bool shares_channel() const {
        return write_to && read_from && write_to->port == read_from->port && write_to->host == read_from->host;
    }
    std::string address() const;
};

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
    };

    virtual ~Transport() = default;

    /// Either event may come before this returns.
    virtual void open() = 0;
    virtual void close() = 0;
    /// While open. Null if there is nobody to write to.
    virtual Sink* sink() = 0;
    virtual Counters counters() const { return {}; }

    // A server outlasts its connections. For any other, these return false.
    virtual bool drop(Source& /*source*/, const std::string& /*reason*/) { return false; }
    /// Sends to all, and keeps no account of who got it.
    virtual bool broadcast(accessors::ByteView /*bytes*/) { return false; }
};

struct TransportParts {
    EventLoop& loop;
    Log& log;
    const std::string& name;
    const TransportConfig& config;
    Transport::Events events;
};

std::unique_ptr<Transport> make_transport(TransportParts parts);

std::unique_ptr<Transport> make_tcp_client(TransportParts parts);
std::unique_ptr<Transport> make_tcp_server(TransportParts parts);
std::unique_ptr<Transport> make_udp(TransportParts parts);
std::unique_ptr<Transport> make_serial(TransportParts parts);

/// Who can reach a socket that is bound to `host`, for the log.
std::string reach_of(const std::string& host);

}  // namespace groundgate::gateway
