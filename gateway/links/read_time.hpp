#pragma once

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// Of a packet's last byte.
struct ReadTime {
    Now now;
    /// It reached this machine no earlier. Only for a link that reads commands can that be before now.
    Instant reached_at;
};

}  // namespace groundgate::gateway
