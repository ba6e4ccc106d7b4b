#include "test/simulation/schedule.hpp"

#include <list>
#include <random>

#include "gateway/commanding/dispatcher.hpp"
#include "test/simulation/referee.hpp"
namespace groundgate::test {
namespace {

using namespace gateway;
using namespace std::chrono_literals;
using accessors::Value;

constexpr Duration max_age = 2s;

/// The process dies in the middle of whatever it was doing.
struct Crash {};

/// One run of the gateway, from floor 2 to floor 5.
struct Run {
    Run(FakeDisk& disk, DefinitionsArchive& archive, const Lab& own, const Transmitter::ReadClock& read_clock,
        Callback wake)
        : definitions(own.definitions),
          journal(disk, archive, read_clock().wall),
          dispatcher(definitions, settings, history, values, verifier, {.max_age = max_age}, read_clock),
          session(own.link.make_session()),
          transmitter(own.link, {}, *session, {.wake = std::move(wake), .on_bytes = [](accessors::ByteView) {}}),
          queue(dispatcher.queue_parts(), own.link, transmitter) {
        settings.complete(*own.plugin, {}, read_clock().wall);
        history.conclude_interrupted(read_clock());
        dispatcher.set_queues({&queue});
    }

    SharedDefinitions definitions;
    Log log{Log::Format::none};
    MemoryJournal journal;
    CurrentSettings settings{journal, log};
    CurrentValues current_values{log};
    PacketRecorder recorder{journal, settings.get(), current_values, log};
    CommandHistory history{journal, recorder, log};
    LatestValues values{definitions, settings.get(), current_values, nullptr};
    Verifier verifier{journal, history, values, nullptr};
    Dispatcher dispatcher;
    std::unique_ptr<Session> session;
    Transmitter transmitter;
    CommandQueue queue;
};

class Schedule {
public:
    explicit Schedule(std::uint64_t seed) : random_(seed), pairs_queries_(chance(2)), has_gap_(chance(2)) {
        for (const bool is_reloaded : {false, true}) {
            archive_.pin(lab(pairs_queries_, has_gap_, is_reloaded).definitions);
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
        referee_.check_end(archive_, below(disk_.records.size()));
    }

    const Referee& referee() const { return referee_; }
    const std::string& steps() const { return steps_; }

private:
    // The standard's distributions differ from one library to the next, and a seed has to replay anywhere.
    std::size_t below(std::size_t bound) { return random_() % bound; }
    bool chance(std::size_t one_in) { return below(one_in) == 0; }
    Duration some_time() { return std::chrono::milliseconds(1 + below(std::array{20, 400, 3000}[below(3)])); }

    void note(std::string_view step) {
        steps_ += fmt::format("{:8.3f} {}\n", to_seconds(now_.time_since_epoch()), step);
    }
    Now now() const { return {now_, {(now_.time_since_epoch() + wall_lead_).count()}}; }
    const Lab& current_lab() const { return lab(pairs_queries_, has_gap_, is_reloaded_); }

    void take_step() {
        using Step = void (Schedule::*)();
        static constexpr auto by_weight =
            std::to_array<std::pair<std::size_t, Step>>({{30, &Schedule::send},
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
        std::size_t pick = below(100);
        for (const auto& [weight, step] : by_weight) {
            if (pick < weight) {
                (this->*step)();
                return;
            }
            pick -= weight;
        }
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

    void change_path() {
        const std::size_t fault = below(8);
        path_ = {.loses_data = fault == 0, .loses_acknowledgements = fault == 1};
        path_.window = fault == 2 ? below(3 * command_bytes) : path_.window;
        path_.send_buffer = fault == 3 ? below(3 * command_bytes) : path_.send_buffer;
        note(fmt::format("the path {}", std::array{"loses data", "loses acknowledgements", "has a small window",
                                                   "has a small buffer", "is well"}[std::min<std::size_t>(fault, 4)]));
        move_bytes();
    }

    void flap() {
        note(connection_ == nullptr ? "connect" : "lose the link");
        if (connection_ != nullptr && chance(2)) {
            connection_->reset();
        }
        close_link("lost");
        if (!chance(4)) {
            open_link();
        }
    }

    void change_disk() {
        disk_.problem = disk_.problem.empty() && chance(2) ? "No space left on device" : "";
        note(disk_.problem.empty() ? "the disk works" : "the disk fails");
    }

    void step_wall_clock() {
        note("the wall clock steps");
        wall_lead_ += std::chrono::hours(below(100)) - 50h;
    }

    void stall_awhile() {
        note("stall");
        stall(some_time());
    }

    /// The system goes on, but the gateway does not.
    void stall(Duration time) {
        now_ += time;
        move_bytes();
    }

    void wait() {
        const Instant end = now_ + some_time();
        note("wait");
        for (take_turns(); now_ < end; take_turns()) {
            stall(std::clamp(due_.value_or(end), now_ + 1us, end) - now_);
        }
        run_->journal.sync([](const std::string&) {});
    }

    void move_bytes() {
        for (FakeConnection& connection : connections_) {
            connection.run();
        }
        is_awake_ = is_awake_ || wants_writable_;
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
        note(loses_power ? "the power is cut" : "the gateway is killed");
        if (connection_ != nullptr) {
            std::exchange(connection_, nullptr)->close();
        }
        if (loses_power) {
            std::ranges::for_each(connections_, &FakeConnection::reset);
            disk_.written = disk_.synced += below(disk_.written - disk_.synced + 1);
            ++disk_.boots;
        }
        disk_.records.resize(disk_.written);
        referee_.note_restart(false, loses_power);
        start();
    }

    void start() {
        run_.reset();
        run_.emplace(
            disk_, archive_, lab(pairs_queries_, has_gap_, is_reloaded_), [this] { return now(); },
            [this] { is_awake_ = true; });
        open_link();
    }

    void stop() {
        close_link("stopping");
        run_->journal.sync([](const std::string&) {});
    }

    // What Link does.

    void open_link() {
        connection_ = &connections_.emplace_back(path_, now_, events_);
        queries_.clear();
        run_->transmitter.set_available(true);
        run_->session->on_open(true, now());
        is_awake_ = true;
    }

    void close_link(const std::string& reason, bool is_reopening = false) {
        run_->transmitter.set_available(is_reopening);
        run_->transmitter.abandon(connection_, reason, now());
        if (connection_ != nullptr) {
            std::exchange(connection_, nullptr)->close();
        }
        queries_.clear();
        run_->session->on_close(reason, now());
        if (!is_reopening) {
            run_->transmitter.refuse_waiting(reason, now());
        }
    }

    /// Only when the gateway has asked for one, so that a turn that it forgets to ask for shows.
    void take_turns() {
        while (std::exchange(is_awake_, false) || (due_ && now_ >= *due_)) {
            Transmitter& transmitter = run_->transmitter;
            if (transmitter.prepare(connection_, now()) == Session::Request::reopen) {
                close_link("reopening", true);
                open_link();
            }
            const std::size_t queued = transmitter.queued();
            const Transmitter::Turn turn = connection_ != nullptr
                                               ? transmitter.write(*connection_, [this] { return read_clock(); })
                                               : Transmitter::Turn();
            if (!turn.failure.empty()) {
                note(turn.failure);
                close_link(turn.failure);
                open_link();
            }
            wants_writable_ = turn.wants_writable;
            is_awake_ = is_awake_ || (wants_writable_ && transmitter.queued() < queued);
            due_ = transmitter.deadline(now());
        }
    }

    /// The gateway can be held up, or killed, between any two things that it does.
    Now read_clock() {
        if (chance(150)) {
            throw Crash();
        }
        if (chance(40)) {
            note("stall within a turn");
            stall(some_time());
        }
        return now();
    }

    std::mt19937_64 random_;
    bool pairs_queries_;
    bool has_gap_;
    bool is_reloaded_ = false;
    std::string steps_;
    Instant now_{100s};
    Duration wall_lead_ = 500'000h;

    FakeDisk disk_;
    DefinitionsArchive archive_{""};
    Referee referee_{disk_, now_, max_age};
    FakePath path_;
    FakeConnection::Events events_{
        .on_taken = [this](const FakeConnection& own, std::size_t offset,
                           std::size_t size) { referee_.on_taken(own, offset, size, current_lab().heat_gain); },
        .on_transmitted = std::bind_front(&Referee::on_transmitted, &referee_),
        .on_arrived =
            [this](const FakeConnection& own, std::size_t offset, std::size_t size) {
                for (const std::uint32_t query : referee_.on_arrived(own, offset, size)) {
                    if (&own == connection_) {
                        queries_.push_back(query);
                    }
                }
            }};
    std::list<FakeConnection> connections_;
    FakeConnection* connection_ = nullptr;
    std::deque<std::uint32_t> queries_;
    std::uint32_t last_reply_ = 0;

    std::optional<Run> run_;
    bool is_awake_ = false;
    bool wants_writable_ = false;
    std::optional<Instant> due_;
};

}  // namespace

std::string run_schedule(std::uint64_t seed, std::map<std::string, int>& endings) {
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
