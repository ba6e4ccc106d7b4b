#include "targets/conversions/hosted.hpp"

namespace groundgate::targets {

HostedConversion::HostedConversion(std::shared_ptr<const PluginClass> code)
    : HostedConversion(Object{{"class", code->name},
                              {"params", Array(code->arguments.begin(), code->arguments.end())},
                              {"language", code->language},
                              {"hosted", true}}) {
    code_ = std::move(code);
}

Value HostedConversion::result_for(const Item& item, const Value& raw, const ItemSource& packet) {
    const Receipt* receipt = packet.receipt();
    if (receipt != nullptr && receipt->runner != nullptr) {
        return with_time_untagged(receipt->runner->convert(item, raw));
    }
    return receipt != nullptr && receipt->processed != nullptr
               ? with_time_untagged((*receipt->processed)[converted_key][item.name])
               : Value();
}

Value HostedConversion::convert(const Value& /*value*/, const ItemSource& packet) const {
    packet.receipt();  // A caller that has only the value learns from this that it needs the packet.
    return {};
}

Value with_time_tagged(Value value) {
    const auto* time = value.get_if<Time>();
    return time != nullptr ? Value(Object{{"json_class", "Time"}, {"raw", time->nanoseconds}}) : std::move(value);
}

Value with_time_untagged(Value value) {
    return value["json_class"].text() == "Time" ? Value(Time{value["raw"].integer()}) : std::move(value);
}

}  // namespace groundgate::targets
