#include "test/simulation/schedule.hpp"

#include <list>
#include <random>

#include "test/simulation/referee.hpp"
#include "test/simulation/simulated_gateway.hpp"
namespace groundgate::test {
namespace {

using namespace gateway;
using namespace std::chrono_literals;
using accessors::Value;

class Schedule final : public SimulatedGateway {
public:
    explicit Schedule(std::uint64_t seed) : SimulatedGateway(seed), pairs_queries_(chance(2)), has_gap_(chance(2)) {
        events_ = {
            .on_taken = [this](const FakeConnection& own, std::size_t offset,
                               std::size_t size) { referee_.on_taken(own, offset, size, current_lab().heat_gain); },
            .on_transmitted = std::bind_front(&Referee::on_transmitted, &referee_),
            .on_arrived = std::bind_front(&Schedule::on_arrived, this)};
        for (const bool is_reloaded : {false, true}) {
            versions_.pin(lab(pairs_queries_, has_gap_, is_reloaded).definitions);
        }
    }

    void run() {
        constexpr int steps = 60;
        start();
        for (int step = 0; step < steps; ++step) {
            try {
                take_step();
                take_turns();
            } catch (const Crash&) {
                restart(false);
            }
            referee_.check(run_->settings.get());
        }
        note("stop, and let the network heal");
        disk_.problem.clear();
        stop();
        path_ = {};
        for (const Duration pause : {0s, 1s, 30s}) {
            stall(pause);
        }
        referee_.check_end(versions_, below(disk_.records.size()));
    }

    const Referee& referee() const { return referee_; }

private:
    const Lab& current_lab() const override { return lab(pairs_queries_, has_gap_, is_reloaded_); }

    void take_step() {
        using Step = void (Schedule::*)();
        static const auto by_weight = std::to_array<std::pair<std::size_t, Step>>({{30, &Schedule::send},
                                                                                   {18, &Schedule::wait},
                                                                                   {8, &Schedule::answer_query},
                                                                                   {10, &Schedule::change_setting},
                                                                                   {7, &Schedule::receive_telemetry},
                                                                                   {9, &Schedule::change_path},
                                                                                   {4, &Schedule::flap},
                                                                                   {3, &Schedule::stall_awhile},
                                                                                   {2, &Schedule::step_wall_clock},
                                                                                   {2, &Schedule::reload},
                                                                                   {1, &Schedule::change_rival},
                                                                                   {2, &Schedule::change_disk},
                                                                                   {4, &Schedule::restart_somehow}});
        (this->*choose(by_weight))();
    }

    // What senders and operators do.

    void send() {
        for (std::size_t count = chance(4) ? 1 + below(6) : 1; count > 0; --count) {
            const std::size_t target = below(lab_targets.size());
            const std::size_t opcode = below(lab_commands.size());
            const Instant reached_at = now_ - (chance(3) ? some_time() : 0s);
            const std::uint32_t number =
                referee_.note_sent(target, opcode, reached_at, opcode == 1 ? current_lab().heat_gain : 0);
            note(fmt::format("send {}: {} {}, {} s old", number, lab_targets[target], lab_commands[opcode],
                             to_seconds(now_ - reached_at)));
            CommandOrder order{.username = std::to_string(number), .reached_at = reached_at};
            order.request = {std::string(lab_targets[target]), std::string(lab_commands[opcode]), {{"N", number}}};
            run_->dispatcher.admit(order, now(), [this, number](const CommandNote& outcome) {
                referee_.note_outcome(number, outcome);
                if (outcome.outcome.stage == Stage::answered) {
                    referee_.note_reply(last_reply_, number);
                }
            });
        }
    }

    void change_setting() {
        Wishes& wishes = referee_.wishes;
        const auto toggle = [](auto& set, const auto& element) {
            return set.erase(element) == 0 && set.insert(element).second;
        };
        // Most changes undo an earlier one, or few commands would get through.
        const bool undoes = !chance(3);
        const std::size_t target =
            undoes && !wishes.disabled_targets.empty() ? *wishes.disabled_targets.begin() : below(2);
        const std::pair command = undoes && !wishes.disabled_commands.empty() ? *wishes.disabled_commands.begin()
                                                                              : std::pair(target, below(3));
        const std::size_t kind = undoes && wishes.is_inhibited                ? 0
                                 : undoes && !wishes.disabled_targets.empty() ? 1
                                                                              : below(6);
        referee_.note_wishes_changing();
        SettingChange change;
        if (kind == 0) {
            wishes.is_inhibited = !wishes.is_inhibited;
            change.name = {SettingKind::inhibited, {"LINK"}};
            change.value = wishes.is_inhibited ? Value(true) : Value();
        } else if (kind == 1) {
            change.name = {SettingKind::target_commands, {"LINK", std::string(lab_targets[target])}};
            change.value = toggle(wishes.disabled_targets, target) ? Value(false) : Value();
        } else if (kind < 4) {
            change.name = {SettingKind::command_disabled,
                           {std::string(lab_targets[command.first]), std::string(lab_commands[command.second])}};
            change.value = toggle(wishes.disabled_commands, command) ? Value(true) : Value();
        } else {
            wishes.uses_tvac = !wishes.uses_tvac;
            change.name = {SettingKind::limits_set};
            change.value = wishes.uses_tvac ? Value("TVAC") : Value();
        }
        note(fmt::format("set {} {} to {}", name_of(change.name.kind), change.name.subject(), !change.value.is_null()));
        run_->settings.change({change}, "operator", now().wall);
        run_->settings.when_stored([this](const std::string& problem) {
            if (problem.empty()) {
                referee_.note_wishes_stored();
            }
        });
    }

    void change_rival() {
        referee_.has_rival = !referee_.has_rival;
        note(referee_.has_rival ? "a rival comes" : "the rival goes");
        run_->dispatcher.set_authority({.rival = referee_.has_rival ? "a rival" : ""}, now());
    }

    void reload() {
        note("reload");
        is_reloaded_ = !is_reloaded_;
        run_->definitions = current_lab().definitions;
        run_->dispatcher.set_queues({&run_->queue});
    }

    // What the instrument and the machine do.

    void receive_telemetry() {
        const auto temperature = static_cast<std::uint8_t>(std::array{20, 65, 72, 80, 90}[below(5)]);
        note(fmt::format("a temperature of {}", temperature));
        const targets::Packet& packet = *run_->definitions->catalog->find("LAB")->telemetry.find("HK");
        const accessors::Bytes content = housekeeping(temperature);
        targets::PacketBytes bytes;
        bytes.assign(content);
        run_->recorder.add(run_->definitions, {.packet_index = packet.index, .time = now().wall, .bytes = content},
                           bytes);
        CurrentPacket& current = *run_->current_values.find(packet);
        referee_.note_live_states(temperature, current.item("TEMP").limits_state,
                                  current.item("STEADY_TEMP").limits_state);
    }

    /// In the order of the queries, however late.
    void answer_query() {
        if (!queries_.empty() && !path_.loses_acknowledgements) {
            note(fmt::format("the instrument answers {}", queries_.front()));
            last_reply_ = queries_.front();
            queries_.pop_front();
            run_->transmitter.note_transmitted(*connection_, now());
            run_->session->receive(
                reply_to(last_reply_), {}, [](accessors::ByteView, const protocols::Label&) {}, now());
            is_awake_ = true;
        }
    }

    void restart_somehow() {
        const std::size_t how = below(4);
        if (how == 0 && disk_.problem.empty()) {
            note("restart");
            stop();
            referee_.note_restart(true, false);
            start();
        } else {
            restart(how == 1);
        }
    }

    void restart(bool loses_power) {
        kill(loses_power);
        referee_.note_restart(false, loses_power);
        start();
    }

    void on_arrived(const FakeConnection& connection, std::size_t offset, std::size_t size) {
        for (const std::uint32_t query : referee_.on_arrived(connection, offset, size)) {
            if (&connection == connection_) {
                queries_.push_back(query);
            }
        }
    }

    void on_link_change() override { queries_.clear(); }

    bool pairs_queries_;
    bool has_gap_;
    bool is_reloaded_ = false;
    Referee referee_{disk_, now_, max_age};
    std::deque<std::uint32_t> queries_;
    std::uint32_t last_reply_ = 0;
};

}  // namespace

std::string run_schedule(std::uint64_t seed, std::map<std::string, int>& endings) {
    return run_to_end<Schedule>(seed, endings);
}

}  // namespace groundgate::test
