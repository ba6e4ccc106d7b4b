#pragma once

#include <map>
#include <set>

#include "gateway/io/log.hpp"
#include "gateway/journal/journal_writer.hpp"
#include "gateway/telemetry/alarm.hpp"

namespace groundgate::gateway {

/// The alarms that are open, kept in the journal.
///
/// A new alarm, a worse one and all that operators do are journaled at once. Other changes are merged, and journaled
/// within a second, so that a value which flaps a thousand times a second does not fill the journal.
class Alarms {
public:
    /// Beyond this, one more alarm stands for all the rest.
    static constexpr std::size_t most_alarms = 10'000;
    static constexpr std::size_t longest_note = 1000;
    static constexpr Duration longest_shelf = std::chrono::hours(7 * 24);

    /// Takes up those that the journal has.
    Alarms(JournalWriter& journal, Log& log, WakeBy wake_by, Now now);

    /// Tells how a subject stands. A sample that is not normal opens an alarm, if there is none.
    void report(const AlarmName& name, AlarmSample sample, Now now, std::string_view units = "");
    /// For what goes wrong once, and so is back to normal at once.
    void report_incident(const AlarmName& name, std::string state, const std::string& words, Now now);

    // For operators. These throw std::runtime_error.
    void acknowledge(const AlarmName& name, const std::string& user, std::string_view note, Now now);
    /// A time of zero takes it off the shelf.
    void shelve(const AlarmName& name, Duration time, const std::string& user, Now now);

    void advance(Now now);
    /// Journals the changes that were waiting to be merged.
    void save_all(Now now);

    const std::map<AlarmName, Alarm>& all() const { return alarms_; }
    /// It gets each version that is journaled.
    void set_listener(std::function<void(const accessors::Value&)> listener) { listener_ = std::move(listener); }

private:
    Alarm& get(const AlarmName& name);
    void open(const AlarmName& name, AlarmSample sample, std::string_view units, Now now);
    void update(Alarm& alarm, AlarmSample sample, Now now);
    void announce(const Alarm& alarm, std::string_view words, Now now);
    void save_soon(const Alarm& alarm, Now now);
    /// If it has ended, it is gone after this.
    void save(const Alarm& alarm, Now now);

    JournalWriter& journal_;
    Log& log_;
    WakeBy wake_by_;
    std::map<AlarmName, Alarm> alarms_;
    std::set<AlarmName> unsaved_;
    Instant save_at_;
    Throttle messages_{100};
    std::function<void(const accessors::Value&)> listener_;
};

}  // namespace groundgate::gateway
