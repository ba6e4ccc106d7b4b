#pragma once

#include "accessors/value.hpp"

namespace groundgate::tools {

/// As in `SAT has 3 commands, and is held: ...`, from the gateway's JSON.
std::string describe_queue(const accessors::Value& queue);

}  // namespace groundgate::tools
