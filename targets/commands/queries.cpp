#include "targets/commands/queries.hpp"

#include <algorithm>

#include "accessors/coercion.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/command_buffer.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

const Item& item_named(const Packet& packet, std::string_view name) {
    const Item* item = packet.find(name);
    if (item == nullptr) {
        throw ValueError(fmt::format("{} has no item {}", packet.full_name(), accessors::printable(name)));
    }
    return *item;
}

Value raw_value(const Packet& packet, ByteView content, const Item& item) {
    PacketBytes bytes;
    bytes.assign(content);
    Value value;
    PacketReader(packet, bytes).read_within(item, value, accessors::max_packet_bytes);
    return value;
}

std::string text_if_present(const Packet& command, ByteView bytes, std::string_view name) {
    const Item* item = command.find(name);
    return item != nullptr ? std::string(accessors::trim(raw_value(command, bytes, *item).text())) : "";
}

/// `text` is that of the parameter `holder`, and each `<NAME>` in it stands for the value of another.
std::string filled_in(const Packet& command, ByteView bytes, std::string_view text, std::string_view holder) {
    const accessors::TextTemplate pattern(text);
    std::vector<std::string> values;
    for (const std::string& name : pattern.names()) {
        const Value value = raw_value(command, bytes, item_named(command, name));
        if (value.is_null()) {
            throw ValueError(fmt::format("{} has no value for {}", name, holder));
        }
        values.push_back(plain_text(value));
    }
    return pattern.fill(values);
}

}  // namespace

std::string templated_text(const Packet& command, ByteView bytes) {
    return filled_in(command, bytes, raw_value(command, bytes, item_named(command, "CMD_TEMPLATE")).text(),
                     "CMD_TEMPLATE");
}

std::optional<ExpectedReply> ExpectedReply::of(const Packet& command, ByteView bytes, bool uses_templates) {
    ExpectedReply reply;
    std::optional<PacketName> name = uses_templates ? std::nullopt : command.response;
    if (uses_templates) {
        const std::string pattern = text_if_present(command, bytes, "RSP_TEMPLATE");
        if (const std::string packet = text_if_present(command, bytes, "RSP_PACKET");
            !packet.empty() && !pattern.empty()) {
            name = {command.target_name, accessors::to_upper(filled_in(command, bytes, packet, "RSP_PACKET"))};
            reply.pattern_.emplace(pattern);
        }
    }
    if (!name) {
        return std::nullopt;
    }
    reply.name_ = *name;
    return reply;
}

const Packet* ExpectedReply::find_in(const Catalog& catalog) const {
    const Target* target = catalog.find(name_.target);
    return target != nullptr ? target->telemetry.find(name_.packet) : nullptr;
}

const Packet& ExpectedReply::packet_in(const Catalog& catalog) const {
    if (find_in(catalog) == nullptr) {
        throw ValueError(
            fmt::format("its reply, {} {}, is not defined", name_.target, accessors::printable(name_.packet)));
    }
    return *find_in(catalog);
}

bool ExpectedReply::could_be(const Catalog& catalog, ByteView received) const {
    const Packet* packet = find_in(catalog);
    return pattern_ || packet == nullptr || std::ranges::all_of(packet->items, [&](const Item& item) {
               return !item.is_identifier() || raw_value(*packet, received, item) == item.id_value;
           });
}

Bytes ExpectedReply::to_packet(const Catalog& catalog, ByteView received) const {
    const Packet& packet = packet_in(catalog);
    if (!pattern_) {
        PacketBytes bytes;
        bytes.assign(received);
        if (const std::string problem = bytes.problem_as(packet); !problem.empty()) {
            throw ValueError("it is " + problem);
        }
        return Bytes(received);
    }
    const auto values = pattern_->match(received);
    if (!values) {
        throw ValueError("it is not like RSP_TEMPLATE");
    }
    CommandBuffer buffer(packet);
    for (const Item& item : packet.items) {
        if (item.is_identifier()) {
            buffer.write(item, item.id_value);
        }
    }
    for (std::size_t index = 0; index < values->size(); ++index) {
        const Item& item = item_named(packet, pattern_->names()[index]);
        const std::string& text = (*values)[index];
        const State* state = item.state_named(accessors::trim(text));
        // Instruments write whole numbers as 1.000E+00 too.
        const Value number = item.field.is_number() ? accessors::parse_reading(text) : Value();
        buffer.write(item, !number.is_null()                            ? number
                           : state != nullptr && !item.field.is_bytes() ? state->value
                                                                        : Value(text));
    }
    return buffer.bytes();
}

}  // namespace groundgate::targets
