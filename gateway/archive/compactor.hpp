#pragma once

#include <atomic>

#include "gateway/journal/journal.hpp"

namespace groundgate::gateway {

/// Moves a journal's sealed segments into its archive, oldest first and one at a time, on a thread that gets only the
/// CPU that nothing else wants. None starts during a flood.
class Compactor {
public:
    struct Health {
        std::uint64_t failures = 0;
        std::string problem;  ///< Of the last compaction, if that failed.
    };

    Compactor(EventLoop& loop, Log& log, Disk& disk, Journal& journal, const SharedDefinitions& definitions);
    Compactor(const Compactor&) = delete;
    Compactor& operator=(const Compactor&) = delete;
    ~Compactor();

    bool is_idle() const { return !is_working_ && journal_.segments().next_to_compact(done_) == 0; }
    const Health& health() const { return health_; }

private:
    struct Attempt {
        CompactedSegment result;
        std::string failure;
        bool may_work_later = false;
    };

    void start_next();
    void conclude(std::uint64_t id, Attempt& attempt);

    Log& log_;
    Disk& disk_;
    Journal& journal_;
    const SharedDefinitions& definitions_;
    std::uint64_t done_ = 0;  ///< Each segment up to this one is archived, or cannot be.
    bool is_working_ = false;
    Duration pause_{};  ///< How long to wait before trying a segment again. It doubles each time.
    Health health_;
    Throttle messages_;
    Timer timer_;
    std::atomic<bool> is_cancelled_ = false;
    Worker worker_;
};

}  // namespace groundgate::gateway
