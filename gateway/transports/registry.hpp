#pragma once

#include <memory>

#include "gateway/transports/transport.hpp"

namespace groundgate::gateway {

/// Reads the class of an INTERFACE or ROUTER line, and its arguments. Null for a class that is none of ours. Throws
/// ConfigError.
std::unique_ptr<TransportConfig> read_transport(const LineWords& line);
bool is_built_in_transport(std::string_view class_name);

// One for each row of the registry.
std::unique_ptr<TransportConfig> read_tcp_client(const LineWords& line);
std::unique_ptr<TransportConfig> read_tcp_server(const LineWords& line);
std::unique_ptr<TransportConfig> read_udp(const LineWords& line);
std::unique_ptr<TransportConfig> read_serial(const LineWords& line);
std::unique_ptr<TransportConfig> read_mqtt(const LineWords& line);
std::unique_ptr<TransportConfig> read_mqtt_stream(const LineWords& line);

/// Stands in for a transport that cannot run. It never opens.
std::unique_ptr<TransportConfig> no_transport();

}  // namespace groundgate::gateway
