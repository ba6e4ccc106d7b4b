#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// A command's content while its parameters are written, be it binary or a document.
class CommandBuffer final : public ItemSource {
public:
    /// Starts from the template, or from zeros.
    explicit CommandBuffer(const Packet& command);
    /// Starts from a finished command.
    CommandBuffer(const Packet& command, ByteView bytes);

    // These throw ValueError.
    /// `value` after the parameter's write conversion.
    Value convert(const Item& parameter, const Value& value) const;
    void write(const Item& parameter, Value value);

    Bytes bytes() const;
    Value read(const ItemInput& input) const override;

private:
    const Packet& command_;
    Bytes bytes_;
    Value document_;
};

}  // namespace groundgate::targets
