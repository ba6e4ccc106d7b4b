#include "gateway/cosmos/request_fields.hpp"

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/redis/resp.hpp"

namespace groundgate::gateway {
namespace {

using accessors::printable;

[[noreturn]] void refuse(std::string_view problem) {
    throw targets::CommandError(fmt::format("Malformed request: {}", problem));
}

std::string read_name(const FieldLookup& field, std::string_view name) {
    const std::string_view text = field(name).value_or("");
    if (text.empty()) {
        refuse(fmt::format("it has no {}", name));
    }
    return accessors::to_upper(text);
}

bool read_flag(const FieldLookup& field, std::string_view name, bool fallback) {
    const std::string_view text = field(name).value_or("");
    const auto flag = accessors::is_nil_word(text) ? fallback : accessors::parse_boolean(text);
    if (!flag) {
        refuse(fmt::format("{} must be true or false, not '{}'", name, printable(text)));
    }
    return *flag;
}

accessors::Object read_parameters(const FieldLookup& field) {
    const auto text = field("cmd_params");
    if (!text) {
        refuse("it has no cmd_params");
    }
    if (text->size() > max_parameters_bytes) {
        refuse(fmt::format("cmd_params has over {} bytes", max_parameters_bytes));
    }
    accessors::Value parameters;
    try {
        parameters = accessors::parse_json_or_throw(*text, "cmd_params");
    } catch (const accessors::ValueError& error) {
        refuse(error.what());
    }
    if (parameters.get_if<accessors::Object>() == nullptr) {
        refuse("cmd_params must be a JSON object");
    }
    return std::move(parameters.become<accessors::Object>());
}

std::vector<std::string> read_waivers(const FieldLookup& field) {
    const auto text = field("waive");
    const accessors::Value list = text ? accessors::parse_json(*text).value_or(accessors::Value()) : accessors::Array();
    if (list.get_if<accessors::Array>() == nullptr) {
        refuse("waive must be a JSON list");
    }
    std::vector<std::string> waivers;
    for (const accessors::Value& waiver : list.elements()) {
        waivers.push_back(plain_text(waiver));
    }
    if (accessors::parse_boolean(field("validate").value_or("")) == false) {
        waivers.emplace_back(validator_waiver);
    }
    return waivers;
}

}  // namespace

CommandOrder read_request_fields(const FieldLookup& field) {
    constexpr std::size_t longest_text = 2000;
    const auto buffer = field("cmd_params") ? std::nullopt : field("cmd_buffer");
    if (buffer && (buffer->empty() || buffer->size() > accessors::max_packet_bytes)) {
        refuse(fmt::format("cmd_buffer must have 1 to {} bytes", accessors::max_packet_bytes));
    }
    // Without the type's name, g++ 12 destroys the request twice if a flag is refused.
    return {
        .request = targets::CommandRequest{.target_name = read_name(field, "target_name"),
                                           .command_name = buffer ? accessors::to_upper(field("cmd_name").value_or(""))
                                                                  : read_name(field, "cmd_name"),
                                           .parameters = buffer ? accessors::Object{} : read_parameters(field),
                                           .range_check = read_flag(field, "range_check", true),
                                           .raw = read_flag(field, "raw", false)},
        .buffer = std::optional<accessors::Bytes>(buffer),
        .is_manual = read_flag(field, "manual", false),
        .hazardous_check = read_flag(field, "hazardous_check", true),
        .log_message = read_flag(field, "log_message", true),
        .text = printable(field("cmd_string").value_or(""), longest_text),
        .username = printable(field("username").value_or("")),
        .waivers = read_waivers(field),
        .cop1 = read_flag(field, "bypass", false)       ? Cop1Use::bypass
                : read_flag(field, "needs_cop1", false) ? Cop1Use::required
                                                        : Cop1Use::if_there};
}

void append_request_entry(std::string& out, std::string_view stream, const CommandOrder& order) {
    const auto flag = [](bool value) { return value ? "true" : "false"; };
    const targets::CommandRequest& request = order.request;
    const std::string parameters = accessors::to_json(request.parameters);
    // clang-format off
    std::vector<std::string_view> words{"XADD", stream, "*",
                                        "target_name", request.target_name,
                                        "cmd_name", request.command_name,
                                        "cmd_params", parameters,
                                        "range_check", flag(request.range_check),
                                        "hazardous_check", flag(order.hazardous_check),
                                        "raw", flag(request.raw),
                                        "cmd_string", order.text,
                                        "username", order.username,
                                        "manual", flag(order.is_manual),
                                        "log_message", flag(order.log_message)};
    // clang-format on
    std::string waivers;
    if (!order.waivers.empty()) {
        waivers = accessors::to_json(accessors::Array(order.waivers.begin(), order.waivers.end()));
        words.insert(words.end(), {"waive", waivers});
    }
    if (order.cop1 != Cop1Use::if_there) {
        words.insert(words.end(), {order.cop1 == Cop1Use::bypass ? "bypass" : "needs_cop1", "true"});
    }
    append_request(out, words);
}

}  // namespace groundgate::gateway
