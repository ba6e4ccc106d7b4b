#pragma once

#include "targets/model/plugin_code.hpp"

namespace groundgate::targets {

/// Among a packet's processor results: those of its hosted conversions, by item. No processor can have this name.
inline constexpr std::string_view converted_key = "{CONVERTED}";

/// A conversion that runs in the real language, in a child process. A read conversion runs once, when its packet comes.
/// From then on its result is in the packet's Receipt, so a stored definition needs no code.
class HostedConversion final : public Conversion {
public:
    explicit HostedConversion(std::shared_ptr<const PluginClass> code);
    /// From what describe() gave.
    explicit HostedConversion(Value description) : Conversion(true), description_(std::move(description)) {}

    /// Null in a stored definition.
    const std::shared_ptr<const PluginClass>& code() const { return code_; }
    /// For all of the item: each element of an array is converted.
    static Value result_for(const Item& item, const Value& raw, const ItemSource& packet);

    /// A value alone does not tell the result, so this is always null.
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override { return description_; }
    bool is_users_code() const override { return true; }

private:
    Value description_;
    std::shared_ptr<const PluginClass> code_;
};

/// Null unless it is hosted.
inline const HostedConversion* as_hosted(const std::shared_ptr<Conversion>& conversion) {
    return conversion && conversion->is_hosted() ? static_cast<const HostedConversion*>(conversion.get()) : nullptr;
}

// JSON has no times, so those that go to or come from a plugin's code are {"json_class":"Time","raw":NANOSECONDS}.
Value with_time_tagged(Value value);
Value with_time_untagged(Value value);

}  // namespace groundgate::targets
