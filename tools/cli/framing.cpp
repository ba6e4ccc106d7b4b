#include "tools/cli/framing.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/io/clock.hpp"
#include "gateway/telemetry/intake.hpp"
#include "protocols/frame_layer.hpp"
#include "protocols/registry.hpp"
#include "tools/cli/code_framing.hpp"
#include "tools/cli/hex_lines.hpp"
#include "tools/cli/space_link_status.hpp"

namespace groundgate::tools {
namespace {

using accessors::ByteView;
using protocols::Direction;
using protocols::ProtocolStack;

ProtocolStack stack_of(const std::vector<std::string>& descriptions, const protocols::Definitions& definitions) {
    ProtocolStack stack;
    std::string nearer;
    for (const std::string& description : descriptions) {
        try {
            const std::vector<std::string> words = accessors::split_words(description);
            stack.add(protocols::make_protocol(words, definitions));
            if (const std::string problem = protocols::misorder(std::exchange(nearer, words.front()), words.front());
                !problem.empty()) {
                throw protocols::ProtocolError(problem);
            }
        } catch (const protocols::ProtocolError& error) {
            throw UsageError(fmt::format("--protocol: {}", error.what()));
        }
    }
    return stack;
}

const gateway::LinkConfig* link_of(const LoadedPlugin& loaded, const std::string& target, Direction direction) {
    for (const gateway::LinkConfig& link : loaded.links) {
        const auto& mapped =
            direction == Direction::read ? link.interface->telemetry_targets : link.interface->command_targets;
        if (!link.is_router && std::ranges::count(mapped, target, &targets::MappedTarget::name) > 0) {
            return &link;
        }
    }
    return nullptr;
}

class ReportingSink final : public protocols::PacketSink {
public:
    ReportingSink(const std::string& input_name, const Framing::Handler& handle)
        : input_name_(input_name), handle_(handle) {}

    void on_packet(ByteView packet, const protocols::Label& label) override {
        ++packets_;
        if (label.has_bad_crc && ++bad_crcs_ <= most_reported) {
            complain(fmt::format("{}: packet {} has a bad CRC", input_name_, packets_));
        }
        handle_(packet, label);
    }

    void on_drop(const protocols::Drop& drop) override {
        by_reason_[name_of(drop.reason)] += drop.size;
        if (drop.reason == protocols::DropReason::incomplete) {
            return;
        }
        discarded_ += drop.size;
        if (++drops_ <= most_reported || drop.out_of_step) {
            complain(fmt::format("{}: after packet {}: {}: {}", input_name_, packets_, name_of(drop.reason),
                                 drop.detail.empty() ? fmt::format("{} bytes discarded", drop.size) : drop.detail));
        }
    }

    protocols::ccsds::DownlinkStatus* downlink() override { return downlink_ ? &*downlink_ : &downlink_.emplace(); }

    bool has_lost_all() const { return packets_ == 0 && !by_reason_.empty(); }
    /// The discarded bytes that suggest a wrong framing. For a radio that leaves out noise, bad frames, other stations'
    /// frames and cut-off packets, which any recording of one has.
    std::uint64_t discarded(bool is_of_radio) const {
        using enum protocols::DropReason;
        std::uint64_t bytes = discarded_;
        for (const protocols::DropReason usual : {no_sync, orphaned, bad_crc, bad_frame, ignored}) {
            const auto own = by_reason_.find(name_of(usual));
            bytes -= is_of_radio && own != by_reason_.end() ? own->second : 0;
        }
        return bytes;
    }

    accessors::Value counts() const {
        accessors::Value counts = accessors::Object{{"packets", packets_}, {"discarded_bytes", accessors::Object()}};
        for (const auto& [reason, bytes] : by_reason_) {
            counts.member("discarded_bytes").member(std::string(reason)) = bytes;
        }
        if (downlink_) {
            // At the end of a file there is nothing to be locked to.
            (counts.member("frames") = downlink_->describe()).member("locked") = accessors::Value();
        }
        return counts;
    }

    void summarise() const {
        if (downlink_ && downlink_->is_locked && downlink_->codeblocks == 0 && downlink_->bad_frames.front() == 0) {
            complain(input_name_ +
                     ": no whole CADU was found. If the frames have no marker, leave out CADU, or give marker=nil");
        }
        for (const Row& row : downlink_ ? describe_frames(counts()["frames"]) : std::vector<Row>()) {
            complain(fmt::format("{}: {}: {}", input_name_, row[0], row[1]));
        }
        if (const auto parts = by_reason_.find(name_of(protocols::DropReason::incomplete)); parts != by_reason_.end()) {
            complain(
                fmt::format("{}: {} bytes are of packets whose other frames are missing", input_name_, parts->second));
        }
        if (bad_crcs_ > most_reported) {
            complain(fmt::format("{}: {} packets in all have a bad CRC", input_name_, bad_crcs_));
        }
        if (drops_ > most_reported) {
            complain(fmt::format("{}: {} bytes discarded in all, in {} places", input_name_, discarded_, drops_));
        }
    }

private:
    static constexpr std::uint64_t most_reported = 10;

    const std::string& input_name_;
    const Framing::Handler& handle_;
    std::uint64_t packets_ = 0;
    std::uint64_t drops_ = 0;
    std::uint64_t bad_crcs_ = 0;
    std::uint64_t discarded_ = 0;
    std::map<std::string_view, std::uint64_t> by_reason_;
    std::optional<protocols::ccsds::DownlinkStatus> downlink_;
};

std::unique_ptr<LoadedPlugin> plugin_if_named(const StreamOptions& options) {
    if (options.plugin.folder.empty() != options.target.empty()) {
        throw UsageError("--plugin and --target go together");
    }
    return options.target.empty() ? nullptr : std::make_unique<LoadedPlugin>(options.plugin);
}

const gateway::LinkConfig* chosen_link(const StreamOptions& options, const LoadedPlugin* loaded, Direction direction) {
    const bool goes_by_target = options.protocols.empty() && loaded != nullptr && !options.target.empty();
    return goes_by_target ? link_of(*loaded, loaded->target(options.target).name, direction) : nullptr;
}

bool is_of_radio(const StreamOptions& options, const gateway::LinkConfig* link) {
    if (link != nullptr) {
        return link->reads_frames || std::ranges::any_of(link->protocols, [](const targets::ProtocolLine& line) {
                   return line.reads && protocols::is_space_link_layer(line.words.front());
               });
    }
    return std::ranges::any_of(options.protocols, [](const std::string& description) {
        const std::vector<std::string> words = accessors::split_words(description);
        return !words.empty() && protocols::is_space_link_layer(words.front());
    });
}

}  // namespace

void append_label_members(std::string& out, const protocols::Label& label) {
    if (label.stored) {
        out += R"(,"stored":true)";
    }
    if (const std::string extra = gateway::extra_of(label); !extra.empty()) {
        (out += R"(,"extra":)") += extra;
    }
}

gateway::PacketLookup::Targets targets_of(const StreamOptions& options, const LoadedPlugin* loaded,
                                          Direction direction) {
    if (const gateway::LinkConfig* link = chosen_link(options, loaded, direction)) {
        return direction == Direction::read ? link->interface->telemetry_targets : link->interface->command_targets;
    }
    gateway::PacketLookup::Targets targets;
    for (const targets::Target& target :
         loaded != nullptr ? std::span(loaded->plugin.catalog->targets()) : std::span<const targets::Target>()) {
        if (options.target.empty() ? target.name != targets::unknown_name
                                   : &target == &loaded->target(options.target)) {
            targets.push_back({.name = target.name});
        }
    }
    return targets;
}

std::vector<std::string> root_containers_for(const StreamOptions& options, const LoadedPlugin& loaded) {
    std::vector<std::string> roots;
    for (const std::string& root : options.roots) {
        roots.push_back(accessors::to_upper(root));
        if (std::ranges::none_of(loaded.plugin.catalog->packets(),
                                 [&](const targets::Packet* packet) { return packet->descends_from(roots.back()); })) {
            throw std::runtime_error(fmt::format("no packet is the container '{}', or derived from it", root));
        }
    }
    // The link that would frame the target's packets also says what they start with.
    const std::vector<targets::Target>& all = loaded.plugin.catalog->targets();
    const std::string& target = options.target.empty() ? all.front().name : loaded.target(options.target).name;
    const gateway::LinkConfig* link =
        options.target.empty() && all.size() != 2 ? nullptr : link_of(loaded, target, Direction::read);
    return roots.empty() && link != nullptr ? link->interface->root_containers : roots;
}

Framing::Framing(const StreamOptions& options, const LoadedPlugin* loaded, Direction direction)
    : lookup_(targets_of(options, loaded, Direction::read), targets_of(options, loaded, Direction::write),
              loaded != nullptr ? root_containers_for(options, *loaded) : std::vector<std::string>()),
      has_definitions_(loaded != nullptr) {
    if (has_definitions_) {
        lookup_.use(loaded->plugin.catalog);
    }
    const protocols::Definitions definitions =
        has_definitions_ ? lookup_.for_protocols(options.commands) : protocols::Definitions();
    const gateway::LinkConfig* link = chosen_link(options, loaded, direction);
    is_of_radio_ = is_of_radio(options, link);
    if (link != nullptr && !link->obstacle.empty()) {
        throw std::runtime_error(
            fmt::format("{}: {}; give --protocol{}", link->name(), link->obstacle,
                        loaded->plugin.has_unrun_code ? ", or to decode, --allow-plugin-code" : ""));
    }
    // Code that reaches the instrument by itself makes its own packets, so a file can be framed only by its protocols.
    if (link != nullptr && link->code &&
        (!link->code->is_transport || (link->code->program.empty() && !link->interface->protocols.empty()))) {
        if (direction != Direction::read || options.commands) {
            throw std::runtime_error(fmt::format(
                "{} has code of its own, which can only read telemetry here; give --protocol", link->name()));
        }
        link_with_code_ = link;
        catalog_ = loaded->plugin.catalog;
        return;
    }
    link = link != nullptr && link->code && link->code->inner_protocols.empty() ? nullptr : link;
    stack_ = link != nullptr && (link->code || !link->protocols.empty())
                 ? link->make_writing_stack(definitions)
                 : stack_of(options.protocols.empty() ? std::vector<std::string>{"LENGTH 32 16 7"} : options.protocols,
                            definitions);
    if (options.commands) {
        stack_.reverse_directions();
    }
}

accessors::Bytes Framing::write(accessors::Bytes command) {
    const protocols::Label label{.time = gateway::wall_time()};
    const targets::Packet* definition =
        has_definitions_ ? lookup_.find(command, targets::PacketKind::command) : nullptr;
    return stack_.write(command, definition != nullptr ? gateway::outgoing_for(*definition, command, label)
                                                       : protocols::Outgoing{.label = label});
}

bool Framing::read(Input& input, const Handler& handle) {
    ReportingSink sink(input.name(), handle);
    const auto code = link_with_code_ != nullptr ? std::make_unique<CodeFraming>(
                                                       *link_with_code_, lookup_.for_protocols(false), catalog_, sink)
                                                 : nullptr;
    for (ByteView bytes = input.read(); !bytes.empty(); bytes = input.read()) {
        if (code ? !code->read(bytes) : !stack_.read(bytes, sink)) {
            complain(input.name() +
                     ": the rest is not read, since there is no sync pattern to find the next packet by");
            return false;
        }
    }
    code ? code->finish() : stack_.reset(sink);
    sink.summarise();
    has_lost_all_ = sink.has_lost_all();
    discarded_bytes_ = sink.discarded(is_of_radio_);
    counts_ = sink.counts();
    return true;
}

int deframe(const StreamOptions& options) {
    Framing framing(options, plugin_if_named(options).get(), Direction::read);
    Input input(options.file);
    const bool is_all_read = framing.read(input, [&options](ByteView packet, const protocols::Label& label) {
        if (options.json) {
            std::string line = fmt::format(R"({{"hex":"{}")", accessors::to_hex(packet));
            append_label_members(line, label);
            print(line += "}\n");
        } else if (!options.counts) {
            print(accessors::to_hex(packet) + "\n");
        }
    });
    if (options.counts && is_all_read) {
        print(to_json(framing.counts()) + "\n");
    }
    return is_all_read ? 0 : 1;
}

int frame(const StreamOptions& options) {
    Framing framing(options, plugin_if_named(options).get(), Direction::write);
    const bool all_framed = Input(options.file).for_each_line([&framing](std::string_view line) {
        print(framing.write(parse_hex_line(line)));
    });
    return all_framed ? 0 : 1;
}

}  // namespace groundgate::tools
