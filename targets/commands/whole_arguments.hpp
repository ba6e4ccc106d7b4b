#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// Whether `name`, in upper case, is that of an aggregate or an array whose parts are the command's parameters.
bool names_a_whole(const Packet& command, std::string_view name);

/// `given`, with each aggregate and array split into its parameters: `POS {"x": 1}` becomes `POS.X 1`. An alias is
/// replaced by the parameter's name.
Object taken_apart(const Packet& command, const Object& given);
/// XTCE arguments may have names that differ only in case. This finds the one spelt exactly as `name`, or null.
const Item* spelt_exactly(const Packet& command, std::string_view name);
/// Whether it is a binary argument of XTCE, other than a time code.
bool takes_plain_bytes(const Item& parameter);

}  // namespace groundgate::targets
