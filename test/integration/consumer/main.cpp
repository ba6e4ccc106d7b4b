// consumer PLUGIN TARGET HEX: cuts bytes into CCSDS packets, and prints the values of each as JSON.
#include <iostream>
#include <string>
#include <vector>

#include "accessors/bytes.hpp"
#include "protocols/protocol_stack.hpp"
#include "protocols/registry.hpp"
#include "targets/language/plugin_loader.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"

using namespace groundgate;

class Printer : public protocols::PacketSink {
public:
    explicit Printer(const targets::Target& target) : identifier_(target.telemetry) {}

    void on_packet(accessors::ByteView packet, const protocols::Label&) override {
        bytes_.assign(packet);
        if (const targets::Packet* definition = identifier_.identify(bytes_)) {
            targets::PacketDecoder decoder(*definition);
            decoder.decode(bytes_, {});
            std::string json;
            decoder.append_json(json);
            std::cout << json << '\n';
        }
    }

    void on_drop(const protocols::Drop&) override { std::cerr << "some bytes are no packet\n"; }

private:
    targets::Identifier identifier_;
    targets::PacketBytes bytes_;
};

int main(int argc, char** argv) {
    if (argc != 4) {
        return 2;
    }
    const targets::Plugin plugin = targets::load_plugin(argv[1]);
    const targets::Target* target = plugin.catalog->find(argv[2]);
    const auto bytes = accessors::from_hex(argv[3]);
    if (target == nullptr || !bytes) {
        return 2;
    }
    protocols::ProtocolStack stack;
    stack.add(protocols::make_protocol(std::vector<std::string>{"LENGTH", "32", "16", "7"}));
    Printer printer(*target);
    return stack.read(*bytes, printer) ? 0 : 1;
}
