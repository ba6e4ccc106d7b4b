#include "protocols/registry.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "protocols/burst_protocol.hpp"
#include "protocols/cfs_protocols.hpp"
#include "protocols/crc_protocol.hpp"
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

bool goes_by(const Entry& entry, const std::string& key) {
    const std::string own = accessors::class_key(entry.name);
    return key == own || key == own + "PROTOCOL";
}

}  // namespace

bool is_built_in(std::string_view name) {
    return std::ranges::any_of(entries,
                               [key = accessors::class_key(name)](const Entry& entry) { return goes_by(entry, key); });
}

std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words, const Definitions& definitions) {
    if (words.empty()) {
        throw ProtocolError("a protocol starts with its name, as in LENGTH 32 16 7");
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
    const std::string shown = accessors::printable(words.front());
    if (key.ends_with("PROTOCOL") || shown.ends_with(".rb") || shown.ends_with(".py")) {
        throw UnsupportedProtocol(fmt::format("groundgate cannot run the protocol '{}'", shown));
    }
    throw UnknownProtocol(fmt::format("there is no protocol '{}'; there are {}", shown, accessors::join(names, ", ")));
}

}  // namespace groundgate::protocols
