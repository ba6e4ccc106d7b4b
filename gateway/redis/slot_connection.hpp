#pragma once

#include <string_view>

#include "gateway/redis/connection.hpp"
#include "gateway/redis/topology.hpp"

namespace groundgate::gateway {

/// A connection to whichever node has one key's slot. When that changes it starts afresh, as after a fault.
class SlotConnection {
public:
    SlotConnection(Topology& topology, std::string_view key, Connection::Options options);

    void open();
    void close();
    bool is_ready() const { return connection_.is_ready(); }
    /// For what has no key.
    Connection& plain() { return connection_; }

    /// One request, or a whole MULTI.
    void send(std::string_view request, std::size_t replies, ReplyHandler handler);
    /// Starts afresh after an error. Following an ASK is safe only if the request named every key that is in use.
    void fail(Reply error, bool follows_ask = false);

private:
    Connection::Options with_own_faults(Connection::Options options);
    void follow_owner();

    Topology& topology_;
    Slot slot_;
    Connection connection_;
    Topology::Watch watch_;
    Timer pause_;
    std::optional<Endpoint> owner_;  ///< When it was opened.
    bool is_open_ = false;
    bool is_asking_ = false;  ///< It goes to the node that the slot is being moved to.
};

}  // namespace groundgate::gateway
