#pragma once

#include <optional>

#include "accessors/json_document.hpp"
#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// One packet's bytes, which are parsed as JSON at most once however many definitions and items look at them.
class PacketBytes {
public:
    /// The bytes must outlive their use here.
    void assign(ByteView bytes) {
        bytes_ = bytes;
        is_json_.reset();
    }

    ByteView view() const { return bytes_; }
    /// Whether the first byte that is not white space opens an object or an array.
    bool looks_like_json() const;
    bool is_json();
    std::string_view json_problem();

    /// An item that is not DERIVED, before any conversion. Null if it is absent. Reuses the storage of `out`.
    void read(const Item& item, Value& out);

private:
    ByteView bytes_;
    std::optional<bool> is_json_;
    accessors::JsonDocument document_;
};

/// Reads values from bytes whose definition is known.
class PacketReader final : public ItemSource {
public:
    PacketReader(const Packet& packet, PacketBytes& bytes) : packet_(packet), bytes_(bytes) {}

    /// For a DERIVED item, this is the result of its conversion.
    void read_raw(const Item& item, Value& out) const;

    /// `raw` after the item's read conversion: either `raw` itself, or `storage`.
    const Value& convert(const Item& item, const Value& raw, Value& storage) const;

    Value read(const ItemInput& input) const override;

private:
    const Packet& packet_;
    PacketBytes& bytes_;
};

}  // namespace groundgate::targets
