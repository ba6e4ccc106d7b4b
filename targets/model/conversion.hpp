#pragma once

#include <span>
#include <string>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// Another item of the same packet, which a conversion reads.
struct ItemInput {
    std::string name;
    bool converted = false;
    std::size_t index = 0;  ///< Among the packet's items. Set once the packet is complete.
};

class ItemSource {
public:
    virtual ~ItemSource() = default;
    virtual Value read(const ItemInput& input) const = 0;
};

/// Turns a raw value into an engineering value, or the other way round.
class Conversion {
public:
    virtual ~Conversion() = default;

    /// Null if there is no answer, as for an input that is missing or of the wrong type.
    virtual Value convert(const Value& value, const ItemSource& packet) const = 0;

    /// The form that COSMOS keeps in Redis: `class`, `params` and the type of the result.
    virtual Value describe() const = 0;

    virtual std::span<ItemInput> inputs() { return {}; }
};

/// Stands in for code that groundgate cannot run. Its result is never guessed.
class UnsupportedConversion final : public Conversion {
public:
    explicit UnsupportedConversion(std::string class_name) : class_name_(std::move(class_name)) {}

    Value convert(const Value& /*value*/, const ItemSource& /*packet*/) const override { return {}; }
    Value describe() const override { return Object{{"class", class_name_}}; }

private:
    std::string class_name_;
};

}  // namespace groundgate::targets
