#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "gateway/io/rate_meter.hpp"
#include "protocols/ccsds/downlink_status.hpp"

namespace groundgate::gateway {

struct LinkCounters {
    static constexpr std::size_t sample_bytes = 1024;

    struct Drops {
        std::uint64_t times = 0;
        std::uint64_t bytes = 0;
        // Of the last time.
        accessors::Time time;
        std::size_t size = 0;
        accessors::Bytes head;  ///< Up to `sample_bytes`.
        std::string detail;
    };

    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t packets_in = 0;
    std::uint64_t connections = 0;
    std::uint64_t bad_crc = 0;                                     ///< Delivered all the same.
    std::uint64_t not_forwarded = 0;                               ///< By a router that was connected.
    std::array<Drops, protocols::drop_reason_names.size()> drops;  ///< By DropReason.
    RateMeter packet_rate;
    RateMeter byte_rate;
    Cadence reads;
    Instant last_packet_at;
    std::unique_ptr<protocols::ccsds::DownlinkStatus> downlink;  ///< Only for a link that reads frames.
};

}  // namespace groundgate::gateway
