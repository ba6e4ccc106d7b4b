#pragma once

#include <string>
#include <utility>

#include "targets/model/conversion.hpp"

// COSMOS's smaller conversions.

namespace groundgate::targets {

/// A 32-bit integer as dotted text, most significant byte first.
class IpReadConversion final : public Conversion {
public:
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;
};

class IpWriteConversion final : public Conversion {
public:
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;
};

class BitReverseConversion final : public Conversion {
public:
    explicit BitReverseConversion(int bits) : bits_(bits) {}

    /// Null for a number that needs more bits.
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    int bits_;
};

/// One result of one of the packet's processors, or 0 if it has none yet.
class ProcessorConversion final : public Conversion {
public:
    ProcessorConversion(std::string processor, std::string result)
        : processor_(std::move(processor)), result_(std::move(result)) {}

    const std::string& processor() const { return processor_; }
    const std::string& result() const { return result_; }
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    std::string processor_;
    std::string result_;
};

/// One of the items that every packet has, under another name.
class ReceiptConversion final : public Conversion {
public:
    ReceiptConversion(std::string class_name, std::string item_name)
        : class_name_(std::move(class_name)), input_{.name = std::move(item_name)} {}

    Value convert(const Value& /*value*/, const ItemSource& packet) const override { return packet.read(input_); }
    Value describe() const override { return Object{{"class", class_name_}}; }
    std::span<ItemInput> inputs() override { return {&input_, 1}; }

private:
    std::string class_name_;
    ItemInput input_;
};

}  // namespace groundgate::targets
