#pragma once

#include <optional>
#include <vector>

#include "targets/conversions/time_scales.hpp"
#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// How a packet holds a time, from arguments such as `code=CUC` and `epoch=GPS`. docs/xtce.md lists them.
struct TimeFormat {
    enum class Code : std::uint8_t { number, cuc, cds, int32, int64, float64 };
    enum class Rounding : std::uint8_t { none, nearest, down };

    /// Throws ValueError.
    explicit TimeFormat(Array words);

    Array arguments;
    Code code = Code::number;
    std::optional<Epoch> epoch;  ///< None for a free-running clock, whose times are plain seconds.
    Bytes pfield;                ///< Empty if only the packet has it.
    bool writes_pfield = false;
    ByteOrder order = ByteOrder::big_endian;
    long double unit = 1;  ///< Seconds, as are the next two.
    long double offset = 0;
    long double fraction_unit = 1;
    Rounding rounding = Rounding::none;
    std::optional<std::size_t> byte;  ///< Where it is in the packet, unless it is an item.
    std::vector<ItemInput> items;     ///< The count, and perhaps a fraction. With none, the converted item itself.
};

/// From a count or a time code to a time.
class TimeReadConversion final : public Conversion {
public:
    explicit TimeReadConversion(TimeFormat format) : format_(std::move(format)) {}

    /// Null for what is no time, or is before 1678 or after 2261.
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;
    std::span<ItemInput> inputs() override { return format_.items; }

private:
    TimeFormat format_;
};

/// From a date, or from seconds since the epoch, to a count or a time code.
class TimeWriteConversion final : public Conversion {
public:
    explicit TimeWriteConversion(TimeFormat format) : format_(std::move(format)) {}

    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    TimeFormat format_;
};

}  // namespace groundgate::targets
