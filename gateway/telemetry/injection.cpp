#include "gateway/telemetry/injection.hpp"

#include <algorithm>
#include <stdexcept>

#include "accessors/text.hpp"
#include "targets/commands/command_buffer.hpp"
#include "targets/commands/command_request.hpp"

namespace groundgate::gateway {
namespace {

using accessors::printable;
using accessors::to_upper;
using accessors::Value;

accessors::Bytes edited(const targets::Packet& packet, std::optional<accessors::ByteView> latest,
                        const Value& request) {
    targets::CommandBuffer buffer = latest ? targets::CommandBuffer(packet, latest) : targets::CommandBuffer(packet);
    for (const targets::Item& item : packet.items) {
        if (item.is_identifier()) {
            buffer.write(item, item.id_value);
        }
    }
    const bool is_raw = to_upper(request["type"].text()) == "RAW";
    for (const auto& [name, given] : request["item_hash"].members()) {
        const targets::Item& item = find_parameter(packet, name);
        const targets::State* state = is_raw || !given.to_bytes() ? nullptr : item.state_named(given.text());
        const Value& value = state != nullptr ? state->value : given;
        buffer.write(item, is_raw ? value : buffer.convert(item, value));
    }
    return buffer.bytes();
}

}  // namespace

void Injector::inject(const Value& request, std::uint16_t link) {
    const std::string target_name = to_upper(request["target_name"].text());
    const std::string packet_name = to_upper(request["packet_name"].text());
    const targets::Target* target = definitions_->catalog->find(target_name);
    const targets::Packet* packet = target != nullptr ? target->telemetry.find(packet_name) : nullptr;
    if (packet == nullptr) {
        throw std::runtime_error(
            fmt::format("Packet '{} {}' does not exist", printable(target_name), printable(packet_name)));
    }
    if (!recorder_.has_room()) {
        throw std::runtime_error("The journal is full");
    }
    const CurrentPacket* current = current_values_.find(*packet);
    const Record* last = current != nullptr && current->can_have_values() ? current->record() : nullptr;
    const accessors::Bytes bytes =
        edited(*packet, last != nullptr ? std::optional(last->bytes) : std::nullopt, request);
    // Current values never move backwards, so only stored telemetry can be backdated.
    const std::int64_t time = request["stored"].is_true() ? request["received_time"].integer() : 0;
    const accessors::Time now = wall_time();
    targets::PacketBytes content;
    content.assign(bytes);
    recorder_.add(
        definitions_,
        {.stored = request["stored"].is_true(),
         .link = link,
         .packet_index = packet->index,
         .time = now,
         .sender_time = time > 0 ? std::optional(accessors::Time{std::min(time, now.nanoseconds)}) : std::nullopt,
         .bytes = bytes,
         .extra = R"({"injected":true})"},
        content, {Origin::injection, Clock::now()});
}

}  // namespace groundgate::gateway
