#include "gateway/commanding/class_requests.hpp"

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/hosts/host.hpp"
#include "gateway/io/failure.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/conversions/hosted.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

void ClassRequests::serve(const Value& call, const std::string& user, const HostContext::Reply& reply) {
    if (call["call"].text() == "cmd") {
        send(call, user, reply);
    } else {
        reply(answer_from([&] { return read_item(call); }));
    }
}

void ClassRequests::read_command(const Value& call, CommandOrder& order) const {
    if (!call["data"].is_null()) {
        order.buffer = bytes_in(call, "data");
        order.checks_buffer = true;
        order.is_raw_write = call["target"].is_null();
        order.interface_name = call["interface"].text();
        order.request = {.target_name = accessors::to_upper(call["target"].text()),
                         .command_name = accessors::to_upper(call["packet"].text())};
        return;
    }
    const targets::CommandText text(call["text"].text());
    order.request = {.target_name = text.target_name(), .command_name = text.command_name()};
    order.request = text.to_request(find_command(*definitions_->catalog, text.target_name(), text.command_name()));
    order.request.parameters.insert(order.request.parameters.end(), call["parameters"].members().begin(),
                                    call["parameters"].members().end());
    order.request.raw = call["raw"].is_true();
}

void ClassRequests::send(const Value& call, const std::string& user, const HostContext::Reply& reply) {
    CommandOrder order;
    order.username = accessors::printable(user);
    order.log_message = !(call["log_message"] == Value(false));
    if (!call["made_at"].is_null()) {
        order.reached_at = Instant(Duration(std::max<std::int64_t>(call["made_at"].integer(), 0)));
    }
    if (call["validate"] == Value(false)) {
        order.waivers.emplace_back(validator_waiver);
    }
    const auto done = [reply](const CommandNote& note) {
        reply(note.outcome.is_written() ? Object{{"value", note.id}}
                                        : Object{{"error", describe_outcome(note.outcome)}});
    };
    if (const std::string problem = failure_from([&] { read_command(call, order); }); !problem.empty()) {
        dispatcher_.refuse(order, Outcome::refused(Refusal::invalid, problem), Now::read(), done);
    } else {
        dispatcher_.admit(order, Now::read(), done);
    }
}

const targets::Packet& ClassRequests::packet_with(const std::vector<std::string>& names) const {
    const targets::Target* target = names.size() == 3 ? definitions_->catalog->find(names[0]) : nullptr;
    const targets::Packet* found = target != nullptr ? target->telemetry.resolve(names[1]) : nullptr;
    if (target != nullptr && found == nullptr && names[1] == "LATEST") {
        std::optional<std::uint64_t> newest;
        for (const targets::Packet& packet : target->telemetry) {
            const CurrentPacket* current = packet.has_item(names[2]) ? current_values_.find(packet) : nullptr;
            const auto serial = current != nullptr && current->record() != nullptr
                                    ? std::optional(current->record()->serial)
                                    : std::nullopt;
            if (packet.has_item(names[2]) && (found == nullptr || serial > newest)) {
                found = &packet;
                newest = serial;
            }
        }
    }
    if (found == nullptr || !found->has_item(names[2])) {
        throw std::runtime_error(
            fmt::format("there is no item '{}'", accessors::printable(accessors::join(names, " "))));
    }
    return *found;
}

Value ClassRequests::read_item(const Value& call) const {
    const std::vector<std::string> names = accessors::split_words(accessors::to_upper(call["item"].text()));
    const targets::Packet& packet = packet_with(names);
    const targets::ItemName name{packet.target_name, packet.name, names[2]};
    CurrentPacket* current = current_values_.find(packet);
    const Value hosted_packet = packet.needs_host ? Value(accessors::Array{packet.target_name, packet.name}) : Value();
    if (current == nullptr || current->record() == nullptr) {
        return Object{{"value", Value()}, {"hosted_packet", hosted_packet}};
    }
    const std::string_view type = call["type"].text();
    const targets::ItemValues values = current->item(name.item);
    Value value = type == "RAW" ? values.raw : values.converted.value_or(values.raw);
    if (type != "RAW" && type != "CONVERTED" && !value.is_null()) {
        value = plain_text(values.formatted.value_or(value));
    }
    const Now now = Now::read();
    const LatestValues::Found found = values_.read({&name, 1}, true, now);
    const std::string doubt = found.quality.quality != Quality::live    ? "is stale: " + found.quality.why
                              : found.is_made_up || found.is_overridden ? "is overridden or injected"
                              : current->reception().has_bad_crc        ? "came with a bad CRC"
                                                                        : "";
    return Object{{"value", targets::with_time_tagged(std::move(value))},
                  {"doubt", doubt.empty() ? Value() : Value(name.text() + ' ' + doubt)},
                  {"age", to_seconds(found.quality.age)},
                  {"serial", current->record()->serial},
                  {"hosted_packet", hosted_packet}};
}

}  // namespace groundgate::gateway
