#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// Whether `name`, in upper case, is that of an aggregate or an array whose parts are the command's parameters.
bool names_a_whole(const Packet& command, std::string_view name);

/// `given`, with each such whole taken apart: `POS {"x": 1}` becomes `POS.X 1`. An alias gives way to its name.
Object taken_apart(const Packet& command, const Object& given);
/// Of arguments whose names differ only in case, the one that is written just so. Null if there is none.
const Item* spelt_exactly(const Packet& command, std::string_view name);
/// Whether it is a binary argument of XTCE, and no time.
bool takes_plain_bytes(const Item& parameter);

}  // namespace groundgate::targets
