#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "targets/model/conversion.hpp"
#include "targets/script/syntax.hpp"

namespace groundgate::targets::script {

/// A conversion's code, checked in full when it is compiled: it calls only what is built in, keeps nothing from one
/// packet to the next, and reads only items whose names are known.
class Formula {
public:
    // Both throw ScriptError.
    /// The body of a GENERIC conversion.
    explicit Formula(const Source& code);
    /// The `call` of the class in a plugin's file, after its constructor has had `arguments`.
    Formula(const Source& file, std::string_view class_name, std::span<const std::string> arguments);

    std::span<ItemInput> inputs() { return inputs_; }
    /// Null where the language would raise an exception.
    Value evaluate(const Value& value, const ItemSource& packet) const;

private:
    class Binder;

    Language language_;
    std::unique_ptr<Arena> constants_;
    Program program_;
    std::size_t value_slot_ = 0;
    std::vector<ItemInput> inputs_;
};

}  // namespace groundgate::targets::script
