#include <cstdlib>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "protocols/ccsds/downlink_status.hpp"
#include "protocols/registry.hpp"
#include "test/fuzz/targets.hpp"

namespace groundgate::fuzz {
namespace {

/// Aborts if a layer says anything of a packet that is not JSON.
struct SpaceLink : protocols::PacketSink {
    /// Throws ProtocolError.
    explicit SpaceLink(std::string_view layers) {
        for (int count = 0; count < 4 && !layers.empty(); ++count) {
            const std::vector<std::string> words = accessors::split_words(layers.substr(0, layers.find('|')));
            if (words.empty() || !protocols::is_space_link_layer(words.front())) {
                throw protocols::ProtocolError("another target has that");
            }
            stack.add(protocols::make_protocol(words));
            layers.remove_prefix(std::min(layers.find('|'), layers.size() - 1) + 1);
        }
    }

    void on_packet(accessors::ByteView packet, const protocols::Label& label) override {
        if (packet.empty() || (!label.extra.empty() && !accessors::parse_json(label.extra))) {
            std::abort();
        }
        packets.emplace_back(packet).append(label.extra);
    }
    void on_drop(const protocols::Drop& drop) override {
        if (drop.size == 0 || drop.size != drop.bytes.size()) {
            std::abort();
        }
    }
    protocols::ccsds::DownlinkStatus* downlink() override { return &status; }

    void read(accessors::ByteView bytes, std::size_t piece, bool is_whole = false) {
        for (std::size_t start = 0; start < bytes.size(); start += piece) {
            static_cast<void>(stack.read(bytes.substr(start, piece), *this, {.is_whole = is_whole}));
        }
        stack.reset(*this);
    }

    protocols::ProtocolStack stack;
    protocols::ccsds::DownlinkStatus status;
    std::vector<accessors::Bytes> packets;
};

}  // namespace

void space_link(std::string_view input) {
    const std::string_view layers = input.substr(0, input.find('\n'));
    const accessors::ByteView bytes = input.substr(std::min(layers.size() + 1, input.size()));
    if (layers.empty()) {
        return;
    }
    try {
        SpaceLink at_once(layers);
        SpaceLink in_pieces(layers);
        at_once.read(bytes, bytes.size());
        in_pieces.read(bytes, 3);
        // These two take each piece for a whole frame.
        const std::string first =
            accessors::to_upper(accessors::split_words(layers.substr(0, layers.find('|'))).front());
        if (first != "AX25" && first != "CSP" && at_once.packets != in_pieces.packets) {
            std::abort();
        }
        SpaceLink datagrams(layers);
        datagrams.read(bytes, bytes.size(), true);
        // Each layer may make one frame of every byte, so that the bytes for the wire grow fast.
        accessors::Bytes packet(bytes.substr(0, 40));
        const accessors::Bytes wire = datagrams.stack.write(packet);
        datagrams.read(accessors::ByteView(wire).substr(0, 1 << 16), 1 << 16);
    } catch (const protocols::ProtocolError&) {
        return;
    }
}

}  // namespace groundgate::fuzz
