#pragma once

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// Gives a leaf, whose type is neither an array nor an aggregate, its field, any variable size, and its states. If its
/// size can be known but not its value, the reason is returned. Otherwise it throws Unsupported.
std::optional<Unsupported> read_encoding(Draft& draft, Leaf& leaf);
/// Reads only the states, for a leaf that has no encoding.
void read_states(Leaf& leaf);

}  // namespace groundgate::targets::xtce
