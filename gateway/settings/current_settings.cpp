#include "gateway/settings/current_settings.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/settings/descriptions.hpp"

namespace groundgate::gateway {

CurrentSettings::CurrentSettings(JournalWriter& journal, Log& log)
    : journal_(journal), log_(log), settings_(Settings::from_json(journal.state().settings_json())) {}

void CurrentSettings::complete(const targets::Plugin& plugin, const std::set<std::string>& inhibited,
                               accessors::Time time) {
    using enum JournalState::SettingsRecord;
    const JournalState::SettingsRecord record = journal_.state().settings_record;
    std::vector<SettingChange> changes;
    changes.reserve(inhibited.size());
    for (const std::string& interface : inhibited) {
        changes.push_back({{SettingKind::inhibited, {interface}}, true});
    }
    if (record == damaged) {
        log_.error(
            "the damaged records may have held a setting, so commands are inhibited on every interface. Check "
            "the settings in `groundgate status`, and then use `groundgate link allow`");
        for (const targets::Interface& interface : plugin.interfaces) {
            changes.push_back({{SettingKind::inhibited, {interface.name}}, true});
        }
    }
    for (const targets::Target& target : plugin.catalog->targets()) {
        if (record == format_1 && target.name != targets::unknown_name && target.commands.size() > 0) {
            changes.push_back({{SettingKind::disabled_commands_unknown, {target.name}}, true});
        }
    }
    change(std::move(changes), record == damaged ? "the journal's recovery" : "an earlier run", time);
    if (record != whole) {
        journal_.append_settings({}, time);
        journal_.flush();
    }
}

void CurrentSettings::check_room(const std::vector<SettingChange>& changes) const {
    std::size_t bytes = journal_.state().settings_bytes;
    for (const SettingChange& change : changes) {
        const bool can_grow = !is_safeguard(change.name.kind) && !change.value.is_null();
        bytes += can_grow ? accessors::to_json(change.value).size() : 0;
        if (can_grow && bytes > most_bytes) {
            throw std::runtime_error(fmt::format(
                "Not changed: the settings would take over {} bytes; undo some limits or overrides", most_bytes));
        }
    }
}

void CurrentSettings::change(std::vector<SettingChange> changes, const std::string& user, accessors::Time time) {
    std::erase_if(changes, [this](const SettingChange& change) {
        const Setting* earlier = settings_.find(change.name);
        return is_same_json(change.value, earlier != nullptr ? earlier->value : accessors::Value());
    });
    if (changes.empty()) {
        return;
    }
    check_room(changes);
    // Versions follow the clock. After a backup was restored, a plain counter would use a version again, and Redis's
    // marker would then claim a change that Redis never got.
    const auto microseconds = static_cast<std::uint64_t>(std::max<std::int64_t>(time.nanoseconds / 1000, 0));
    const std::uint64_t version = std::max(settings_.version() + 1, microseconds);
    const std::string maker = accessors::printable(user);
    accessors::Object journaled;
    for (const SettingChange& change : changes) {
        journaled.push_back(settings_.set(change.name, {change.value, maker, time, version}));
    }
    journal_.append_settings(journaled, time);
    journal_.flush();
    for (const SettingChange& change : changes) {
        log_.write({.level = change.name.kind == SettingKind::inhibited ? Level::warn : Level::info,
                    .message = fmt::format("{} (set by {})", describe_setting(change.name, change.value), maker),
                    .user = maker});
    }
    for (const auto& [owner, listener] : listeners_) {
        listener(changes);
    }
}

void CurrentSettings::expect_safeguard(bool is_expected) {
    if (std::exchange(expects_safeguard_, is_expected) && !is_expected) {
        for (const auto& [owner, listener] : listeners_) {
            listener({});
        }
    }
}

void CurrentSettings::when_stored(std::function<void(const std::string& problem)> done) {
    journal_.sync([done = std::move(done)](const std::string& problem) {
        done(problem.empty() ? ""
                             : "The change is in force, but a restart would lose it until the disk works: " + problem);
    });
}

}  // namespace groundgate::gateway
