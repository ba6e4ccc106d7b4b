#include "tools/cli/survey.hpp"

#include <algorithm>
#include <set>

namespace groundgate::tools {
namespace {

using targets::Item;
using targets::LeftOut;
using targets::Packet;

/// Where the conversion is, and why it cannot run. Nothing if it can.
std::optional<LeftOut> unsupported_in(const targets::Conversion* conversion, const Item& item) {
    const auto* lost = dynamic_cast<const targets::UnsupportedConversion*>(conversion);
    if (lost == nullptr) {
        return std::nullopt;
    }
    return LeftOut{LeftOut::Kind::item, item.name, lost->where().file ? lost->where() : item.where,
                   lost->reason().empty() ? "groundgate cannot work out its value" : lost->reason()};
}

std::optional<LeftOut> unwritable_in(const Packet& layout) {
    for (const Item& item : layout.items) {
        if (auto lost = item.record ? unwritable_in(*item.record) : unsupported_in(item.write_conversion.get(), item)) {
            return lost;
        }
    }
    return std::nullopt;
}

}  // namespace

Survey::Survey(const LoadedPlugin& loaded) : left_out(loaded.plugin.warnings.left_out) {
    std::set<std::string> hidden;
    std::erase_if(left_out, [&hidden](const LeftOut& part) {
        return part.kind == LeftOut::Kind::packet && !hidden.insert(part.what).second;
    });
    for (const Packet* packet : loaded.plugin.catalog->packets()) {
        if (packet->target_name == targets::unknown_name) {
            continue;
        }
        if (packet->kind == targets::PacketKind::command) {
            add_command(*packet);
        } else if (!hidden.contains(packet->full_name())) {
            add_telemetry(*packet);
        }
    }
    for (const gateway::LinkConfig& link : loaded.links) {
        if (link.obstacle.empty()) {
            ++links;
        } else {
            left_out.push_back({LeftOut::Kind::link, link.name(), link.interface->where, link.obstacle});
        }
    }
}

void Survey::add_command(const Packet& command) {
    const auto leave_out = [&](const targets::SourceLocation& where, std::string why) {
        left_out.push_back({LeftOut::Kind::command, command.full_name(), where, std::move(why)});
    };
    if (!command.obstacle.empty()) {
        leave_out(command.where, "it " + command.obstacle);
    } else if (const auto lost = unwritable_in(command)) {
        leave_out(lost->where, fmt::format("{} cannot be written: {}", lost->what, lost->why));
    } else if (std::ranges::all_of(command.constraints, [](const auto& own) { return own.condition != nullptr; })) {
        commands += command.is_virtual || command.disabled ? 0 : 1;
    }
}

void Survey::add_telemetry(const Packet& packet) {
    if (!packet.obstacle.empty() || packet.subpacket) {
        left_out.push_back({LeftOut::Kind::packet, packet.full_name(), packet.where,
                            packet.obstacle.empty() ? "only a SUBPACKETIZER could give it" : "it " + packet.obstacle});
        return;
    }
    packets += packet.is_virtual ? 0 : 1;
    add_null_items(packet, packet.full_name() + " ");
}

void Survey::add_null_items(const Packet& layout, const std::string& prefix) {
    for (const Item& item : layout.items) {
        if (auto lost = unsupported_in(item.read_conversion.get(), item)) {
            lost->what.insert(0, prefix);
            left_out.push_back(std::move(*lost));
        } else if (item.record) {
            add_null_items(*item.record, prefix + item.name + ".");
        }
    }
}

}  // namespace groundgate::tools
