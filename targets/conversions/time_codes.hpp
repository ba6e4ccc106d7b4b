#pragma once

#include <optional>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// The layout of a CUC or a CDS time, as its P-field tells it (CCSDS 301.0-B-4, sections 3.2 and 3.3).
struct TimeCode {
    bool is_segmented = false;  ///< CDS: days, milliseconds of the day, and perhaps microseconds or picoseconds.
    std::size_t pfield_bytes = 1;
    std::size_t whole_bytes = 0;  ///< Of seconds, or of days.
    std::size_t fine_bytes = 0;   ///< Of a binary fraction, or of what is below a millisecond.

    /// By the P-field that `bytes` start with. Nothing if it is of another code, or cut short.
    static std::optional<TimeCode> of(ByteView bytes);

    /// Without the P-field, as for the next two.
    std::size_t size() const { return whole_bytes + (is_segmented ? 4 : 0) + fine_bytes; }
    /// Nanoseconds since the epoch. Nothing if the bytes are too few, or are no time.
    std::optional<Integer> read(ByteView bytes, ByteOrder order) const;
    /// What is too fine for it is cut off. Nothing if the time does not fit.
    std::optional<Bytes> write(Integer nanoseconds) const;
};

}  // namespace groundgate::targets
