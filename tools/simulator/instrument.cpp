#include "tools/simulator/instrument.hpp"

#include <cmath>
#include <numbers>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "tools/simulator/space_packet.hpp"

namespace groundgate::simulator {
namespace {

using accessors::Object;

constexpr double orbit_seconds = 90;

double seconds(SimTime time) {
    return std::chrono::duration<double>(time).count();
}

/// From -1 to 1.
double wave(SimTime now, double period) {
    return std::sin(2 * std::numbers::pi * seconds(now) / period);
}

/// A quantity that closes on its goal, by 63% of what is left in each `time_constant` seconds.
class Lagging {
public:
    Lagging(double value, double time_constant) : start_(value), goal_(value), time_constant_(time_constant) {}

    double goal() const { return goal_; }
    double at(SimTime now) const {
        return goal_ + (start_ - goal_) * std::exp(-std::max(seconds(now - since_), 0.0) / time_constant_);
    }

    void aim(double goal, SimTime now) {
        start_ = at(now);
        goal_ = goal;
        since_ = now;
    }

private:
    double start_;
    double goal_;
    double time_constant_;
    SimTime since_{};
};

class Camera final : public Instrument {
public:
    std::string_view name() const override { return "INST"; }
    bool is_mixed() const override { return false; }

    void obey(ByteView bytes, SimTime now, accessors::Time stamp, const Send& send) override {
        const CommandPacket command(bytes);
        const float setpoint = command.is(set_heater, 4) ? std::bit_cast<float>(command.argument(0, 4)) : NAN;
        if (command.is(set_mode, 1) && command.argument(0, 1) <= 2) {
            mode_ = command.argument(0, 1);
        } else if (std::abs(setpoint) < 90) {
            detector_.aim(setpoint, now);
        } else if (command.is(open_cover, 0)) {
            cover_is_open_ = true;
        } else if (command.is(noop, 0)) {
            tell(Severity::info, "No-op received", stamp, send);
        } else if (command.is(stop_task, task_name_bytes)) {
            if (!stop(bytes.substr(bytes.size() - task_name_bytes), stamp, send)) {
                ++rejected_;
                return;
            }
        } else {
            ++rejected_;
            return;
        }
        ++accepted_;
    }

    void report(SimTime now, accessors::Time stamp, std::uint64_t count, const Send& send) const override {
        const auto thermistor = [](double celsius) { return std::llround((celsius + 100) / 0.005); };
        const double detector = detector_.at(now) + 0.15 * wave(now, 7);
        const double radiator = -20 + 34 * wave(now, orbit_seconds) + 5 * wave(now, 17);
        const double amperes = 0.2 + 0.35 * mode_ + 0.006 * std::max(detector - radiator, 0.0);
        Bytes storage;
        TelemetryPacket packet(storage, 1, count, stamp);
        packet.put(mode_, 1).put(cover_is_open_ ? 1 : 0, 1).put_float(detector_.goal());
        packet.put(thermistor(detector), 2).put(thermistor(radiator), 2).put(std::llround(amperes * 1000), 2);
        send("HEALTH_STATUS", packet.put(accepted_, 2).put(rejected_, 2).finish());
    }

private:
    static constexpr std::uint16_t set_mode = 1;
    static constexpr std::uint16_t set_heater = 2;
    static constexpr std::uint16_t open_cover = 3;
    static constexpr std::uint16_t noop = 4;
    static constexpr std::uint16_t stop_task = 5;
    static constexpr std::size_t task_name_bytes = 16;

    enum class Severity : std::uint8_t { info, error };

    bool stop(std::string_view field, accessors::Time stamp, const Send& send) {
        const std::string task(field.substr(0, field.find('\0')));
        const bool is_running = task == "FOCUS" && std::exchange(is_focusing_, false);
        tell(is_running ? Severity::info : Severity::error,
             is_running ? "Stopped the task " + task : "Cannot stop " + task + ": no such task is running", stamp,
             send);
        return is_running;
    }

    void tell(Severity severity, std::string_view message, accessors::Time stamp, const Send& send) {
        Bytes storage;
        TelemetryPacket packet(storage, 3, events_++, stamp);
        packet.put(static_cast<std::uint8_t>(severity), 1);
        storage += message;
        send("EVENT", packet.finish());
    }

    bool is_focusing_ = true;
    std::uint64_t events_ = 0;
    std::uint32_t mode_ = 1;
    bool cover_is_open_ = false;
    Lagging detector_{20, 4};
    std::uint32_t accepted_ = 0;
    std::uint32_t rejected_ = 0;
};

class Platform final : public Instrument {
public:
    std::string_view name() const override { return "INST2"; }
    bool is_mixed() const override { return true; }

    void obey(ByteView bytes, SimTime now, accessors::Time /*stamp*/, const Send& /*send*/) override {
        const accessors::Value command = accessors::parse_json(bytes).value_or(accessors::Value());
        const double azimuth = command["azimuth"].to_double().value_or(NAN);
        const double elevation = command["elevation"].to_double().value_or(NAN);
        if (command["op"].text() == "point" && std::abs(azimuth) <= 360 && std::abs(elevation) <= 90) {
            azimuth_.aim(azimuth, now);
            elevation_.aim(elevation, now);
        }
    }

    void report(SimTime now, accessors::Time stamp, std::uint64_t count, const Send& send) const override {
        // The battery is lowest as the eclipse ends.
        const double charge = 77 + 20 * wave(now - std::chrono::milliseconds(22'500), orbit_seconds);
        Bytes storage;
        TelemetryPacket power(storage, 2, count, stamp);
        power.put((wave(now, orbit_seconds) >= 0 ? 0x8000 : 0) | std::llround(charge * 100), 2);
        for (const double imbalance : {0, 12, -9, 4}) {
            power.put(std::llround(3300 + 9 * charge + imbalance), 2);
        }
        send("POWER", power.finish());

        const auto rounded = [](double degrees) { return std::round(degrees * 1000) / 1000; };
        const double to_go = std::hypot(azimuth_.goal() - azimuth_.at(now), elevation_.goal() - elevation_.at(now));
        const long rpm = std::lround(3000 + 400 * wave(now, 40) + 12 * to_go);
        send("POINTING", accessors::to_json(Object{{"type", "pointing"},
                                                   {"status", to_go > 0.5 ? "slewing" : "tracking"},
                                                   {"antenna", Object{{"azimuth", rounded(azimuth_.at(now))},
                                                                      {"elevation", rounded(elevation_.at(now))}}},
                                                   {"wheels", accessors::Array{Object{{"rpm", rpm}}}}}));
    }

private:
    Lagging azimuth_{180, 2};
    Lagging elevation_{45, 2};
};

}  // namespace

std::unique_ptr<Instrument> make_camera() {
    return std::make_unique<Camera>();
}

std::unique_ptr<Instrument> make_platform() {
    return std::make_unique<Platform>();
}

}  // namespace groundgate::simulator
