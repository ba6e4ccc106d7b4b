#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// How old a journal's segments are, by the steady clock alone, so that no step of the wall clock can expire one.
///
/// The steady clock starts again when the machine does, and only the wall clock could say how long the machine was off.
/// So time spent switched off does not count, and an age is never overstated.
class SegmentAges {
public:
    explicit SegmentAges(Duration limit) : limit_(limit) {}

    /// The segments up to this one take no more records.
    void seal(std::uint64_t segment, Instant now);
    /// The newest that has been sealed for longer than the limit, or 0.
    std::uint64_t newest_expired(Instant now) const;

    // For a checkpoint. `boot` names this boot of the machine, if that is known.
    accessors::Value to_json(Instant now, std::string_view boot) const;
    void restore(const accessors::Value& json, Instant now, std::string_view boot);

private:
    /// Stands for the segments after the mark before it, up to and including this one.
    struct Mark {
        std::uint64_t segment;
        Instant sealed_at;
    };

    Duration limit_;
    std::deque<Mark> marks_;
};

}  // namespace groundgate::gateway
