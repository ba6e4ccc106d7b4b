// A vehicle that counts its commands, and gets too hot; and operators who queue commands and acknowledge alarms.

#include "test/simulation/pass_referee.hpp"
#include "test/simulation/schedule.hpp"
#include "test/simulation/simulated_gateway.hpp"

namespace groundgate::test {
namespace {

using namespace gateway;
using namespace std::chrono_literals;

class PassSchedule final : public SimulatedGateway {
public:
    explicit PassSchedule(std::uint64_t seed) : SimulatedGateway(seed), processes_stored_(chance(2)) {
        const auto ignore = [](const FakeConnection&, std::size_t, std::size_t) {};
        events_ = {ignore, ignore, std::bind_front(&PassSchedule::on_arrived, this)};
        versions_.pin(lab_with_operations(processes_stored_).definitions);
        // Near their end, so that they often wrap.
        status_.accepted = static_cast<std::uint8_t>(255 - below(8));
        status_.rejected = static_cast<std::uint8_t>(255 - below(3));
    }

    void run() {
        constexpr int steps = 80;
        start();
        for (int step = 0; step < steps; ++step) {
            survive([this] { take_step(); });
        }
        note("let all heal, and stop");
        disk_.problem.clear();
        path_ = {};
        survive([this] { run_until(now_ + 10s); });
        stop();
        referee_.check_end();
    }

    const PassReferee& referee() const { return referee_; }

private:
    struct Effect {
        std::size_t command;
        Stage stage;
        std::uint32_t number;
    };

    const Lab& current_lab() const override { return lab_with_operations(processes_stored_); }

    template <typename Work>
    void survive(const Work& work) {
        try {
            work();
            take_turns();
        } catch (const Crash&) {
            restart(false);
        }
        referee_.check(run_->operations);
    }

    void take_step() {
        using Step = void (PassSchedule::*)();
        static const auto by_weight =
            std::to_array<std::pair<std::size_t, Step>>({{28, &PassSchedule::receive_awhile},
                                                         {12, &PassSchedule::send},
                                                         {8, &PassSchedule::add_to_queue},
                                                         {10, &PassSchedule::operate_queue},
                                                         {10, &PassSchedule::change_vehicle},
                                                         {5, &PassSchedule::receive_falsehood},
                                                         {4, &PassSchedule::acknowledge},
                                                         {8, &PassSchedule::wait},
                                                         {4, &PassSchedule::change_path},
                                                         {2, &PassSchedule::flap},
                                                         {2, &PassSchedule::stall_awhile},
                                                         {1, &PassSchedule::step_wall_clock},
                                                         {1, &PassSchedule::change_disk},
                                                         {1, &PassSchedule::reload},
                                                         {4, &PassSchedule::restart_somehow}});
        (this->*choose(by_weight))();
    }

    // What operators do.

    CommandOrder new_order() {
        CommandOrder order;
        order.request = {"LAB", std::string(lab_commands[below(2)]), {{"N", ++last_number_}}};
        order.username = "operator";
        return order;
    }

    void send() {
        const CommandOrder order = new_order();
        note(fmt::format("send {} {}", order.request.command_name, last_number_));
        run_->dispatcher.admit(order, now(), nullptr);
    }

    void add_to_queue() {
        const CommandOrder order = new_order();
        const auto some_day = [this] {
            return chance(5) ? std::optional(accessors::Time{now().wall.nanoseconds + 3 * some_time().count()})
                             : std::nullopt;
        };
        const TargetQueues::Times times{some_day(), some_day()};
        note(fmt::format("queue {} {}", order.request.command_name, last_number_));
        try_to([&] {
            const std::uint64_t entry = run_->operations.queues.add(order, times, now()).id;
            run_->journal.sync([&](const std::string& problem) { referee_.note_queued(entry, problem.empty()); });
        });
    }

    void operate_queue() {
        TargetQueues& queues = run_->operations.queues;
        const auto own = queues.all().find("LAB");
        if (own == queues.all().end() || own->second.entries.empty()) {
            return;
        }
        const QueueEntry& first = own->second.entries.front();
        if (first.state == QueueEntry::State::in_doubt || chance(8)) {
            note(fmt::format("remove entry {}", first.id));
            try_to([&] { referee_.note_removed(queues.remove("LAB", first.id, "operator", now()).id); });
        } else if (own->second.is_released && chance(2)) {
            note("hold the queue");
            referee_.note_released(false);
            queues.hold("LAB", "operator", now());
        } else {
            note("release the queue");
            referee_.note_released(true);
            try_to([&] { queues.release("LAB", "operator", now()); });
        }
    }

    void acknowledge() {
        if (const AlarmName name{{"LAB", "STATUS", "TEMP"}}; run_->operations.alarms.all().contains(name)) {
            note("acknowledge");
            run_->operations.alarms.acknowledge(name, "operator", "", now());
            referee_.note_acknowledged();
        }
    }

    void reload() {
        note("reload");
        run_->operations.use(current_lab().plugin, now());
    }

    template <typename Request>
    void try_to(const Request& request) {
        try {
            request();
        } catch (const std::runtime_error& error) {
            note(error.what());
        }
    }

    // What the vehicle does.

    /// It loses some commands, and takes up to 0.8 s over the rest. That is within what the verifiers allow.
    void on_arrived(const FakeConnection& connection, std::size_t offset, std::size_t size) {
        for (std::size_t end = (offset / command_bytes + 1) * command_bytes; end <= offset + size;
             end += command_bytes) {
            const WireCommand command(accessors::ByteView(connection.bytes()).substr(end - command_bytes));
            const std::size_t index = referee_.note_arrival(command);
            const Instant due = now_ + std::chrono::milliseconds(below(800));
            const std::size_t fate = below(8);
            note(fmt::format("the vehicle {} {}",
                             fate == 0   ? "loses"
                             : fate == 1 ? "will reject"
                                         : "will accept",
                             command.number));
            if (fate > 0) {
                effects_.emplace(due, Effect{index, fate == 1 ? Stage::failed : Stage::accepted, command.number});
            }
            if (fate > 2 && command.opcode == 1) {
                effects_.emplace(due + some_time(), Effect{index, Stage::completed, command.number});
            }
        }
    }

    void take_effect() {
        for (; !effects_.empty() && effects_.begin()->first <= now_; effects_.erase(effects_.begin())) {
            const Effect& effect = effects_.begin()->second;
            if (effect.stage == Stage::completed) {
                status_.done = effect.number;
            } else {
                ++(effect.stage == Stage::accepted ? status_.accepted : status_.rejected);
            }
            referee_.note_effect(effect.command, effect.stage);
        }
    }

    void change_vehicle() {
        take_effect();
        status_.temperature = static_cast<std::uint8_t>(std::array{20, 20, 30, 62, 65, 75, 90}[below(7)]);
        status_.is_ready = !chance(5);
        // A reboot at a counter's very end looks like a wrap, to anyone.
        if (chance(10) && status_.accepted > 3 && status_.accepted < 250) {
            note("the vehicle reboots");
            status_.accepted = 0;
        }
        note(fmt::format("the vehicle is at {} degrees, and {}ready", status_.temperature,
                         status_.is_ready ? "" : "not "));
    }

    void receive_awhile() {
        for (std::size_t packets = 1 + below(5); packets > 0 && connection_ != nullptr; --packets) {
            take_effect();
            note(fmt::format("a packet: {} accepted, {} rejected", status_.accepted, status_.rejected));
            run_->transmitter.note_transmitted(*connection_, now());
            referee_.note_live(status_);
            receive(status_, false, {Origin::link, now_});
            run_until(now_ + 300ms);
        }
    }

    /// None of these may verify a command, fire the interlock, or touch an alarm.
    void receive_falsehood() {
        const std::size_t kind = below(3);
        note(std::array{"a stored packet", "a corrupt packet", "an injected packet"}[kind]);
        const Status lie{.accepted = static_cast<std::uint8_t>(status_.accepted + below(2)),
                         .rejected = static_cast<std::uint8_t>(status_.rejected + below(2)),
                         .temperature = static_cast<std::uint8_t>(kind < 2 && chance(2) ? 99 : 20),
                         .done = last_number_};
        receive(lie, kind == 0, {kind == 2 ? Origin::injection : Origin::link, now_, kind == 1});
    }

    void receive(const Status& status, bool is_stored, const Reception& reception) {
        const accessors::Bytes content = status.bytes();
        targets::PacketBytes bytes;
        bytes.assign(content);
        const targets::Packet& packet = *run_->definitions->catalog->find("LAB")->telemetry.find("STATUS");
        run_->recorder.add(run_->definitions,
                           {.stored = is_stored, .packet_index = packet.index, .time = now().wall, .bytes = content},
                           bytes, reception);
    }

    // What the machine does.

    void restart_somehow() {
        const std::size_t how = below(4);
        if (how == 0 && disk_.problem.empty()) {
            note("restart");
            stop();
            referee_.check(run_->operations);
            referee_.note_restart(false);
            start();
        } else {
            restart(how == 1);
        }
    }

    void restart(bool loses_power) {
        const bool may_lose_records = loses_power || !run_->journal.problem().empty();
        referee_.check(run_->operations);
        kill(loses_power);
        referee_.note_restart(may_lose_records);
        stall(loses_power ? 30s : 0s);
        start();
    }

    bool processes_stored_;
    PassReferee referee_{disk_, now_};
    Status status_;
    std::multimap<Instant, Effect> effects_;
    std::uint32_t last_number_ = 0;
};

}  // namespace

std::string run_pass_schedule(std::uint64_t seed, std::map<std::string, int>& endings) {
    return run_to_end<PassSchedule>(seed, endings);
}

}  // namespace groundgate::test
