#pragma once

#include <string>

#include "tools/cli/survey.hpp"

namespace groundgate::tools {

/// What will run, and by name all that will not, with what to do about it.
std::string summarise(const Survey& survey);
/// The same parts for `--json`, each with its place and its reason.
accessors::Array left_out_as_json(const Survey& survey);

}  // namespace groundgate::tools
