#pragma once

#include <string>

#include <CLI/App.hpp>

namespace groundgate::tools {

/// Prints what `kind` names, which is `man` or a shell, for the command line that `program` parses.
int generate(const CLI::App& program, const std::string& kind);

}  // namespace groundgate::tools
