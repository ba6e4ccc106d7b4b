#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "targets/language/variables.hpp"

namespace groundgate::tools {

struct RubyJob {
    std::filesystem::path file;
    targets::Variables variables;
    std::vector<std::filesystem::path> library_folders;
    std::vector<std::string> required;  ///< Those that cannot be loaded are passed over.
};

/// The file as the installed `ruby` renders it, in the file's own folder. Throws std::runtime_error.
std::string render_with_ruby(const RubyJob& job);

}  // namespace groundgate::tools
