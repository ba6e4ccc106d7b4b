#pragma once

#include "targets/xtce/draft.hpp"

// A MathAlgorithm adds a derived item to each packet that has all of its inputs. Any other kind of algorithm is code
// for Yamcs to run, and is left out.
namespace groundgate::targets::xtce {

void add_algorithm_outputs(Draft& draft);

/// Once all the packets are read: reports the algorithms that none has, and the parameters that are not telemetered.
void leave_out_unplaced(Library& library, std::string_view target_name);

}  // namespace groundgate::targets::xtce
