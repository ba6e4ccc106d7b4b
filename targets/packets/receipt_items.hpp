#pragma once

#include <cstdint>
#include <string>

#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// Writes the JSON members for the five items that every packet has.
class ReceiptItems {
public:
    void set(Time packet_time, const Receipt& receipt);

    /// With no comma before the first.
    void append_raw(std::string& out) const;
    /// With a comma before the first.
    void append_formatted(std::string& out) const;

private:
    /// Kept from packet to packet, since all the packets of one read share their time of receipt.
    struct TimeText {
        Time time;
        std::string seconds;
        std::string fixed_seconds;
        std::string formatted;

        void set(Time new_time);
    };

    TimeText packet_time_;
    TimeText received_time_;
    std::uint64_t count_ = 0;
};

}  // namespace groundgate::targets
