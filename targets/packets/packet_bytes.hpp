#pragma once

#include <array>
#include <limits>
#include <map>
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
    /// Forgets them, and gives back what a large document took.
    void reset() {
        assign({});
        json_.reset();
    }

    ByteView view() const { return bytes_; }
    /// Some of these bytes, as a document of their own, which is likewise parsed once.
    PacketBytes& part(ByteView bytes);

    /// By the first byte that is not white space.
    bool looks_like(Accessor accessor) const;
    /// Why the bytes are not the kind of document that `packet` is, as in `not JSON (it is empty)`, or nothing.
    std::string problem_as(const Packet& packet);

    /// An item that is not DERIVED, before any conversion. Null if it is absent. Reuses the storage of `out`.
    void read(const Item& item, Value& out) { read_within(item, out, std::numeric_limits<std::size_t>::max()); }
    /// The same. False, and null, if a document's item has more than `most_values`, or its path would take too long.
    bool read_within(const Item& item, Value& out, std::size_t most_values);
    /// For a document's item: the elements that read() would give it.
    accessors::Walk for_each_element(const Item& item, const accessors::ElementVisitor& visit, std::size_t most_values);

private:
    struct OtherDocuments {
        std::optional<accessors::CborView> cbor;
        std::array<std::optional<accessors::MarkupDocument>, 2> markup;
        std::map<const accessors::XPath*, std::optional<Value>>
            found;  ///< Only in a long text, where each search takes long.
        std::map<std::pair<const char*, std::size_t>, std::unique_ptr<PacketBytes>> parts;
        const accessors::TextTemplate* matched = nullptr;
        std::optional<std::vector<std::string>> matches;
    };

    bool is_json();
    OtherDocuments& others();
    accessors::CborView& cbor();
    /// Null unless the item is in JSON, and so are the bytes.
    const accessors::JsonPath* json_path_of(const Item& item);
    const accessors::MarkupDocument& markup(Accessor accessor);
    /// Nothing if the search would take too long.
    std::optional<Value> find_in_markup(const Item& item, const accessors::XPath& path);
    const std::optional<std::vector<std::string>>& match(const accessors::TextTemplate& pattern);
    std::string text_problem(const Packet& packet);
    bool read_document(const Item& item, Value& out, std::size_t most_values);

    ByteView bytes_;
    std::optional<bool> is_json_;
    accessors::JsonDocument json_;
    std::unique_ptr<OtherDocuments> others_;
};

}  // namespace groundgate::targets
