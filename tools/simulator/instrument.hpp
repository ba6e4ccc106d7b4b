#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "accessors/value.hpp"

namespace groundgate::simulator {

/// Since the simulator started, by its own clock.
using SimTime = std::chrono::nanoseconds;

/// What a simulated instrument does and reports. It keeps its state from one connection to the next.
class Instrument {
public:
    using Send = std::function<void(std::string_view packet_name, accessors::ByteView packet)>;

    virtual ~Instrument() = default;

    virtual std::string_view name() const = 0;
    /// Whether its packets have a length prefix, which lets JSON packets mix with CCSDS ones.
    virtual bool is_mixed() const = 0;

    /// A command that it does not understand changes nothing. `stamp` goes in the header of any event that it sends.
    virtual void obey(accessors::ByteView command, SimTime now, accessors::Time stamp, const Send& send) = 0;
    /// Sends each of its housekeeping packets once. `stamp` and `count` go in their headers.
    virtual void report(SimTime now, accessors::Time stamp, std::uint64_t count, const Send& send) const = 0;
};

/// INST: a camera with a heater, a dust cover and one task that can be stopped.
std::unique_ptr<Instrument> make_camera();
/// INST2: a platform with a battery and an antenna.
std::unique_ptr<Instrument> make_platform();

}  // namespace groundgate::simulator
