#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include <fmt/core.h>

#include "tools/cli/shell_words.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/demo/plugin_files.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;

void write_new_file(const fs::path& path, std::string_view content) {
    std::error_code error;
    if (fs::create_directories(path.parent_path(), error); error) {
        throw std::system_error(error, "cannot create " + path.parent_path().string());
    }
    // With "x", a file that has appeared since the folder was found empty is an error too.
    const std::unique_ptr<std::FILE, void (*)(std::FILE*)> file(std::fopen(path.c_str(), "wx"),
                                                                [](std::FILE* opened) { std::fclose(opened); });
    if (!file || std::fwrite(content.data(), 1, content.size(), file.get()) != content.size() ||
        std::fflush(file.get()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    }
}

}  // namespace

int init(const std::string& folder) {
    if (folder.empty()) {
        throw UsageError("the folder's name is empty");
    }
    if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder))) {
        throw std::runtime_error(folder + " already has something in it; name a new folder");
    }
    for (const PluginFile& file : starter_plugin_files()) {
        const fs::path path = fs::path(folder) / file.path;
        write_new_file(path, file.content);
        print(fmt::format("wrote {}\n", path.string()));
    }
    print(
        fmt::format("\nStart the simulated instrument and the gateway, each in a terminal of its own:\n\n"
                    "  {0} sim\n"
                    "  {0} run {1}\n\n"
                    "Then try:\n\n"
                    "  {0} cmd \"INST SET_HEATER with SETPOINT 40\"\n"
                    "  {0} tlm INST HEALTH_STATUS --follow\n\n"
                    "After changing the files:\n\n"
                    "  {0} check {1}\n"
                    "  {0} reload\n",
                    shell_word(program_invocation_name), shell_word(folder)));
    return 0;
}

}  // namespace groundgate::tools
