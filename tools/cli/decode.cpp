#include <deque>
#include <map>
#include <set>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/hosts/read_conversions.hpp"
#include "gateway/io/clock.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "targets/packets/processors.hpp"
#include "tools/cli/framing.hpp"
#include "tools/cli/hex_lines.hpp"
#include "tools/recording/exporter.hpp"

namespace groundgate::tools {
namespace {

using accessors::ByteView;
using targets::Packet;

class LinePrinter {
public:
    LinePrinter(const LoadedPlugin& loaded, const StreamOptions& options, const Input& input)
        : definitions_{.catalog = loaded.plugin.catalog},
          kind_(options.commands ? targets::PacketKind::command : targets::PacketKind::telemetry),
          input_(input),
          is_filtered_(!options.packet.empty()) {
        const std::vector<std::string> roots = root_containers_for(options, loaded);
        const targets::Target* only = options.target.empty() ? nullptr : &loaded.target(options.target);
        for (const targets::Target& target : definitions_.catalog->targets()) {
            if (target.name != targets::unknown_name && (only == nullptr || only == &target)) {
                chain_.add(
                    identifiers_.emplace_back(target.packets(kind_), targets::Identifier::Replies::included, roots));
                choose_packets(target.packets(kind_), accessors::to_upper(options.packet));
            }
        }
        if (is_filtered_ && chosen_.empty()) {
            throw std::runtime_error(
                fmt::format("there is no packet '{}'; `groundgate check --json` lists them", options.packet));
        }
        if (options.format == "csv") {
            start_table();
        }
    }

    void print_packet(ByteView packet, const protocols::Label& label) {
        constexpr std::uint64_t packets_per_look = 256;
        if (number_++ % packets_per_look == 0 && shows_progress_) {
            progress_.show(input_.share_read(), number_);
        }
        bytes_.assign(packet);
        const Packet* definition = gateway::labelled_packet(*definitions_.catalog, label, kind_);
        definition = definition != nullptr ? definition : chain_.identify(bytes_);
        if (definition == nullptr) {
            print_unknown(packet);
            return;
        }
        if (is_filtered_ && !chosen_.contains(definition)) {
            return;
        }
        PacketType& type = types_.try_emplace(definition, *definition).first->second;
        if (!type.size.allows(bytes_)) {
            remark(fmt::format("{} {}", definition->full_name(), type.size.problem(bytes_)));
        } else if (const std::string problem = bytes_.problem_as(*definition); !problem.empty()) {
            remark(fmt::format("{} is {}", definition->full_name(), problem));
        }
        targets::Receipt receipt{.time = label.time.value_or(gateway::wall_time()), .count = ++type.count};
        const accessors::Value results =
            definition->needs_host ? conversions_.run(*definitions_.catalog, *definition, packet, receipt, label.stored)
                                   : accessors::Value();
        receipt.processed = definition->needs_host ? &results : &type.processors.update(*definition, bytes_, receipt);
        type.decoder.decode(bytes_, receipt);
        for (const targets::Item* item : type.decoder.left_out()) {
            remark(item->name + " is null, being too large to decode");
        }
        for (const std::string& problem : type.decoder.take_new_problems()) {
            say(problem);
        }
        if (table_) {
            type.decoder.append_json(line_ = "");
            table_->write({definitions_,
                           {.stored = label.stored, .time = receipt.time, .count = receipt.count},
                           *definition,
                           type.decoder.packet_time(),
                           line_});
            return;
        }
        type.decoder.append_json(line_ = type.opening);
        append_label_members(line_, label);
        print(line_ += "}\n");
    }

    void finish() {
        progress_.clear();
        if (table_) {
            table_->finish();
        }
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

    void choose_packets(const targets::PacketList& packets, const std::string& name) {
        const Packet* named = packets.resolve(name);
        for (const Packet& packet : packets) {
            if (name.empty() ? packet.is_identifiable() : &packet == named) {
                chosen_.insert(&packet);
            }
        }
    }

    void start_table() {
        if (chosen_.size() != 1) {
            throw UsageError(is_filtered_ ? "several targets have that packet; give --target"
                                          : "a table holds one packet type; give --packet");
        }
        is_filtered_ = true;
        table_ = recording::make_csv_exporter([](std::string_view bytes) { print(bytes); });
        table_->foresee(**chosen_.begin());
    }

    void say(std::string_view problem) {
        progress_.clear();
        complain(fmt::format("packet {}: {}", number_, problem));
    }

    void print_unknown(ByteView packet) {
        const std::string reason = is_filtered_ && remarks_ >= most_remarks ? "" : chain_.explain(bytes_);
        remark("unknown: " + reason);
        if (is_filtered_) {
            return;
        }
        print(accessors::to_json(accessors::Object{{"target_name", targets::unknown_name},
                                                   {"packet_name", targets::unknown_name},
                                                   {"values", accessors::Object{}},
                                                   {"reason", reason},
                                                   {"hex", accessors::to_hex(packet)}}) +
              "\n");
    }

    void remark(std::string_view problem) {
        if (++remarks_ <= most_remarks) {
            say(problem);
        }
    }

    gateway::Definitions definitions_;
    targets::PacketKind kind_;
    const Input& input_;
    bool is_filtered_;
    std::set<const Packet*> chosen_;
    std::unique_ptr<recording::Exporter> table_;
    bool shows_progress_ = !output_is_terminal();  ///< There it would be mixed with the packets.
    Progress progress_{"Decoding"};
    std::deque<targets::Identifier> identifiers_;
    targets::IdentifierChain chain_;
    targets::PacketBytes bytes_;
    std::map<const Packet*, PacketType> types_;
    gateway::ReadConversions conversions_{
        make_host_context(definitions_.catalog),
        [](const accessors::Value&) -> accessors::Value { throw std::runtime_error("tlm needs a running gateway"); }};
    std::string line_;
    std::uint64_t number_ = 0;
    std::uint64_t remarks_ = 0;
};

}  // namespace

int decode(const StreamOptions& options) {
    const LoadedPlugin loaded(options.plugin);
    Input input(options.file);
    LinePrinter printer(loaded, options, input);
    bool all_read = false;
    if (options.hex) {
        all_read = input.for_each_line([&](std::string_view line) { printer.print_packet(parse_hex_line(line), {}); });
    } else {
        Framing framing(options, &loaded, options.commands ? protocols::Direction::write : protocols::Direction::read);
        all_read = framing.read(
            input, [&](ByteView packet, const protocols::Label& label) { printer.print_packet(packet, label); });
        if (framing.has_lost_all()) {
            complain(input.name() +
                     ": no packet was found. The bytes must be framed as on the link, or as --protocol says, and a "
                     "link's commands need --commands. "
                     "`export --format raw` leaves the framing out; use `export --format hex` with `decode --hex`.");
            all_read = false;
        }
    }
    printer.finish();
    return all_read ? 0 : 1;
}

}  // namespace groundgate::tools
