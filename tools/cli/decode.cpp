#include <deque>
#include <map>

#include "accessors/json_writer.hpp"
#include "gateway/io/clock.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "targets/packets/processors.hpp"
#include "tools/cli/framing.hpp"

namespace groundgate::tools {
namespace {

using accessors::ByteView;
using targets::Packet;

class LinePrinter {
public:
    LinePrinter(const LoadedPlugin& loaded, const std::string& only_target, targets::PacketKind kind)
        : catalog_(*loaded.plugin.catalog), kind_(kind) {
        const targets::Target* only = only_target.empty() ? nullptr : &loaded.target(only_target);
        for (const targets::Target& target : loaded.plugin.catalog->targets()) {
            if (target.name != targets::unknown_name && (only == nullptr || only == &target)) {
                chain_.add(identifiers_.emplace_back(target.packets(kind)));
            }
        }
    }

    void print_packet(ByteView packet, const protocols::Label& label) {
        ++number_;
        bytes_.assign(packet);
        const Packet* definition = gateway::labelled_packet(catalog_, label, kind_);
        definition = definition != nullptr ? definition : chain_.identify(bytes_);
        if (definition == nullptr) {
            print_unknown(packet);
            return;
        }
        PacketType& type = types_.try_emplace(definition, *definition).first->second;
        if (!type.size.allows(bytes_)) {
            remark(fmt::format("{} {}", definition->full_name(), type.size.problem(bytes_)));
        } else if (const std::string problem = bytes_.problem_as(*definition); !problem.empty()) {
            remark(fmt::format("{} is {}", definition->full_name(), problem));
        }
        targets::Receipt receipt{.time = label.time.value_or(gateway::wall_time()), .count = ++type.count};
        receipt.processed = &type.processors.update(*definition, bytes_, receipt);
        type.decoder.decode(bytes_, receipt);
        for (const std::string& problem : type.decoder.take_new_problems()) {
            complain(fmt::format("packet {}: {}", number_, problem));
        }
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
        targets::ProcessorMemory processors;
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

    const targets::Catalog& catalog_;
    targets::PacketKind kind_;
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
        all_read = input.for_each_line([&](std::string_view line) { printer.print_packet(parse_hex_line(line), {}); });
    } else {
        Framing framing(options, &loaded, options.commands ? protocols::Direction::write : protocols::Direction::read);
        all_read = framing.read(
            input, [&](ByteView packet, const protocols::Label& label) { printer.print_packet(packet, label); });
    }
    printer.summarise();
    return all_read ? 0 : 1;
}

}  // namespace groundgate::tools
