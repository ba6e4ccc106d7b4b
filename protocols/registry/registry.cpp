#include "protocols/registry.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "protocols/ax25_protocol.hpp"
#include "protocols/burst_protocol.hpp"
#include "protocols/ccsds/cadu_protocol.hpp"
#include "protocols/ccsds/cltu_protocol.hpp"
#include "protocols/ccsds/frames_protocol.hpp"
#include "protocols/ccsds/tc_frames_protocol.hpp"
#include "protocols/cfs_protocols.hpp"
#include "protocols/crc_protocol.hpp"
#include "protocols/csp_protocol.hpp"
#include "protocols/kiss_protocol.hpp"
#include "protocols/length_protocol.hpp"
#include "protocols/named_protocols.hpp"
#include "protocols/query_protocols.hpp"
#include "protocols/stuffing_protocols.hpp"

namespace groundgate::protocols {
namespace {

template <typename Class>
std::unique_ptr<Protocol> make(Arguments& arguments, const Definitions& definitions) {
    if constexpr (std::is_constructible_v<Class, Arguments&, Definitions>) {
        return std::make_unique<Class>(arguments, definitions);
    } else if constexpr (std::is_constructible_v<Class, Arguments&>) {
        return std::make_unique<Class>(arguments);
    } else {
        return std::make_unique<Class>();
    }
}

struct Entry {
    std::string_view name;
    std::unique_ptr<Protocol> (*make)(Arguments&, const Definitions&);
};

constexpr auto entries = std::to_array<Entry>({
    {"BURST", make<BurstProtocol>},
    {"CCSDS_SEQUENCE", make<CcsdsSequenceProtocol>},
    {"CFS_CHECKSUM", make<CfsChecksumProtocol>},
    {"CMD_RESPONSE", make<CommandResponseProtocol>},
    {"COBS", make<CobsProtocol>},
    {"CRC", make<CrcProtocol>},
    {"FIXED", make<FixedProtocol>},
    {"IGNORE_PACKET", make<IgnorePacketProtocol>},
    {"LENGTH", make<LengthProtocol>},
    {"PREIDENTIFIED", make<PreidentifiedProtocol>},
    {"SLIP", make<SlipProtocol>},
    {"TEMPLATE", make<TemplateProtocol>},
    {"TERMINATED", make<TerminatedProtocol>},
});

template <typename Class, auto... Kind>
std::unique_ptr<Protocol> make_layer(NamedArguments& arguments) {
    return std::make_unique<Class>(Kind..., arguments);
}

struct LayerEntry {
    std::string_view name;
    std::unique_ptr<Protocol> (*make)(NamedArguments&);
};

constexpr auto layer_entries = std::to_array<LayerEntry>({
    {"AOS_FRAMES", make_layer<ccsds::FramesProtocol, ccsds::FrameKind::aos>},
    {"AX25", make_layer<Ax25Protocol>},
    {"CADU", make_layer<ccsds::CaduProtocol>},
    {"CLTU", make_layer<ccsds::CltuProtocol>},
    {"CSP", make_layer<CspProtocol>},
    {"KISS", make_layer<KissProtocol>},
    {"TC_FRAMES", make_layer<ccsds::TcFramesProtocol>},
    {"TM_FRAMES", make_layer<ccsds::FramesProtocol, ccsds::FrameKind::tm>},
    {"USLP_FRAMES", make_layer<ccsds::FramesProtocol, ccsds::FrameKind::uslp>},
});

const LayerEntry* find_layer(std::string_view name) {
    const auto* found = std::ranges::find(layer_entries, accessors::to_upper(name), &LayerEntry::name);
    return found != layer_entries.end() ? found : nullptr;
}

bool goes_by(const Entry& entry, const std::string& key) {
    const std::string own = accessors::class_key(entry.name);
    return key == own || key == own + "PROTOCOL";
}

}  // namespace

bool is_built_in(std::string_view name) {
    return std::ranges::any_of(entries,
                               [key = accessors::class_key(name)](const Entry& entry) { return goes_by(entry, key); });
}

bool is_space_link_layer(std::string_view name) {
    return find_layer(name) != nullptr;
}

std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words, const Definitions& definitions) {
    if (words.empty()) {
        throw ProtocolError("a protocol starts with its name, as in LENGTH 32 16 7");
    }
    if (const LayerEntry* layer = find_layer(words.front())) {
        NamedArguments arguments(layer->name, words.subspan(1));
        auto protocol = layer->make(arguments);
        arguments.finish();
        return protocol;
    }
    const std::string key = accessors::class_key(words.front());
    std::vector<std::string> names;
    for (const Entry& entry : entries) {
        if (goes_by(entry, key)) {
            Arguments arguments(entry.name, words.subspan(1));
            auto protocol = entry.make(arguments, definitions);
            arguments.boolean("allow empty data");  // A detail of how COSMOS polls its layers.
            arguments.finish();
            return protocol;
        }
        names.emplace_back(entry.name);
    }
    for (const LayerEntry& layer : layer_entries) {
        names.emplace_back(layer.name);
    }
    const std::string shown = accessors::printable(words.front());
    if (key.ends_with("PROTOCOL") || shown.ends_with(".rb") || shown.ends_with(".py")) {
        throw UnsupportedProtocol(fmt::format("groundgate cannot run the protocol '{}'", shown));
    }
    throw UnknownProtocol(fmt::format("there is no protocol '{}'; there are {}", shown, accessors::join(names, ", ")));
}

}  // namespace groundgate::protocols
