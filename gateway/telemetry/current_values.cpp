#include "gateway/telemetry/current_values.hpp"

#include <algorithm>
#include <utility>

#include "accessors/value_text.hpp"

namespace groundgate::gateway {

using targets::LimitsChange;
using targets::Packet;
using targets::StoredLimits;

CurrentValues::Type& CurrentValues::type_of(const Definitions& definitions, std::uint32_t packet_index) {
    return types_.get(definitions, packet_index, [this](const Packet& packet) {
        const bool has_values =
            packet.kind == targets::PacketKind::telemetry && packet.target_name != targets::unknown_name;
        return Type{.count_cell = tables_.cell(store_.keys.counts(packet.kind, packet.target_name), packet.name),
                    .values_cell = has_values
                                       ? &tables_.cell(store_.keys.current_values(packet.target_name), packet.name)
                                       : nullptr};
    });
}

void CurrentValues::observe(const SharedDefinitions& definitions, const Record& record, targets::PacketBytes& bytes) {
    Type& type = type_of(*definitions, record.packet_index);
    raise_count(type, record.count);
    if (type.values_cell != nullptr) {
        take(type, definitions, record, bytes, true);
    } else {
        type.receipt = {.time = record.time, .count = record.count};
    }
}

void CurrentValues::restore(const SharedDefinitions& definitions, const Record& record) {
    Type& type = type_of(*definitions, record.packet_index);
    raise_count(type, record.count);
    if (type.values_cell != nullptr && type.receipt.count == 0) {
        targets::PacketBytes bytes;
        bytes.assign(record.bytes);
        take(type, definitions, record, bytes, false);
    }
}

void CurrentValues::restore_count(const Definitions& definitions, std::uint32_t packet_index, std::uint64_t count) {
    raise_count(type_of(definitions, packet_index), count);
}

void CurrentValues::raise_count(Type& type, std::uint64_t count) {
    type.count = std::max(type.count, count);
    if (!std::exchange(type.is_listed, true)) {
        changed_.push_back(&type);
    }
}

void CurrentValues::take(Type& type, const SharedDefinitions& definitions, const Record& record,
                         targets::PacketBytes& bytes, bool is_news) {
    TypeDecoder& decoder = type.decoder;
    if (record.stored) {
        // It may move the limits states, or bring other definitions, and the current values must show neither.
        render_values(type);
    } else {
        type.latest = record.bytes;
        type.annex = record.annex;
        type.receipt = {.time = record.time, .count = record.count};
        type.arrival = ++arrivals_;
        type.has_new_values = true;
    }
    if (decoder.prepare(definitions, record, adjustments_)) {
        for (const auto& [item, cell] : type.limits_cells) {
            if (decoder.live().limits_state(item) == targets::LimitsState::none) {
                tables_.rewrite(*cell);
            }
        }
    }
    if (!decoder.live().has_limits() || (record.stored && decoder.stored_limits() == StoredLimits::disable)) {
        return;
    }
    if (record.stored && decoder.stored_limits() == StoredLimits::log) {
        for (const LimitsChange& change : decoder.decode(record, bytes).limits_changes()) {
            announce(type, change, record, bytes);
        }
        return;
    }
    const accessors::Value annex = annex_of(record.annex);
    decoder.live().check_limits(bytes, {.time = record.time, .count = record.count, .processed = &annex});
    for (const LimitsChange& change : decoder.live().limits_changes()) {
        show_change(type, change);
        if (is_news) {
            announce(type, change, record, bytes);
            on_limits_(type.decoder.packet(), change, record);
        }
    }
}

void CurrentValues::show_change(Type& type, const LimitsChange& change) {
    TableWriter::Cell*& cell = type.limits_cells[change.item->name];
    if (cell == nullptr) {
        const Packet& packet = type.decoder.packet();
        cell = &tables_.cell(store_.keys.current_limits(),
                             fmt::format("{}__{}__{}", packet.target_name, packet.name, change.item->name));
    }
    tables_.rewrite(*cell) = name_of(change.after);
}

void CurrentValues::announce(const Type& type, const LimitsChange& change, const Record& record,
                             targets::PacketBytes& bytes) {
    const Level level = is_red(change.after) ? Level::error : is_yellow(change.after) ? Level::warn : Level::info;
    if ((level == Level::info && !is_red(change.before) && !is_yellow(change.before)) || !alarms_.admit()) {
        return;
    }
    const Packet& packet = type.decoder.packet();
    const targets::Receipt receipt{.time = record.time, .count = record.count};
    store_.log.write({.level = level,
                      .message = fmt::format("{} {}{}{}", packet.full_name(), change.message(),
                                             record.stored ? ", in stored telemetry" : "", alarms_.note()),
                      .type = level == Level::error  ? "alert"
                              : level == Level::warn ? "notification"
                                                     : "log",
                      .packet_time = targets::PacketReader(packet, bytes, &receipt).packet_time()});
}

void CurrentValues::render() {
    for (Type* type : changed_) {
        type->is_listed = false;
        accessors::append_integer(tables_.rewrite(type->count_cell), type->count);
        render_values(*type);
    }
    changed_.clear();
}

void CurrentValues::render_values(Type& type) {
    if (std::exchange(type.has_new_values, false)) {
        bytes_.assign(type.latest);
        const accessors::Value annex = annex_of(type.annex);
        type.decoder.live().decode(bytes_, {type.receipt.time, type.receipt.count, &annex},
                                   targets::PacketDecoder::LimitsUse::show);
        type.decoder.live().append_json(tables_.rewrite(*type.values_cell));
        for (const std::string& problem : type.decoder.live().take_new_problems()) {
            store_.log.warn(alarms_, "{}", problem);
        }
    }
}

std::string_view CurrentValues::json(const Packet& packet) {
    const auto found = types_.all().find(type_name(packet));
    if (found == types_.all().end() || found->second.values_cell == nullptr) {
        return "";
    }
    render_values(found->second);
    return found->second.values_cell->value;
}

void CurrentValues::set_json(const Definitions& definitions, const Packet& packet, std::string_view text) {
    if (const Type& type = type_of(definitions, packet.index); type.values_cell != nullptr) {
        tables_.rewrite(*type.values_cell) = text;
    }
}

targets::Receipt CurrentValues::receipt(const Packet& packet) const {
    const auto found = types_.all().find(type_name(packet));
    return found != types_.all().end() ? found->second.receipt : targets::Receipt();
}

std::uint64_t CurrentValues::count(const Packet& packet) const {
    const auto found = types_.all().find(type_name(packet));
    return found != types_.all().end() ? found->second.count : 0;
}

bool CurrentValues::is_newer(const Packet& packet, const Packet& other) const {
    const auto order_of = [this](const Packet& own) {
        const auto found = types_.all().find(type_name(own));
        return std::pair(receipt(own).time.nanoseconds, found != types_.all().end() ? found->second.arrival : 0);
    };
    return order_of(packet) > order_of(other);
}

std::vector<CurrentValues::Alarm> CurrentValues::alarms() const {
    std::vector<Alarm> result;
    for (const auto& [name, type] : types_.all()) {
        for (const auto& [item, cell] : type.limits_cells) {
            if (cell->value.starts_with("RED") || cell->value.starts_with("YELLOW")) {
                result.push_back({type.decoder.packet().target_name, type.decoder.packet().name, item, cell->value});
            }
        }
    }
    return result;
}

std::optional<accessors::ByteView> CurrentValues::latest(const Packet& packet) const {
    const auto found = types_.all().find(type_name(packet));
    return found != types_.all().end() && !found->second.latest.empty()
               ? std::optional<accessors::ByteView>(found->second.latest)
               : std::nullopt;
}

}  // namespace groundgate::gateway
