#include "gateway/transports/transport.hpp"

#include <utility>

namespace groundgate::gateway {

std::string TransportConfig::address() const {
    const auto text = [this](const Endpoint& place) { return medium == Medium::serial ? place.host : place.text(); };
    const std::string_view prefix = medium == Medium::udp ? "UDP " : "";
    if (write_to && read_from && !shares_channel()) {
        return fmt::format("{}{} ({}) and {} ({})", prefix, text(*write_to), is_router ? "telemetry" : "commands",
                           medium == Medium::serial ? read_from->host : std::to_string(read_from->port),
                           is_router ? "commands" : "telemetry");
    }
    return read_from || write_to ? std::string(prefix) + text(read_from ? *read_from : *write_to) : "";
}

std::unique_ptr<Transport> make_transport(TransportParts parts) {
    switch (parts.config.medium) {
        case Medium::tcp_server:
            return make_tcp_server(std::move(parts));
        case Medium::udp:
            return make_udp(std::move(parts));
        case Medium::serial:
            return make_serial(std::move(parts));
        default:
            return make_tcp_client(std::move(parts));
    }
}

std::string reach_of(const std::string& host) {
    return host.starts_with("127.") || host == "::1" ? "loopback only; OPTION LISTEN_ADDRESS opens it to other machines"
                                                     : "open to other machines";
}

}  // namespace groundgate::gateway
