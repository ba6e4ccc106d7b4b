#include "gateway/hosts/write_conversions.hpp"

#include "accessors/text.hpp"
#include "gateway/hosts/packet_calls.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using accessors::Value;

void WriteConversions::use(const std::shared_ptr<HostContext>& context) {
    context_ = context;
    thread_ = std::this_thread::get_id();
    hosts_.emplace(context, "write conversions",
                   ClassHosts::Limits{.load = std::chrono::seconds(5), .call = std::chrono::milliseconds(500)});
}

Value WriteConversions::convert(const targets::PluginClass& conversion, const targets::Item& parameter,
                                const Value& value, targets::CommandBuffer& buffer) {
    constexpr int deepest = 8;
    if (thread_ != std::this_thread::get_id()) {
        throw accessors::ValueError("its write conversion cannot run within a read conversion or a processor");
    }
    if (depth_ >= deepest) {
        throw accessors::ValueError("its write conversion depends on itself");
    }
    const auto describe_packet = [&buffer] {
        Value message = packet_message(buffer.definition(), buffer.bytes());
        message.member("given") = buffer.read({.name = std::string(targets::given_values_name)});
        return message;
    };
    Value result;
    ++depth_;
    const std::string failure = failure_from([&] {
        result = hosts_.value().call(
            conversion,
            {"convert", object_key(conversion) + std::string(parameter.scope()), value, describe_packet, ++calls_},
            [&](const Value& call) { return serve(call, conversion, parameter.scope(), buffer); });
    });
    --depth_;
    if (!failure.empty()) {
        throw accessors::ValueError("its write conversion failed: " + failure);
    }
    return result;
}

Value WriteConversions::serve(const Value& call, const targets::PluginClass& conversion, std::string_view scope,
                              targets::CommandBuffer& buffer) {
    const std::string_view name = call["call"].text();
    if (name == "tlm") {
        Value answer;
        context_->serve(call, conversion.name, [&answer](Value own) { answer = std::move(own); });
        // A command must not be worked out from an old value, and the class cannot tell that it is one.
        if (const std::string problem =
                !error_in(answer).empty() ? error_in(answer) : std::string(answer["value"]["doubt"].text());
            !problem.empty()) {
            throw std::runtime_error(problem);
        }
        return answer["value"];
    }
    if (!call["current"].is_true()) {
        return answer_about_packets(call, context_->catalog ? &context_->catalog() : nullptr);
    }
    const Value scoped = in_scope(call, buffer.definition(), scope);
    if (name == "set_item") {
        set_item_in(scoped, buffer);
        return accessors::to_hex(buffer.bytes());
    }
    const accessors::Bytes content = buffer.bytes();
    targets::PacketBytes bytes;
    bytes.assign(content);
    return item_for(scoped, buffer.definition(), targets::PacketReader(buffer.definition(), bytes));
}

WriteConversions* write_conversions_of(const targets::PluginCode* code) {
    return code != nullptr ? dynamic_cast<WriteConversions*>(code->write_runner.get()) : nullptr;
}

}  // namespace groundgate::gateway
