#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gateway/journal/journal.hpp"
#include "gateway/store/retention.hpp"

namespace groundgate::gateway {

/// One target's share of a batch, as requests that are ready to send, and to send again.
struct Transaction {
    /// What it adds to one stream.
    struct Addition {
        Retention::Stream* stream;
        std::uint64_t bytes = 0;
        std::size_t last_entry = 0;  ///< Among all the entries.
    };

    const std::string* position_key = nullptr;  ///< One for each target, so it also tells targets apart.
    Position start = 0;                         ///< Of its first record.
    Position end = 0;                           ///< Of its last.
    std::size_t records = 0;

    /// Limits events. Their stream is not the target's, so they go before the MULTI.
    std::string events;
    std::size_t event_count = 0;
    std::string entries;
    std::size_t entry_count = 0;
    std::vector<Addition> additions;

    std::size_t size() const { return events.size() + entries.size(); }
};

}  // namespace groundgate::gateway
