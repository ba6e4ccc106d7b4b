#include "tools/cli/framing.hpp"

#include <algorithm>
#include <optional>

#include "accessors/text.hpp"
#include "protocols/registry.hpp"

namespace groundgate::tools {
namespace {

using accessors::ByteView;
using protocols::Direction;
using protocols::ProtocolStack;

ProtocolStack stack_of(const std::vector<std::string>& descriptions) {
    ProtocolStack stack;
    for (const std::string& description : descriptions) {
        try {
            stack.add(protocols::make_protocol(accessors::split_words(description)));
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
        if (std::ranges::count(mapped, target, &targets::MappedTarget::name) > 0) {
            return &link;
        }
    }
    return nullptr;
}

class ReportingSink final : public protocols::PacketSink {
public:
    ReportingSink(const std::string& input_name, const std::function<void(ByteView)>& handle)
        : input_name_(input_name), handle_(handle) {}

    void on_packet(ByteView packet) override {
        ++packets_;
        handle_(packet);
    }

    void on_drop(const protocols::Drop& drop) override {
        discarded_ += drop.size;
        if (++drops_ <= most_reported || drop.out_of_step) {
            complain(fmt::format("{}: after packet {}: {}: {}", input_name_, packets_, name_of(drop.reason),
                                 drop.detail.empty() ? fmt::format("{} bytes discarded", drop.size) : drop.detail));
        }
    }

    void summarise() const {
        if (drops_ > most_reported) {
            complain(fmt::format("{}: {} bytes discarded in all, in {} places", input_name_, discarded_, drops_));
        }
    }

private:
    static constexpr std::uint64_t most_reported = 10;

    const std::string& input_name_;
    const std::function<void(ByteView)>& handle_;
    std::uint64_t packets_ = 0;
    std::uint64_t drops_ = 0;
    std::uint64_t discarded_ = 0;
};

ProtocolStack standalone_stack(const StreamOptions& options, Direction direction) {
    std::optional<LoadedPlugin> loaded;
    if (options.plugin.folder.empty() != options.target.empty()) {
        throw UsageError("--plugin and --target go together");
    }
    if (!options.target.empty()) {
        loaded.emplace(options.plugin);
    }
    return choose_stack(options, loaded ? &*loaded : nullptr, direction);
}

}  // namespace

ProtocolStack choose_stack(const StreamOptions& options, const LoadedPlugin* loaded, Direction direction) {
    if (!options.protocols.empty()) {
        return stack_of(options.protocols);
    }
    const bool has_target = loaded != nullptr && !options.target.empty();
    const gateway::LinkConfig* link =
        has_target ? link_of(*loaded, loaded->target(options.target).name, direction) : nullptr;
    if (link != nullptr && !link->obstacle.empty()) {
        throw std::runtime_error(fmt::format("{}: {}; give --protocol", link->name(), link->obstacle));
    }
    return link != nullptr && !link->protocols.empty() ? link->make_stack() : stack_of({"LENGTH 32 16 7"});
}

bool read_packets(Input& input, ProtocolStack& stack, const std::function<void(ByteView)>& handle) {
    ReportingSink sink(input.name(), handle);
    for (ByteView bytes = input.read(); !bytes.empty(); bytes = input.read()) {
        if (!stack.read(bytes, sink)) {
            complain(input.name() +
                     ": the rest is not read, since there is no sync pattern to find the next packet by");
            return false;
        }
    }
    stack.reset(sink);
    sink.summarise();
    return true;
}

accessors::Bytes parse_hex_line(std::string_view line) {
    auto packet = accessors::from_hex(line);
    if (!packet || packet->size() > accessors::max_packet_bytes) {
        throw std::runtime_error(
            packet ? fmt::format("a packet has at most {} bytes", accessors::max_packet_bytes)
                   : fmt::format("'{}' is not pairs of hexadecimal digits", accessors::printable(line, 40)));
    }
    return std::move(*packet);
}

int deframe(const StreamOptions& options) {
    ProtocolStack stack = standalone_stack(options, Direction::read);
    Input input(options.file);
    return read_packets(input, stack, [](ByteView packet) { print(accessors::to_hex(packet) + "\n"); }) ? 0 : 1;
}

int frame(const StreamOptions& options) {
    const ProtocolStack stack = standalone_stack(options, Direction::write);
    const bool all_framed = Input(options.file).for_each_line([&stack](std::string_view line) {
        accessors::Bytes packet = parse_hex_line(line);
        print(stack.write(packet));
    });
    return all_framed ? 0 : 1;
}

}  // namespace groundgate::tools
