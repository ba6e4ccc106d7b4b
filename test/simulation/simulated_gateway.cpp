#include "test/simulation/simulated_gateway.hpp"

namespace groundgate::test {

using namespace gateway;
using namespace std::chrono_literals;

Run::Run(FakeDisk& disk, DefinitionVersions& versions, const Lab& own, const Transmitter::ReadClock& read_clock,
         std::function<void()> wake_link, const WakeBy& wake_by)
    : definitions(own.definitions),
      journal(disk, versions, read_clock().wall),
      values(definitions, settings.get(), current_values,
             [this](const targets::Packet& packet, Now now) {
                 const CurrentPacket& current = *current_values.find(packet);
                 return judge_packet(current.reception(), current.cadence(), "", now.steady);
             }),
      verifier(journal, history, values, wake_by),
      dispatcher(definitions, settings, history, values, verifier, {.max_age = max_age}, read_clock),
      operations({definitions, journal, recorder, history, verifier, dispatcher, log, wake_by, read_clock}),
      session(own.link.make_session()),
      transmitter(own.link, {}, *session, {.wake = std::move(wake_link), .on_bytes = [](accessors::ByteView) {}}),
      queue(dispatcher.queue_parts(), own.link, transmitter) {
    settings.complete(*own.plugin, {}, read_clock().wall);
    operations.use(own.plugin, read_clock());
    dispatcher.set_queues({&queue});
    if (own.link.runs_cop1()) {
        cop1.emplace(Cop1Supervisor::Parts{journal, operations.alarms, dispatcher.safeguards(), log}, own.link,
                     dynamic_cast<UplinkSession&>(*session), transmitter, read_clock());
    }
}

Duration SimulatedGateway::some_time() {
    return std::chrono::milliseconds(1 + below(std::array{20, 400, 3000}[below(3)]));
}

void SimulatedGateway::note(std::string_view step) {
    steps_ += fmt::format("{:8.3f} {}\n", to_seconds(now_.time_since_epoch()), step);
}

void SimulatedGateway::wait() {
    note("wait");
    run_until(now_ + some_time());
    run_->journal.sync([](const std::string&) {});
}

void SimulatedGateway::run_until(Instant end) {
    for (take_turns(); now_ < end; take_turns()) {
        stall(std::clamp(std::min(link_due_, operations_due_), std::min(now_ + 1us, end), end) - now_);
    }
}

void SimulatedGateway::change_path() {
    const std::size_t fault = below(8);
    path_ = {.loses_data = fault == 0, .loses_acknowledgements = fault == 1};
    path_.window = fault == 2 ? below(3 * command_bytes) : path_.window;
    path_.send_buffer = fault == 3 ? below(3 * command_bytes) : path_.send_buffer;
    note(fmt::format("the path {}", std::array{"loses data", "loses acknowledgements", "has a small window",
                                               "has a small buffer", "is well"}[std::min<std::size_t>(fault, 4)]));
    move_bytes();
}

void SimulatedGateway::flap() {
    note(connection_ == nullptr ? "connect" : "lose the link");
    if (connection_ != nullptr && chance(2)) {
        connection_->reset();
    }
    close_link("lost");
    if (!chance(4)) {
        open_link();
    }
}

void SimulatedGateway::change_disk() {
    disk_.problem = disk_.problem.empty() && chance(2) ? "No space left on device" : "";
    note(disk_.problem.empty() ? "the disk works" : "the disk fails");
}

void SimulatedGateway::step_wall_clock() {
    note("the wall clock steps");
    wall_lead_ += std::chrono::hours(below(100)) - 50h;
}

void SimulatedGateway::stall_awhile() {
    note("stall");
    stall(some_time());
}

void SimulatedGateway::stall(Duration time) {
    now_ += time;
    move_bytes();
}

void SimulatedGateway::move_bytes() {
    for (FakeConnection& connection : connections_) {
        connection.run();
    }
    is_awake_ = is_awake_ || wants_writable_;
}

void SimulatedGateway::start() {
    run_.reset();
    operations_due_ = Instant::max();
    run_.emplace(
        disk_, versions_, current_lab(), [this] { return now(); }, [this] { is_awake_ = true; },
        [this](Instant due) { operations_due_ = std::min(operations_due_, due); });
    open_link();
}

void SimulatedGateway::stop() {
    run_->operations.begin_stopping(now());
    close_link("stopping");
    run_->operations.finish_stopping(now());
    run_->journal.sync([](const std::string&) {});
}

void SimulatedGateway::kill(bool loses_power) {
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
}

void SimulatedGateway::open_link() {
    connection_ = &connections_.emplace_back(path_, now_, events_);
    on_link_change();
    run_->transmitter.set_available(true);
    run_->session->on_open(true, now());
    is_awake_ = true;
}

void SimulatedGateway::close_link(const std::string& reason, bool is_reopening) {
    run_->transmitter.set_available(is_reopening);
    run_->transmitter.abandon(connection_, reason, now());
    if (connection_ != nullptr) {
        std::exchange(connection_, nullptr)->close();
    }
    on_link_change();
    run_->session->on_close(reason, now());
    if (!is_reopening) {
        run_->transmitter.refuse_waiting(reason, now());
    }
}

void SimulatedGateway::take_turns() {
    while (is_awake_ || now_ >= std::min(link_due_, operations_due_)) {
        if (std::exchange(is_awake_, false) || now_ >= link_due_) {
            take_link_turn();
        }
        if (now_ >= operations_due_) {
            operations_due_ = Instant::max();
            run_->operations.advance(now());
        }
    }
}

void SimulatedGateway::take_link_turn() {
    Transmitter& transmitter = run_->transmitter;
    const Session::Request request = transmitter.prepare(connection_, now());
    if (request == Session::Request::reopen) {
        close_link("reopening", true);
        open_link();
    } else if (request == Session::Request::read_input) {
        read_input();
    }
    const std::size_t queued = transmitter.queued();
    const Transmitter::Turn turn =
        connection_ != nullptr ? transmitter.write(*connection_, [this] { return read_clock(); }) : Transmitter::Turn();
    if (!turn.failure.empty()) {
        note(turn.failure);
        close_link(turn.failure);
        open_link();
    }
    wants_writable_ = turn.wants_writable;
    is_awake_ = is_awake_ || (wants_writable_ && transmitter.queued() < queued);
    link_due_ = transmitter.deadline(now()).value_or(Instant::max());
}

/// The gateway can be held up, or killed, between any two things that it does.
Now SimulatedGateway::read_clock() {
    if (chance(150)) {
        throw Crash();
    }
    if (chance(40)) {
        note("stall within a turn");
        stall(some_time());
    }
    return now();
}

}  // namespace groundgate::test
