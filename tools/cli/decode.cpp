#include <deque>
#include <map>

#include "accessors/json_writer.hpp"
#include "gateway/io/clock.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "tools/cli/framing.hpp"

namespace groundgate::tools {
namespace {

using accessors::ByteView;
using targets::Packet;

class LinePrinter {
public:
    LinePrinter(const LoadedPlugin& loaded, const std::string& only_target, targets::PacketKind kind) {
        const targets::Target* only = only_target.empty() ? nullptr : &loaded.target(only_target);
        for (const targets::Target& target : loaded.plugin.catalog->targets()) {
            if (target.name != targets::unknown_name && (only == nullptr || only == &target)) {
                chain_.add(identifiers_.emplace_back(target.packets(kind)));
            }
        }
    }

    void print_packet(ByteView packet) {
        ++number_;
        bytes_.assign(packet);
        const Packet* definition = chain_.identify(bytes_);
        if (definition == nullptr) {
            print_unknown(packet);
            return;
        }
        PacketType& type = types_.try_emplace(definition, *definition).first->second;
        if (!type.size.allows(packet.size())) {
            remark(fmt::format("{} has a length of {} bytes, but is defined with {}", definition->full_name(),
                               packet.size(), definition->defined_bytes()));
        } else if (definition->accessor == targets::Accessor::json && !bytes_.is_json()) {
            remark(fmt::format("{} is not JSON: {}", definition->full_name(), bytes_.json_problem()));
        }
        type.decoder.decode(bytes_, {.time = gateway::wall_time(), .count = ++type.count});
        type.decoder.append_json(line_ = type.opening);
        print(line_ += "}\n");
    }

    void summarise() const {
        if (remarks_ > most_remarks) {
            complain(fmt::format("{} of {} packets were unknown or malformed", remarks_, number_));
        }
    }

private:
    static constexpr std::uint64_t most_remarks = 10;

    struct PacketType {
        explicit PacketType(const Packet& packet)
            : decoder(packet),
              size(packet),
              opening(fmt::format(R"({{"target_name":{},"packet_name":{},"values":)",
                                  accessors::to_json(packet.target_name), accessors::to_json(packet.name))) {}

        targets::PacketDecoder decoder;
        targets::ExpectedSize size;
        std::string opening;
        std::uint64_t count = 0;
    };

    void print_unknown(ByteView packet) {
        const std::string reason = chain_.explain(bytes_);
        remark("unknown: " + reason);
        print(accessors::to_json(accessors::Object{{"target_name", targets::unknown_name},
                                                   {"packet_name", targets::unknown_name},
                                                   {"values", accessors::Object{}},
                                                   {"reason", reason},
                                                   {"hex", accessors::to_hex(packet)}}) +
              "\n");
    }

    void remark(std::string_view problem) {
        if (++remarks_ <= most_remarks) {
            complain(fmt::format("packet {}: {}", number_, problem));
        }
    }

    std::deque<targets::Identifier> identifiers_;
    targets::IdentifierChain chain_;
    targets::PacketBytes bytes_;
    std::map<const Packet*, PacketType> types_;
    std::string line_;
    std::uint64_t number_ = 0;
    std::uint64_t remarks_ = 0;
};

}  // namespace

int decode(const StreamOptions& options) {
    const LoadedPlugin loaded(options.plugin);
    LinePrinter printer(loaded, options.target,
                        options.commands ? targets::PacketKind::command : targets::PacketKind::telemetry);
    Input input(options.file);
    bool all_read = false;
    if (options.hex) {
        all_read = input.for_each_line([&](std::string_view line) { printer.print_packet(parse_hex_line(line)); });
    } else {
        protocols::ProtocolStack stack =
            choose_stack(options, &loaded, options.commands ? protocols::Direction::write : protocols::Direction::read);
        if (options.commands) {
            stack.reverse_directions();
        }
        all_read = read_packets(input, stack, [&](ByteView packet) { printer.print_packet(packet); });
    }
    printer.summarise();
    return all_read ? 0 : 1;
}

}  // namespace groundgate::tools
