#pragma once

#include <memory>

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// A packet while it is being written. Each kind of accessor has its own. Everything here throws ValueError.
class Content {
public:
    virtual ~Content() = default;

    /// `item` is not DERIVED. For an array of records, `value` has the bytes of each.
    virtual void write(const Item& item, Value value) = 0;
    /// Writes text into a buffer that it need not fill. The buffer has the size that a length item of `count` states.
    virtual void write_in_room(const Item& item, Value value, std::int64_t /*count*/) { write(item, std::move(value)); }
    virtual Bytes bytes() const = 0;
    /// Whether reading bytes() gives each item what was written to it.
    virtual bool reads_back() const { return true; }
};

// Each starts from `bytes`, which are a finished packet or a template. With none it starts from nothing.
std::unique_ptr<Content> make_binary_content(const Packet& packet, std::optional<ByteView> bytes);
std::unique_ptr<Content> make_document_content(const Packet& packet, std::optional<ByteView> bytes);
/// For JSON, CBOR, XML or HTML.
std::unique_ptr<Content> make_document_content(Accessor accessor, std::optional<ByteView> bytes);
/// Wraps `outer`, the content of a binary packet, so that the documents in its STRUCTUREs can be written. With
/// `is_new`, each of those first gets its default. Pass false if `outer` holds a finished packet.
std::unique_ptr<Content> with_structures(const Packet& packet, std::unique_ptr<Content> outer, bool is_new);

}  // namespace groundgate::targets
