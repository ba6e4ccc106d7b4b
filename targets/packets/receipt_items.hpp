#pragma once

#include <cstdint>
#include <string>

#include "accessors/text_buffer.hpp"
#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// Writes the JSON members for the five items that every packet has.
class ReceiptItems {
public:
    void set(Time packet_time, const Receipt& receipt);

    /// With no comma before the first.
    void append_raw(accessors::TextBuffer& out) const;
    /// With a comma before the first.
    void append_formatted(accessors::TextBuffer& out) const;
    // As JSON numbers.
    std::string_view packet_seconds() const { return packet_time_.seconds(); }
    std::string_view received_seconds() const { return received_time_.seconds(); }
    /// Null for any other name.
    Value raw(std::string_view name) const;
    /// Null for those that have no format.
    Value formatted(std::string_view name) const;

private:
    /// Kept from packet to packet, since all the packets of one read share their time of receipt.
    struct TimeText {
        Time time;

        accessors::TextBuffer fixed_seconds;
        std::size_t seconds_size = 0;
        mutable accessors::TextBuffer formatted_text;  ///< Empty until it is asked for.

        void set(Time new_time);
        /// Without the zeros at the end, but for one after the point.
        std::string_view seconds() const { return fixed_seconds.view().substr(0, seconds_size); }
        std::string_view formatted() const;
    };

    TimeText packet_time_;
    TimeText received_time_;
    std::uint64_t count_ = 0;
};

}  // namespace groundgate::targets
