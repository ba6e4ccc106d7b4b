#include "protocols/ccsds/farm1.hpp"

namespace groundgate::protocols::ccsds {

bool Farm1::accept(const TcFrame& frame) {
    if (frame.type == TcType::ad) {
        return !report_.lockout && accept_in_sequence(frame.number);
    }
    if (frame.type == TcType::bd || obey(frame.data)) {
        report_.farm_b_count = (report_.farm_b_count + 1) % 4;
    }
    return frame.type == TcType::bd;
}

bool Farm1::accept_in_sequence(std::uint8_t number) {
    const int ahead = static_cast<std::uint8_t>(number - report_.next_expected);
    if (ahead == 0 && has_room_) {
        ++report_.next_expected;
        report_.retransmit = false;
        return true;
    }
    if (ahead < half_window_) {
        report_.retransmit = true;
        report_.wait = report_.wait || ahead == 0;
    } else if (ahead < 256 - half_window_) {
        report_.lockout = true;
    }
    return false;
}

bool Farm1::obey(ByteView command) {
    const bool sets_vr = command.size() == set_vr_prefix.size() + 1 && command.starts_with(set_vr_prefix);
    if (command == unlock_command || (sets_vr && !report_.lockout)) {
        report_.lockout = report_.wait = report_.retransmit = false;
        report_.next_expected = sets_vr ? static_cast<std::uint8_t>(command.back()) : report_.next_expected;
    }
    return sets_vr || command == unlock_command;
}

void Farm1::set_room(bool has_room) {
    has_room_ = has_room;
    report_.wait = report_.wait && !has_room;
}

}  // namespace groundgate::protocols::ccsds
