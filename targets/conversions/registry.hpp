#pragma once

#include <memory>
#include <string_view>

#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// One of COSMOS's own conversions, with its arguments as text or as values. Null if it has none of this name that
/// is built in here. Throws ValueError.
std::shared_ptr<Conversion> make_built_in_conversion(std::string_view class_name, const Array& arguments);

/// Undoes describe(). What cannot be made again is an UnsupportedConversion.
std::shared_ptr<Conversion> conversion_from_description(const Value& description);

}  // namespace groundgate::targets
