#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "gateway/commanding/command.hpp"
#include "gateway/settings/settings.hpp"
#include "test/simulation/fake_connection.hpp"
#include "test/simulation/lab.hpp"
#include "test/simulation/memory_journal.hpp"
namespace groundgate::test {

/// A promise is broken. It is not a std::runtime_error, which the gateway would take for a fault of a command.
struct BrokenPromise : std::logic_error {
    using std::logic_error::logic_error;
};

/// What the operators have set, kept apart from the gateway's own account of it.
struct Wishes {
    bool is_inhibited = false;
    std::set<std::size_t> disabled_targets;
    std::set<std::pair<std::size_t, std::size_t>> disabled_commands;  ///< Target and opcode.
    bool uses_tvac = false;
};

/// Watches the wire and the journal, and throws BrokenPromise. It shares no logic with the gateway.
class Referee {
public:
    Referee(const FakeDisk& disk, const gateway::Instant& now, gateway::Duration max_age)
        : disk_(disk), now_(now), max_age_(max_age) {}

    Wishes wishes;
    bool has_rival = false;

    // What the schedule has done.
    /// Returns the command's N.
    std::uint32_t note_sent(std::size_t target, std::size_t opcode, gateway::Instant reached_at, int gain);
    void note_outcome(std::uint32_t number, const gateway::CommandNote& note);
    static void note_reply(std::uint32_t number, std::uint32_t query);
    /// Before the gateway's record of it.
    void note_wishes_changing();
    /// The operator has been told that the changes so far are stored.
    void note_wishes_stored() { earlier_wishes_.clear(); }
    void note_live_states(std::uint8_t temperature, targets::LimitsState instant, targets::LimitsState steady);
    /// The disk has been cut back to what survived.
    void note_restart(bool was_orderly, bool lost_power);

    // What the connections have done.
    void on_taken(const FakeConnection& connection, std::size_t offset, std::size_t size, int heat_gain);
    void on_transmitted(const FakeConnection& connection, std::size_t offset, std::size_t size);
    /// Returns the queries that the instrument now has.
    std::vector<std::uint32_t> on_arrived(const FakeConnection& connection, std::size_t offset, std::size_t size);

    /// After each step.
    void check(const gateway::Settings& settings);
    /// After an orderly stop, once nothing more can arrive. The journal is read from `start` on, as by an export.
    void check_end(gateway::DefinitionVersions& versions, std::size_t start);

    /// How many commands ended in each way.
    void count_endings(std::map<std::string, int>& counts) const;

private:
    struct Sent {
        std::size_t target;
        std::size_t opcode;
        gateway::Instant reached_at;
        int gain;

        gateway::CommandId id = 0;
        std::vector<gateway::Outcome> history;
        std::size_t release_record = 0;
        int outcomes_told = 0;
        bool was_taken = false;
        bool has_arrived = false;
        bool may_be_lost = false;  ///< The gateway died before it could know.
        bool may_be_forgotten = false;
        accessors::Bytes recorded;
        accessors::Bytes arrived;
    };

    struct States {
        targets::LimitsState instant;
        targets::LimitsState steady;
    };

    void read_journal();
    void read_stage(const gateway::CommandNote& note);
    /// The commands whose first byte is among these. The system may have taken only a part of the last.
    template <typename Visit>
    void for_each_start(const FakeConnection& connection, std::size_t offset, std::size_t size, const Visit& visit);

    const FakeDisk& disk_;
    const gateway::Instant& now_;
    gateway::Duration max_age_;
    std::vector<Sent> sent_;  ///< By N.
    std::size_t records_read_ = 0;
    std::map<gateway::CommandId, std::uint32_t> numbers_;
    std::map<std::size_t, int> last_counts_;                      ///< By APID.
    std::vector<std::pair<std::size_t, Wishes>> earlier_wishes_;  ///< Each held until the record at that index.
    std::map<std::size_t, States> live_states_;                   ///< By the index of the packet's record.
};

}  // namespace groundgate::test
