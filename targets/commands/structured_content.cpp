#include <map>

#include "targets/commands/content.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

/// Writing an item of a structure changes that document, and then its BLOCK.
class StructuredContent final : public Content {
public:
    StructuredContent(const Packet& packet, std::unique_ptr<Content> outer)
        : packet_(packet), outer_(std::move(outer)) {}

    void write(const Item& item, Value value) override {
        if (!item.is_in_structure()) {
            documents_.erase(&item);
            outer_->write(item, std::move(value));
            return;
        }
        const Item& block = packet_.items[item.structure.index];
        std::unique_ptr<Content>& document = documents_[&block];
        if (!document) {
            const Bytes all = bytes();
            PacketBytes content;
            content.assign(all);
            const ByteView present = PacketReader(packet_, content).bytes_of(block).value_or("");
            const bool is_blank = present.find_first_not_of('\0') == ByteView::npos;
            document = make_document_content(item.accessor, is_blank ? std::nullopt : std::optional(present));
        }
        document->write(item, std::move(value));
        outer_->write(block, Blob{document->bytes()});
    }

    Bytes bytes() const override { return outer_->bytes(); }
    bool reads_back() const override { return outer_->reads_back(); }

private:
    const Packet& packet_;
    std::unique_ptr<Content> outer_;
    std::map<const Item*, std::unique_ptr<Content>> documents_;  ///< By their blocks.
};

}  // namespace

std::unique_ptr<Content> with_structures(const Packet& packet, std::unique_ptr<Content> outer, bool is_new) {
    const Item* last_block = nullptr;
    for (const Item& item : packet.items) {
        const Item* block = item.is_in_structure() ? &packet.items[item.structure.index] : last_block;
        if (block != std::exchange(last_block, block) && is_new) {
            outer->write(*block, Blob{Bytes(block->default_value.text())});
        }
    }
    return last_block != nullptr ? std::make_unique<StructuredContent>(packet, std::move(outer)) : std::move(outer);
}

}  // namespace groundgate::targets
