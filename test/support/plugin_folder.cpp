#include "test/support/plugin_folder.hpp"

#include <fstream>

#include "gateway/io/random_token.hpp"

namespace groundgate::test {

namespace fs = std::filesystem;

PluginFolder::PluginFolder() : path_(fs::temp_directory_path() / ("groundgate-test-" + gateway::random_token())) {}

PluginFolder::~PluginFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

PluginFolder& PluginFolder::write(const std::string& name, std::string_view content) {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return *this;
}

targets::Plugin load_lab(std::string_view definitions) {
    return PluginFolder().write("targets/LAB/cmd_tlm/lab.txt", definitions).load();
}

accessors::Bytes hex(std::string_view digits) {
    return accessors::from_hex(digits).value();
}

}  // namespace groundgate::test
