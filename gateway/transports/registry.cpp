#include "gateway/transports/registry.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"

namespace groundgate::gateway {

namespace {

struct TransportClass {
    std::string_view name;
    std::unique_ptr<TransportConfig> (*read)(const LineWords&);
    /// Whether a name that is nearly this one is reported as a typo. A plugin's own class could be one letter from a
    /// short name by chance, but hardly from a long one.
    bool catches_slips = true;
};

constexpr auto transport_classes = std::to_array<TransportClass>({
    {.name = "tcpip_client_interface", .read = read_tcp_client},
    {.name = "tcpip_server_interface", .read = read_tcp_server},
    {.name = "udp_interface", .read = read_udp, .catches_slips = false},
    {.name = "serial_interface", .read = read_serial},
    {.name = "mqtt_interface", .read = read_mqtt, .catches_slips = false},
    {.name = "mqtt_stream_interface", .read = read_mqtt_stream, .catches_slips = false},
});

class NoTransport final : public Transport {
    void open() override {}
    void close() override {}
    Sink* sink() override { return nullptr; }
};

class NoTransportConfig final : public TransportConfig {
    std::unique_ptr<Transport> make(TransportParts /*parts*/) const override { return std::make_unique<NoTransport>(); }
};

}  // namespace

std::unique_ptr<TransportConfig> read_transport(const LineWords& line) {
    const std::string key = accessors::class_key(line[0]);
    for (const TransportClass& known : transport_classes) {
        if (key == accessors::class_key(known.name)) {
            auto config = known.read(line);
            if (!config->write_to && !config->read_from) {
                throw targets::ConfigError(line.where, "the write port and the read port cannot both be nil");
            }
            return config;
        }
        if (known.catches_slips && targets::is_slip_for(key, accessors::class_key(known.name))) {
            throw targets::ConfigError(line.where, "there is no interface '{}'; did you mean {}.rb?", line[0],
                                       known.name);
        }
    }
    return nullptr;
}

bool is_built_in_transport(std::string_view class_name) {
    return std::ranges::any_of(transport_classes,
                               [key = accessors::class_key(class_name)](const TransportClass& known) {
                                   return key == accessors::class_key(known.name);
                               });
}

std::unique_ptr<TransportConfig> no_transport() {
    return std::make_unique<NoTransportConfig>();
}

}  // namespace groundgate::gateway
