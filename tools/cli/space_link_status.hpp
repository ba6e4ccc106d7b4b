// How `status`, `link` and `deframe` show a space link.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

/// For a link's `frames`: a row for the lock and the bad frames, and one for each virtual channel. Each has a subject,
/// and words about it.
std::vector<Row> describe_frames(const accessors::Value& frames);
/// The same for its `cop1`.
std::vector<Row> describe_cop1(const accessors::Value& cop1);

}  // namespace groundgate::tools
