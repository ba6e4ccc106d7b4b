#pragma once

#include <memory>
#include <set>
#include <vector>

#include "gateway/api/call.hpp"
#include "gateway/http/access.hpp"

namespace groundgate::gateway::api {

/// Sends WebSocket clients what they subscribe to. It listens to the gateway only while it has one.
class LiveFeed {
public:
    LiveFeed(Parts& parts, Access& access) : parts_(parts), access_(access) {}

    std::unique_ptr<WebSocketReader> open(WebSocket& socket);
    /// Closes the sockets whose token has ended.
    void check_tokens();

private:
    class Client;
    struct Subscription;

    void on_clients_change();
    void broadcast(bool Client::* is_wanted, const Value& message);
    void index_subscriptions();
    void on_packet(const Packet& packet, const Record& record);
    void on_limits(const Packet& packet, const targets::LimitsChange& change, const Record& record);

    Parts& parts_;
    Access& access_;
    std::set<Client*> clients_;
    SharedDefinitions indexed_;
    std::vector<std::vector<Subscription*>> by_packet_;
};

}  // namespace groundgate::gateway::api
