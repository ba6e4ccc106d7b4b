#include "targets/conversions/simple.hpp"

#include <fmt/core.h>

#include "accessors/value_text.hpp"
#include "targets/conversions/hosted.hpp"

namespace groundgate::targets {

Value IpReadConversion::convert(const Value& value, const ItemSource& /*packet*/) const {
    if (value.get_if<Integer>() == nullptr) {
        return {};
    }
    const auto address = static_cast<std::uint32_t>(*value.get_if<Integer>());
    return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xFF, address >> 8 & 0xFF, address & 0xFF);
}

Value IpReadConversion::describe() const {
    return Object{{"class", "IpReadConversion"}, {"converted_type", "STRING"}, {"converted_bit_size", 120}};
}

Value IpWriteConversion::convert(const Value& value, const ItemSource& /*packet*/) const {
    std::string_view rest = value.text();
    Integer address = 0;
    for (int part = 0; part < 4; ++part) {
        const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
        const auto byte = accessors::parse_integer(digits);
        rest.remove_prefix(digits.size());
        if (!byte || *byte > 255 || (part < 3 ? !rest.starts_with('.') : !rest.empty())) {
            return {};
        }
        rest.remove_prefix(part < 3 ? 1 : 0);
        address = address << 8 | *byte;
    }
    return address;
}

Value IpWriteConversion::describe() const {
    return Object{{"class", "IpWriteConversion"}, {"converted_type", "UINT"}, {"converted_bit_size", 32}};
}

Value BitReverseConversion::convert(const Value& value, const ItemSource& /*packet*/) const {
    const auto* number = value.get_if<Integer>();
    if (number == nullptr || *number >= Integer{1} << bits_ || *number < -(Integer{1} << (bits_ - 1))) {
        return {};
    }
    Integer reversed = 0;
    for (int bit = 0; bit < bits_; ++bit) {
        reversed = reversed << 1 | (*number >> bit & 1);
    }
    return reversed;
}

Value BitReverseConversion::describe() const {
    return Object{{"class", "BitReverseConversion"},
                  {"converted_type", "UINT"},
                  {"converted_bit_size", bits_},
                  {"params", Array{"UINT", bits_}}};
}

Value ProcessorConversion::convert(const Value& /*value*/, const ItemSource& packet) const {
    const Receipt* receipt = packet.receipt();
    if (receipt == nullptr || receipt->processed == nullptr) {
        return {};
    }
    // A processor of the plugin's own that has failed, or was not run, has no object of results.
    const Value& results = (*receipt->processed)[processor_];
    if (results.get_if<bool>() != nullptr) {
        return {};
    }
    const Value& result = results[result_];
    return result.is_null() ? Value(0) : with_time_untagged(result);
}

Value ProcessorConversion::describe() const {
    return Object{{"class", "ProcessorConversion"}, {"params", Array{processor_, result_}}};
}

}  // namespace groundgate::targets
