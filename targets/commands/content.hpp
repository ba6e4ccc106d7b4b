#pragma once

#include <memory>

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// A packet of one accessor while it is written. Everything here throws ValueError.
class Content {
public:
    virtual ~Content() = default;

    /// `item` is not DERIVED.
    virtual void write(const Item& item, Value value) = 0;
    virtual Bytes bytes() const = 0;
    /// Whether reading bytes() gives each item what was written to it.
    virtual bool reads_back() const { return true; }
};

// Each starts from `bytes`, which are a finished packet or a template. With none it starts from nothing.
std::unique_ptr<Content> make_binary_content(const Packet& packet, std::optional<ByteView> bytes);
std::unique_ptr<Content> make_document_content(const Packet& packet, std::optional<ByteView> bytes);

}  // namespace groundgate::targets
