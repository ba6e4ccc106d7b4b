#pragma once

#include <memory>

#include "targets/commands/content.hpp"

namespace groundgate::targets {

/// A command's content while its parameters are written, be it binary or a document. Everything throws ValueError.
class CommandBuffer final : public ItemSource {
public:
    /// Starts from the template, or from zeros.
    explicit CommandBuffer(const Packet& command);
    /// Starts from a finished command.
    CommandBuffer(const Packet& command, std::optional<ByteView> bytes);

    /// `value` after the parameter's write conversion.
    Value convert(const Item& parameter, const Value& value) const;
    /// The same, but a hosted conversion can run too, and that may write other parameters.
    Value convert(const Item& parameter, const Value& value);
    void write(const Item& parameter, Value value);
    /// See Content::write_in_room().
    void write_in_room(const Item& parameter, Value value, std::int64_t count) {
        content_->write_in_room(parameter, std::move(value), count);
    }
    /// What conversions see as `given_values`. It must outlive this.
    void set_given(const Object& parameters) { given_ = &parameters; }

    Bytes bytes() const { return content_->bytes(); }
    const Packet& definition() const { return command_; }
    /// False if the bytes are ambiguous: a reader could find other values in them than were written.
    bool reads_back() const { return content_->reads_back(); }
    Value read(const ItemInput& input) const override;
    void report(std::string_view problem) const override { problem_ = problem; }

private:
    const Packet& command_;
    std::unique_ptr<Content> content_;
    const Object* given_ = nullptr;
    mutable std::string problem_;
};

}  // namespace groundgate::targets
