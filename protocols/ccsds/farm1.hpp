#pragma once

#include "protocols/ccsds/clcw.hpp"
#include "protocols/ccsds/tc_frame.hpp"

namespace groundgate::protocols::ccsds {

/// The spacecraft's half of COP-1 (CCSDS 232.1), for one virtual channel. It accepts AD frames only in sequence.
class Farm1 {
public:
    /// `window` is even. A frame that is half of it ahead, or more than half behind, causes a lockout.
    Farm1(int vc, int window) : half_window_(window / 2), report_{.vc = vc} {}

    /// Whether its data is to be passed on.
    bool accept(const TcFrame& frame);
    /// While there is no room, AD frames are refused, and the CLCW's wait flag is set.
    void set_room(bool has_room);
    const Clcw& report() const { return report_; }

private:
    bool accept_in_sequence(std::uint8_t number);
    /// False if it is no control command.
    bool obey(ByteView command);

    int half_window_;
    bool has_room_ = true;
    Clcw report_;  ///< The FARM's state is exactly what it reports. N(R) serves as V(R).
};

}  // namespace groundgate::protocols::ccsds
