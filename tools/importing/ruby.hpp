#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "targets/language/variables.hpp"

namespace groundgate::importing {

struct RubyJob {
    std::filesystem::path file;
    targets::Variables variables;
    std::vector<std::filesystem::path> library_folders;  ///< The first that has a file counts.
    std::vector<std::string> required;                   ///< Those that cannot be loaded are passed over.
};

/// The installed `ruby`. As in COSMOS, one interpreter renders every file, so constants and methods carry over. It
/// starts when it is first needed.
class Ruby {
public:
    /// `project` is what COSMOS 4 calls USERPATH.
    explicit Ruby(std::filesystem::path project) : project_(std::move(project)) {}
    Ruby(const Ruby&) = delete;
    Ruby& operator=(const Ruby&) = delete;
    ~Ruby();

    /// In the file's own folder. Throws std::runtime_error.
    std::string render(const RubyJob& job);

private:
    void start();

    std::filesystem::path project_;
    pid_t child_ = 0;
    int socket_ = -1;
};

}  // namespace groundgate::importing
