#include "targets/conversions/registry.hpp"

#include <fmt/core.h>

#include "accessors/coercion.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/conversions/polynomial.hpp"
#include "targets/conversions/scripted.hpp"
#include "targets/conversions/simple.hpp"
#include "targets/conversions/time_conversions.hpp"
#include "targets/conversions/unix_time.hpp"
#include "targets/model/packet.hpp"

namespace groundgate::targets {
namespace {

using accessors::class_key;
using accessors::to_upper;
using accessors::ValueError;

void check_count(const Array& arguments, std::size_t fewest, std::size_t most, std::string_view usage) {
    if (arguments.size() < fewest || arguments.size() > most) {
        throw ValueError(
            fmt::format("too {} arguments; it takes {}", arguments.size() < fewest ? "few" : "many", usage));
    }
}

double number_in(const Value& argument) {
    const auto number = accessors::to_float(argument);
    if (!number) {
        throw ValueError(fmt::format("a coefficient must be a number, not '{}'", quote_value(argument)));
    }
    return *number;
}

std::vector<double> coefficients_in(const Array& arguments) {
    check_count(arguments, 1, arguments.size(), "<c0> [c1...]");
    std::vector<double> coefficients;
    for (const Value& argument : arguments) {
        coefficients.push_back(number_in(argument));
    }
    return coefficients;
}

std::shared_ptr<Conversion> make_segmented(const Array& arguments) {
    if (arguments.size() != 1 || arguments.front().elements().empty()) {
        throw ValueError("write SEG_POLY_READ_CONVERSION or SEG_POLY_WRITE_CONVERSION instead");
    }
    auto conversion = std::make_shared<SegmentedPolynomialConversion>();
    for (const Value& segment : arguments.front().elements()) {
        conversion->add(number_in(segment["lower_bound"]), coefficients_in(segment["coeffs"].elements()));
    }
    return conversion;
}

std::shared_ptr<Conversion> make_unix_time(UnixTimeConversion::Result result, const Array& arguments) {
    check_count(arguments, 1, 4, "<seconds item> [microseconds item] [RAW|CONVERTED] [RAW|CONVERTED]");
    std::vector<ItemInput> inputs;
    for (const std::size_t index : {0, 1}) {
        const std::string mode = index + 2 < arguments.size() ? to_upper(arguments[index + 2].text()) : "RAW";
        if (mode != "RAW" && mode != "CONVERTED") {
            throw ValueError(fmt::format("the mode must be RAW or CONVERTED, not '{}'", mode));
        }
        if (index == 0 || (index < arguments.size() && !accessors::is_nil_word(arguments[index].text()))) {
            inputs.push_back({.name = to_upper(arguments[index].text()), .converted = mode == "CONVERTED"});
        }
    }
    return std::make_shared<UnixTimeConversion>(result, std::move(inputs));
}

std::shared_ptr<Conversion> make_bit_reverse(const Array& arguments) {
    check_count(arguments, 2, 2, "<type> <bits>");
    const auto bits = accessors::to_integer(arguments[1]);
    if (!bits || *bits < 1 || *bits > 64) {
        throw ValueError(fmt::format("the size must be 1 to 64 bits, not '{}'", quote_value(arguments[1])));
    }
    return std::make_shared<BitReverseConversion>(static_cast<int>(*bits));
}

}  // namespace

std::shared_ptr<Conversion> make_built_in_conversion(std::string_view class_name, const Array& arguments) {
    using Result = UnixTimeConversion::Result;
    std::string key = class_key(class_name);
    if (!key.ends_with("CONVERSION")) {
        return nullptr;
    }
    key.resize(key.size() - std::string_view("CONVERSION").size());
    if (key == "POLYNOMIAL") {
        return std::make_shared<PolynomialConversion>(coefficients_in(arguments));
    }
    if (key == "SEGMENTEDPOLYNOMIAL") {
        return make_segmented(arguments);
    }
    if (key == "UNIXTIME" || key == "UNIXTIMESECONDS" || key == "UNIXTIMEFORMATTED") {
        return make_unix_time(key == "UNIXTIME"          ? Result::time
                              : key == "UNIXTIMESECONDS" ? Result::seconds
                                                         : Result::formatted,
                              arguments);
    }
    if (key == "BITREVERSE") {
        return make_bit_reverse(arguments);
    }
    if (key == "PROCESSOR") {
        check_count(arguments, 2, 5, "<processor> <result> [type] [bits] [array bits]");
        return std::make_shared<ProcessorConversion>(to_upper(arguments[0].text()), to_upper(arguments[1].text()));
    }
    if (key == "IPREAD") {
        return std::make_shared<IpReadConversion>();
    }
    if (key == "IPWRITE") {
        return std::make_shared<IpWriteConversion>();
    }
    // A plugin may have a file of such a name, so these go only by the names that they are stored under.
    if (class_name == "TimeReadConversion") {
        return std::make_shared<TimeReadConversion>(TimeFormat(arguments));
    }
    if (class_name == "TimeWriteConversion") {
        return std::make_shared<TimeWriteConversion>(TimeFormat(arguments));
    }
    for (const std::string_view item_name : receipt_item_names) {
        if (key == class_key(item_name)) {
            return std::make_shared<ReceiptConversion>(std::string(class_name), std::string(item_name));
        }
    }
    return nullptr;
}

std::shared_ptr<Conversion> conversion_from_description(const Value& description) {
    const std::string name(description["class"].text());
    const auto unsupported = [&name] { return std::make_shared<UnsupportedConversion>(name); };
    try {
        if (description["hosted"].is_true()) {
            return std::make_shared<HostedConversion>(description);
        }
        if (!description["source"].is_null()) {
            return std::make_shared<ScriptedConversion>(description);
        }
        auto built_in = description["unsupported"].is_true()
                            ? nullptr
                            : make_built_in_conversion(name, description["params"].elements());
        return built_in ? built_in : unsupported();
    } catch (const std::runtime_error&) {
        return unsupported();
    }
}

}  // namespace groundgate::targets
