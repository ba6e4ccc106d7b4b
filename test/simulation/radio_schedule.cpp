#include <map>

#include "test/simulation/radio_referee.hpp"
#include "test/simulation/schedule.hpp"
#include "test/simulation/simulated_gateway.hpp"

namespace groundgate::test {
namespace {

using namespace gateway;
using namespace std::chrono_literals;

/// A round trip by radio takes less than T1, as COP-1 requires. Within that, anything may happen to a frame or a CLCW.
class RadioSchedule final : public SimulatedGateway {
public:
    explicit RadioSchedule(std::uint64_t seed)
        : SimulatedGateway(seed), lab_(lab_with_cop1(chance(3), chance(4))), referee_(disk_) {
        const auto ignore = [](const FakeConnection&, std::size_t, std::size_t) {};
        events_ = {.on_taken = std::bind_front(&RadioSchedule::on_taken, this),
                   .on_transmitted = ignore,
                   .on_arrived = std::bind_front(&RadioSchedule::on_arrived, this)};
        versions_.pin(lab_.definitions);
        // The numbers wrap in some schedules.
        referee_.receive(accessors::Bytes{'\x30', 7, 0, 7, 0, '\x82', 0, static_cast<char>(240 + below(32))});
    }

    void run() {
        constexpr int steps = 50;
        start();
        // Without this, a power cut could lose the whole journal, and the next run would rightly take itself for the
        // first.
        run_->journal.sync([](const std::string&) {});
        for (int step = 0; step < steps; ++step) {
            try {
                take_step();
                take_turns();
                note_stop();
            } catch (const Crash&) {
                restart(false);
            }
        }
        note("stop, and let the radio fall silent");
        disk_.problem.clear();
        stop();
        path_ = {};
        for (const Duration pause : {0s, 1s, 5s}) {
            stall(pause);
            fly_spacecraft();
        }
        referee_.check_end();
    }

    const RadioReferee& referee() const { return referee_; }

private:
    using Fop1 = UplinkSession::Fop1;

    const Lab& current_lab() const override { return lab_; }
    UplinkSession& session() { return dynamic_cast<UplinkSession&>(*run_->session); }

    void take_step() {
        using Step = void (RadioSchedule::*)();
        static const auto by_weight =
            std::to_array<std::pair<std::size_t, Step>>({{28, &RadioSchedule::send},
                                                         {34, &RadioSchedule::fly},
                                                         {16, &RadioSchedule::operate},
                                                         {6, &RadioSchedule::change_radio},
                                                         {3, &RadioSchedule::change_inhibit},
                                                         {3, &RadioSchedule::change_path},
                                                         {2, &RadioSchedule::flap},
                                                         {2, &RadioSchedule::stall_awhile},
                                                         {2, &RadioSchedule::upset_spacecraft},
                                                         {1, &RadioSchedule::upset_disk},
                                                         {3, &RadioSchedule::restart_somehow}});
        (this->*choose(by_weight))();
    }

    // What senders and operators do.

    void send() {
        for (std::size_t count = chance(3) ? 1 + below(8) : 1; count > 0; --count) {
            const bool is_bypass = chance(10);
            const Instant reached_at = now_ - (chance(6) ? some_time() : 0s);
            const std::uint32_t number = referee_.note_sent(reached_at + max_age, is_bypass);
            note(fmt::format("send {}{}", number, is_bypass ? ", in bypass" : ""));
            CommandOrder order{.username = std::to_string(number),
                               .reached_at = reached_at,
                               .cop1 = is_bypass ? Cop1Use::bypass : Cop1Use::if_there};
            order.request = {"LAB", std::string(lab_commands[number % 2]), {{"N", number}}};
            run_->dispatcher.admit(order, now(), nullptr);
        }
    }

    /// Gives any directive but set-vs and initiate-unchecked. Those trust the operator to know V(S), so COP-1 promises
    /// nothing after them.
    void operate() {
        const Fop1& fop = session().fop();
        const bool is_stopped = fop.state() == Fop1::State::initial;
        if (!is_stopped && !chance(10)) {
            return;
        }
        const std::string_view directive = !is_stopped ? "terminate"
                                           : fop.is_suspended()
                                               ? (chance(2) ? "resume" : "terminate")
                                               : std::array{"unlock", "unlock", "initiate", "set-vr"}[below(4)];
        // A value near V(R) is the one that could be mistaken for an old one.
        const std::string value =
            directive == "set-vr" ? std::to_string((referee_.farm.report().next_expected + 253 + below(7)) % 256) : "";
        note(fmt::format("{} {}", directive, value));
        try {
            run_->cop1->direct(directive, value, "operator", now());
            referee_.waits_for_operator = false;
        } catch (const std::runtime_error& error) {
            note(error.what());
        }
    }

    void change_inhibit() {
        referee_.is_inhibited = !referee_.is_inhibited && chance(2);
        note(referee_.is_inhibited ? "inhibit" : "allow");
        set_inhibit();
    }

    void set_inhibit() {
        run_->settings.change({{{SettingKind::inhibited, {"LINK"}}, referee_.is_inhibited ? true : accessors::Value()}},
                              "operator", now().wall);
    }

    void note_stop() {
        if (session().fop().state() == Fop1::State::initial && !std::exchange(referee_.waits_for_operator, true)) {
            note(run_->cop1->describe(now())["why_stopped"].text());
        }
    }

    void restart_somehow() {
        if (chance(3)) {
            note("stop in good order");
            stop();
        }
        restart(chance(3));
    }

    void restart(bool loses_power) {
        kill(loses_power);
        // What a failing disk never took cannot be remembered.
        referee_.waits_for_operator = referee_.waits_for_operator && !has_disk_failed_;
        referee_.note_restart();
        while (true) {
            try {
                start();
                break;
            } catch (const Crash&) {
                kill(false);
            }
        }
        set_inhibit();
    }

    void upset_disk() {
        change_disk();
        has_disk_failed_ = true;
    }

    // The radio and the spacecraft.

    void change_radio() {
        loss_one_in_ = std::array<std::size_t, 5>{1000, 10, 10, 3, 1}[below(5)];
        keeps_order_ = !chance(4);
        note(fmt::format("the radio loses 1 in {}{}", loss_one_in_, keeps_order_ ? "" : ", and reorders"));
    }

    void upset_spacecraft() {
        fly_spacecraft();
        if (chance(3)) {
            note("lockout");
            referee_.farm.accept(
                {protocols::ccsds::TcType::ad, static_cast<std::uint8_t>(referee_.farm.report().next_expected + 100)});
        } else {
            note("the spacecraft is busy");
            referee_.farm.set_room(false);
            busy_until_ = now_ + some_time();
        }
    }

    /// When each copy arrives. `latest` is that of the last so far in the same direction.
    std::vector<Instant> arrivals(Instant sent_at, bool may_repeat, Instant& latest) {
        std::vector<Instant> times;
        for (int copies = chance(loss_one_in_) ? 0 : may_repeat && chance(10) ? 2 : 1; copies > 0; --copies) {
            const Instant time = sent_at + std::chrono::milliseconds(below(chance(4) ? 195 : 30));
            latest = std::max(latest, time);
            times.push_back(keeps_order_ || !may_repeat ? latest : time);
        }
        return times;
    }

    /// Calls `visit` for each frame that ends in that part of the connection's bytes, with where it starts.
    static void for_each_frame(const FakeConnection& connection, std::size_t offset, std::size_t size,
                               const std::function<void(accessors::ByteView, std::size_t)>& visit) {
        const accessors::ByteView bytes = accessors::ByteView(connection.bytes()).substr(0, offset + size);
        for (std::size_t start = 0; start + 5 <= bytes.size();) {
            const std::size_t length = accessors::byte_at(bytes, start + 3) + 1U;
            if (start + length <= bytes.size() && start + length > offset) {
                visit(bytes.substr(start, length), start);
            }
            start += length;
        }
    }

    void on_taken(const FakeConnection& connection, std::size_t offset, std::size_t size) {
        for_each_frame(connection, offset, size, [&](accessors::ByteView frame, std::size_t start) {
            note("frame " + accessors::to_hex(frame));
            referee_.note_taken(frame, connection.taken_at(start), start >= offset);
        });
    }

    void on_arrived(const FakeConnection& connection, std::size_t offset, std::size_t size) {
        for_each_frame(connection, offset, size, [this](accessors::ByteView frame, std::size_t /*start*/) {
            // Nothing could save a frame that bypasses COP-1 from a radio that repeats it, or moves it among others.
            const bool is_bypass = frame[0] >> 4 == 2;
            for (const Instant time : arrivals(now_, !is_bypass, latest_up_)) {
                last_bypass_ = is_bypass ? time : last_bypass_;
                going_up_.emplace(std::max(time, last_bypass_), frame);
            }
        });
    }

    /// The spacecraft goes on while the gateway is stalled, so this catches up with the present.
    void fly_spacecraft() {
        for (; next_report_ <= now_; next_report_ += 50ms) {
            for (; !going_up_.empty() && going_up_.begin()->first <= next_report_; going_up_.erase(going_up_.begin())) {
                referee_.receive(going_up_.begin()->second);
            }
            if (next_report_ >= busy_until_) {
                referee_.farm.set_room(true);
            }
            // A report can be up to 50 ms older than the frames that have arrived, so it has that much less time.
            for (const Instant time : arrivals(next_report_ - 50ms, true, latest_down_)) {
                coming_down_.emplace(time, referee_.farm.report());
            }
        }
    }

    void read_input() override {
        fly_spacecraft();
        for (; !coming_down_.empty() && coming_down_.begin()->first <= now_; coming_down_.erase(coming_down_.begin())) {
            if (connection_ != nullptr) {
                run_->transmitter.note_transmitted(*connection_, now());
            }
            session().receive_clcw(coming_down_.begin()->second, now());
        }
    }

    void fly() {
        note("fly");
        for (const Instant end = now_ + std::chrono::milliseconds(below(1500)); now_ < end;) {
            run_until(now_ + 50ms);
            read_input();
        }
        run_->journal.sync([](const std::string&) {});
    }

    const Lab& lab_;
    RadioReferee referee_;
    bool has_disk_failed_ = false;
    std::size_t loss_one_in_ = 10;
    bool keeps_order_ = true;
    std::multimap<Instant, accessors::Bytes> going_up_;
    std::multimap<Instant, protocols::ccsds::Clcw> coming_down_;
    Instant latest_up_;
    Instant latest_down_;
    Instant last_bypass_;
    Instant next_report_ = now_;
    Instant busy_until_;
};

}  // namespace

std::string run_radio_schedule(std::uint64_t seed, std::map<std::string, int>& endings) {
    return run_to_end<RadioSchedule>(seed, endings);
}

}  // namespace groundgate::test
