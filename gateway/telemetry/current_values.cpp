#include "gateway/telemetry/current_values.hpp"

#include <algorithm>
#include <map>

#include "gateway/io/failure.hpp"
#include "gateway/settings/settings_cursor.hpp"

namespace groundgate::gateway {

using targets::LimitsChange;
using targets::Packet;

CurrentPacket& CurrentValues::changing(const Definitions& definitions, std::uint32_t packet_index) {
    CurrentPacket& type = types_.get(
        definitions, packet_index, [this](const Packet& packet) { return CurrentPacket(packet, types_.all().size()); });
    if (!std::exchange(type.is_listed, true)) {
        changed_.push_back(&type);
    }
    return type;
}

CurrentValues::Judgement CurrentValues::observe(const SharedDefinitions& definitions, const Record& record,
                                                const Settings& settings, targets::PacketBytes& bytes,
                                                const Reception& reception) {
    CurrentPacket& type = changing(*definitions, record.packet_index);
    type.count = std::max(type.count, record.count);
    const targets::PacketDecoder* checker = type.take(definitions, record, settings, bytes);
    if (!record.stored) {
        type.note_reception(reception);
    }
    if (checker == nullptr) {
        return {};
    }
    for (const LimitsChange& change : checker->limits_changes()) {
        announce(type.definition(), change, record, bytes);
    }
    const bool is_live =
        !record.stored || definitions->catalog->find(type.target)->stored_limits == targets::StoredLimits::process;
    return {.packet = &type.definition(),
            .checker = checker,
            .live_changes = is_live ? checker->limits_changes() : std::span<const LimitsChange>(),
            .held_states = checker->held_states()};
}

void CurrentValues::announce(const Packet& packet, const LimitsChange& change, const Record& record,
                             targets::PacketBytes& bytes) {
    const Level level = is_red(change.after) ? Level::error : is_yellow(change.after) ? Level::warn : Level::info;
    if ((level == Level::info && !is_alarm(change.before)) || !alarms_.admit()) {
        return;
    }
    log_.write({.level = level,
                .message = fmt::format("{} {}{}{}", packet.full_name(), change.message(),
                                       record.stored ? ", in stored telemetry" : "", alarms_.note()),
                .type = level == Level::error  ? "alert"
                        : level == Level::warn ? "notification"
                                               : "log",
                .packet_time = packet_time_of(packet, record, bytes)});
}

void CurrentValues::restore(Journal& journal, const Definitions& definitions) {
    first_serial_ = journal.state().serial;
    // In the journal's order, so that the settings are found in one pass.
    std::set<Position> last_records;
    for (const Packet* packet : definitions.catalog->packets()) {
        if (const auto found = journal.state().types.all().find(type_name(*packet));
            found != journal.state().types.all().end()) {
            changing(definitions, packet->index).count = found->second.count;
            if (found->second.last_live >= journal.segments().begin()) {
                last_records.insert(found->second.last_live);
            }
        }
    }
    SettingsCursor cursor(journal);
    targets::PacketBytes bytes;
    for (const Position last : last_records) {
        const std::string failure = failure_from([&] {
            Position next = last;
            const auto entry = cursor.read(next);
            if (entry && entry->position == last && journal.versions().find(entry->record) &&
                !journal.decode_watch().is_set_aside(entry->record)) {
                DecodeWatch::Mark mark(journal.decode_watch(), DecodeWatch::Thread::loop);
                mark.set(entry->record);
                const SharedDefinitions& own = journal.versions().find(entry->record);
                bytes.assign(entry->record.bytes);
                CurrentPacket& type = changing(*own, entry->record.packet_index);
                type.take(own, entry->record, cursor.settings(), bytes);
                type.json();  // While it is marked.
            }
        });
        if (!failure.empty()) {
            log_.warn(alarms_, "journal: a current value is not restored: {}", failure);
        }
    }
}

void CurrentValues::supersede(const Definitions& definitions, const Packet& packet, std::uint64_t count) {
    CurrentPacket& type = changing(definitions, packet.index);
    type.count = std::max(type.count, count);
    if (type.record() != nullptr && type.record()->serial < first_serial_) {
        type.clear();
    }
}

void CurrentValues::assign(const Definitions& definitions, const Packet& packet, const std::string& item,
                           const accessors::Object& values_by_suffix) {
    changing(definitions, packet.index).assign(item, values_by_suffix);
}

CurrentPacket* CurrentValues::find(const Packet& packet) {
    const auto found = types_.all().find(type_name(packet));
    return found != types_.all().end() ? &found->second : nullptr;
}

std::vector<CurrentValues::Alarm> CurrentValues::alarms() const {
    std::vector<Alarm> result;
    for (const auto& [name, type] : types_.all()) {
        for (const auto& [item, state] : type.states()) {
            if (is_alarm(state)) {
                result.push_back({type, item, state});
            }
        }
    }
    return result;
}

void CurrentValues::take_changes(const std::function<bool(CurrentPacket&)>& take) {
    for (CurrentPacket* type : changed_) {
        if (take(*type)) {
            type->is_listed = false;
            for (const std::string& problem : type->take_problems()) {
                log_.warn(alarms_, "{}", problem);
            }
        }
    }
    std::erase_if(changed_, [](const CurrentPacket* type) { return !type->is_listed; });
}

}  // namespace groundgate::gateway
