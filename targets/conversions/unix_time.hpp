#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// A time from an item of seconds since 1970 and, optionally, one of microseconds.
class UnixTimeConversion final : public Conversion {
public:
    enum class Result { time, seconds, formatted };

    UnixTimeConversion(Result result, std::vector<ItemInput> inputs) : result_(result), inputs_(std::move(inputs)) {}

    /// Null for a time that 64 bits of nanoseconds cannot hold: before 1678 or after 2261.
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;
    std::span<ItemInput> inputs() override { return inputs_; }

private:
    Result result_;
    std::vector<ItemInput> inputs_;
};

}  // namespace groundgate::targets
