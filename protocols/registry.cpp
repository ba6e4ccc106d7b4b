#include "protocols/registry.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "protocols/arguments.hpp"
#include "protocols/length_protocol.hpp"

namespace groundgate::protocols {
namespace {

constexpr auto other_cosmos_protocols =
    std::to_array<std::string_view>({"BURST", "CMDRESPONSE", "COBS", "CRC", "FIXED", "IGNOREPACKET", "PREIDENTIFIED",
                                     "SLIP", "TEMPLATE", "TERMINATED"});

}  // namespace

std::unique_ptr<Protocol> make_protocol(std::span<const std::string> words) {
    if (words.empty()) {
        throw ProtocolError("a protocol starts with its name, as in LENGTH 32 16 7");
    }
    const std::string name = accessors::class_key(words.front());
    if (name != "LENGTH" && name != "LENGTHPROTOCOL") {
        const std::string shown = accessors::printable(words.front());
        if (name.ends_with("PROTOCOL") || std::ranges::count(other_cosmos_protocols, name) > 0) {
            throw UnsupportedProtocol(fmt::format("the protocol '{}' is not supported; LENGTH is", shown));
        }
        throw ProtocolError(fmt::format("there is no protocol '{}'; did you mean LENGTH?", shown));
    }
    Arguments arguments("LENGTH", words.subspan(1));
    auto protocol = std::make_unique<LengthProtocol>(arguments);
    arguments.boolean("allow empty data");  // A detail of how COSMOS polls its layers.
    arguments.finish();
    return protocol;
}

}  // namespace groundgate::protocols
