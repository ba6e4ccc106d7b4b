#pragma once

#include "targets/model/conversion.hpp"
#include "targets/script/formula.hpp"

namespace groundgate::targets {

/// A GENERIC conversion, or a plugin's own class.
class ScriptedConversion final : public Conversion {
public:
    static constexpr std::string_view generic_class = "GenericConversion";

    /// `description` has `class`, `language`, `source`, and for a class its `params`. Throws ScriptError, whose line
    /// is within the source.
    explicit ScriptedConversion(Value description);

    Value convert(const Value& value, const ItemSource& packet) const override {
        return formula_.evaluate(value, packet);
    }
    Value describe() const override { return description_; }
    std::span<ItemInput> inputs() override { return formula_.inputs(); }
    bool is_users_code() const override { return true; }

    /// What takes its place if it turns out to read what the interpreter cannot. Null unless code is allowed to run.
    std::shared_ptr<Conversion> stand_in;

private:
    Value description_;
    script::Formula formula_;
};

}  // namespace groundgate::targets
