#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "accessors/cbor.hpp"
#include "accessors/json_document.hpp"
#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// One packet's bytes, which are parsed as each kind of document at most once, however many definitions and items
/// look at them.
class PacketBytes {
public:
    /// The bytes must outlive their use here.
    void assign(ByteView bytes) {
        bytes_ = bytes;
        is_json_.reset();
        others_.reset();
    }
    ByteView view() const { return bytes_; }

    /// By the first byte that is not white space.
    bool looks_like(Accessor accessor) const;
    /// Why the bytes are not the kind of document that `packet` is, as in `not JSON (it is empty)`, or nothing.
    std::string problem_as(const Packet& packet);

    /// An item that is not DERIVED, before any conversion. Null if it is absent. Reuses the storage of `out`.
    void read(const Item& item, Value& out);

private:
    struct OtherDocuments {
        std::optional<accessors::CborDocument> cbor;
        std::array<std::optional<accessors::MarkupDocument>, 2> markup;
    };

    bool is_json();
    OtherDocuments& others();
    const accessors::CborDocument& cbor();
    const accessors::MarkupDocument& markup(Accessor accessor);
    std::string text_problem(const Packet& packet);
    void read_document(const Item& item, Value& out);

    ByteView bytes_;
    std::optional<bool> is_json_;
    accessors::JsonDocument json_;
    std::unique_ptr<OtherDocuments> others_;
};

}  // namespace groundgate::targets
