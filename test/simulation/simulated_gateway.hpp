#pragma once

#include <list>
#include <random>

#include "gateway/commanding/cop1_supervisor.hpp"
#include "gateway/commanding/operations.hpp"
#include "test/simulation/fake_connection.hpp"
#include "test/simulation/lab.hpp"
#include "test/simulation/memory_journal.hpp"
#include "test/simulation/referee.hpp"

namespace groundgate::test {

inline constexpr gateway::Duration max_age = std::chrono::seconds(2);

/// The process dies in the middle of whatever it was doing.
struct Crash {};

/// One run of the gateway, from floor 2 to floor 5.
struct Run {
    Run(FakeDisk& disk, gateway::DefinitionVersions& versions, const Lab& own,
        const gateway::Transmitter::ReadClock& read_clock, std::function<void()> wake_link,
        const gateway::WakeBy& wake_by);

    gateway::SharedDefinitions definitions;
    gateway::Log log{gateway::Log::Format::none};
    MemoryJournal journal;
    gateway::CurrentSettings settings{journal, log};
    gateway::CurrentValues current_values{log};
    gateway::PacketRecorder recorder{journal, settings.get(), current_values, log};
    gateway::CommandHistory history{journal, recorder, log};
    gateway::LatestValues values;
    gateway::Verifier verifier;
    gateway::Dispatcher dispatcher;
    gateway::Operations operations;
    std::unique_ptr<gateway::Session> session;
    gateway::Transmitter transmitter;
    gateway::CommandQueue queue;
    std::optional<gateway::Cop1Supervisor> cop1;
};

/// What the event loop, a link and the machine do for a Run, on a fake clock, disk and network. A schedule derives from
/// it, and adds what operators and the instrument do. The seed decides everything.
class SimulatedGateway {
public:
    explicit SimulatedGateway(std::uint64_t seed) : random_(seed) {}
    virtual ~SimulatedGateway() = default;

    const std::string& steps() const { return steps_; }

protected:
    virtual const Lab& current_lab() const = 0;
    virtual void on_link_change() {}
    /// The session wants all that has arrived.
    virtual void read_input() {}

    // The standard's distributions differ from one library to the next, and a seed has to replay anywhere.
    std::size_t below(std::size_t bound) { return random_() % bound; }
    bool chance(std::size_t one_in) { return below(one_in) == 0; }
    gateway::Duration some_time();
    /// Among pairs of a weight and a thing. The weights add up to 100.
    template <typename Choices>
    auto choose(const Choices& choices) {
        std::size_t pick = below(100);
        auto choice = choices.begin();
        for (; pick >= choice->first; ++choice) {
            pick -= choice->first;
        }
        return choice->second;
    }

    void note(std::string_view step);
    gateway::Now now() const { return {now_, {(now_.time_since_epoch() + wall_lead_).count()}}; }

    // Steps that any schedule can take.
    void wait();
    void change_path();
    void flap();
    void change_disk();
    void step_wall_clock();
    void stall_awhile();

    /// The system goes on, but the gateway does not.
    void stall(gateway::Duration time);
    void run_until(gateway::Instant end);
    void start();
    void stop();
    /// Cuts the disk back to what survives. Follow with start().
    void kill(bool loses_power);
    /// Only when the gateway has asked for one, so that a turn that it forgets to ask for shows.
    void take_turns();

    gateway::Instant now_{std::chrono::seconds(100)};
    FakeDisk disk_;
    gateway::DefinitionVersions versions_{""};
    FakePath path_;
    FakeConnection::Events events_;
    FakeConnection* connection_ = nullptr;
    std::optional<Run> run_;
    bool is_awake_ = false;

private:
    void move_bytes();
    void open_link();
    void close_link(const std::string& reason, bool is_reopening = false);
    void take_link_turn();
    gateway::Now read_clock();

    std::mt19937_64 random_;
    std::string steps_;
    gateway::Duration wall_lead_ = std::chrono::hours(500'000);
    std::list<FakeConnection> connections_;
    bool wants_writable_ = false;
    gateway::Instant link_due_ = gateway::Instant::max();
    gateway::Instant operations_due_ = gateway::Instant::max();
};

/// Returns the promise that was broken, with the steps that led to that, or nothing.
template <typename Schedule>
std::string run_to_end(std::uint64_t seed, std::map<std::string, int>& endings) {
    Schedule schedule(seed);
    try {
        schedule.run();
    } catch (const BrokenPromise& broken) {
        return schedule.steps() + broken.what();
    }
    schedule.referee().count_endings(endings);
    return "";
}

}  // namespace groundgate::test
