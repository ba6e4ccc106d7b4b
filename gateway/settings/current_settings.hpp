#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal_writer.hpp"
#include "gateway/settings/settings.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

struct SettingChange {
    SettingName name;
    accessors::Value value;
};

/// The settings at the head of the journal, and the one way to change them.
class CurrentSettings {
public:
    /// Past this, only the safeguards on commands and links can still be changed.
    static constexpr std::size_t most_bytes = std::size_t{8} << 20;

    using Listener = std::function<void(std::span<const SettingChange>)>;

    CurrentSettings(JournalWriter& journal, Log& log);

    /// Call it at each start. If the journal is damaged or too old to tell what was set, this turns on the safeguards
    /// that may have been on. `inhibited` are the interfaces that the data directory names as inhibited.
    void complete(const targets::Plugin& plugin, const std::set<std::string>& inhibited, accessors::Time time);

    const Settings& get() const { return settings_; }
    /// Puts them in force at once, journals them as one, and logs them. Those that change nothing are left out. Throws
    /// std::runtime_error if there is no room, and then changes nothing.
    void change(std::vector<SettingChange> changes, const std::string& user, accessors::Time time);
    /// `done` gets an empty text once the changes so far would survive a power cut, or else a message for whoever made
    /// them.
    void when_stored(std::function<void(const std::string& problem)> done);

    /// Another tool may have set a safeguard that we have yet to read. No command is released meanwhile.
    void expect_safeguard(bool is_expected);
    bool expects_safeguard() const { return expects_safeguard_; }

    /// The listener is called after each change, and with an empty list when a safeguard is no longer expected. It
    /// replaces any earlier listener of the same owner.
    void listen(const void* owner, Listener listener) { listeners_[owner] = std::move(listener); }
    void forget(const void* owner) { listeners_.erase(owner); }

private:
    void check_room(const std::vector<SettingChange>& changes) const;

    JournalWriter& journal_;
    Log& log_;
    Settings settings_;
    bool expects_safeguard_ = false;
    std::map<const void*, Listener> listeners_;
};

}  // namespace groundgate::gateway
