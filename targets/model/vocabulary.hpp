#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "accessors/field.hpp"
#include "accessors/value.hpp"

namespace groundgate::targets {

using accessors::Array;
using accessors::Blob;
using accessors::ByteOrder;
using accessors::Bytes;
using accessors::ByteView;
using accessors::DataType;
using accessors::Field;
using accessors::Integer;
using accessors::Object;
using accessors::Time;
using accessors::Value;

struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

/// Positions by name. Looking up a view makes no copy of it.
using NameIndex = std::unordered_map<std::string, std::size_t, TextHash, std::equal_to<>>;

}  // namespace groundgate::targets
