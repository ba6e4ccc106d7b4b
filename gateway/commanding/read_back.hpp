#pragma once

#include <string>

#include "targets/packets/packet_reader.hpp"

namespace groundgate::gateway {

/// One parameter, as the finished bytes of a command hold it.
struct ReadBack {
    const targets::Item* parameter = nullptr;
    /// A state's name, or the value. A write conversion cannot be undone, so with one it is the value that was meant.
    accessors::Value value;
    accessors::Value raw;    ///< What the bytes hold. Null unless it differs from `value`.
    std::string difference;  ///< From what was meant, in words that follow the parameter's name.
    bool is_wrong = false;   ///< The difference is more than padding or rounding.
    bool is_open = false;    ///< The form has a field for it.
    bool is_filled_by_link = false;
};

/// `reader` is of `bytes`. `meant` is null if nobody chose a value.
ReadBack read_back(const targets::Packet& command, const targets::Item& parameter, const targets::PacketReader& reader,
                   accessors::ByteView bytes, const accessors::Value& meant);

/// With a 32-bit float at its shortest, and the name of each state in place of its value.
accessors::Value as_operators_read(const targets::Item& parameter, const accessors::Value& value);
/// Null unless `value` is a state's name, in its own case.
const targets::State* state_called(const targets::Item& parameter, const accessors::Value& value);

/// As in a command's text, on one line. What is longer than `limit` is cut, and says so. A secret is never spelt.
std::string spelling_of(const targets::Item& parameter, const accessors::Value& value, std::size_t limit);

}  // namespace groundgate::gateway
