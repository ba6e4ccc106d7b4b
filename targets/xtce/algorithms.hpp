#pragma once

#include "targets/xtce/draft.hpp"

// A MathAlgorithm gives a derived item to each packet that has all of its inputs. Any other is code of Yamcs's.
namespace groundgate::targets::xtce {

void add_algorithm_outputs(Draft& draft);

/// Once all the packets are read: reports the algorithms that none has, and the parameters that are not telemetered.
void leave_out_unplaced(Library& library, std::string_view target_name);

}  // namespace groundgate::targets::xtce
