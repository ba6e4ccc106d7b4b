#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gateway/journal/record.hpp"
#include "gateway/store/retention.hpp"

namespace groundgate::gateway {

struct Transaction;

/// How far one target's records have got.
struct TargetProgress {
    std::string position_key;
    Position confirmed;              ///< Redis has those before this.
    Position built;                  ///< Those before this are confirmed, or in a transaction.
    Position stored;                 ///< What Redis said when it was last asked.
    Transaction* filling = nullptr;  ///< While a batch is being built.
};

/// One target's share of a batch, as requests that are ready to send, and to send again.
struct Transaction {
    /// What it adds to one stream.
    struct Addition {
        Retention::Stream* stream;
        std::uint64_t bytes = 0;
        std::size_t last_entry = 0;  ///< Among all the entries.
    };

    TargetProgress* target = nullptr;
    Position start;  ///< Of its first record.
    Position end;    ///< Of its last.
    std::size_t records = 0;
    Instant made_at = Clock::now();

    /// Limits events. Their stream is not the target's, so they go before the MULTI.
    std::string events;
    std::size_t event_count = 0;
    std::string entries;
    std::size_t entry_count = 0;
    std::vector<Addition> additions;

    std::size_t size() const { return events.size() + entries.size(); }
};

}  // namespace groundgate::gateway
