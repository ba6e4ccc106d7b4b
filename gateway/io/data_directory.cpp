#include "gateway/io/data_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "gateway/io/random_token.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view address_file = "address";
constexpr std::string_view id_file = "gateway-id";

constexpr std::string_view inhibits_file = "inhibited";

fs::path created(const fs::path& path) {
    std::error_code error;
    fs::create_directories(path, error);
    if (error) {
        throw std::system_error(error, "cannot create the data directory " + path.string());
    }
    return fs::absolute(path);
}

std::string first_line(const fs::path& path) {
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

}  // namespace

fs::path DataDirectory::default_path() {
    if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') {
        return fs::path(state) / "groundgate";
    }
    if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
        return fs::path(home) / ".local/state/groundgate";
    }
    throw std::runtime_error("neither XDG_STATE_HOME nor HOME is set; give --data-dir");
}

std::optional<DataDirectory::Address> DataDirectory::read_address(const fs::path& path) {
    Address address;
    std::ifstream file(path / address_file);
    for (std::string* line : {&address.redis, &address.scope, &address.streams_redis}) {
        std::getline(file, *line);
    }
    return address.redis.empty() ? std::nullopt : std::optional(address);
}

DataDirectory::DataDirectory(const fs::path& path) : folder_(created(path), O_RDONLY | O_DIRECTORY) {
    if (::flock(folder_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
        throw std::runtime_error(
            fmt::format("another gateway is using {}; stop it, or give another --data-dir", folder_.path().string()));
    }
    fs::remove(address_path());
    gateway_id_ = first_line(folder_.path() / id_file);
    if (gateway_id_.empty() || gateway_id_.find_first_not_of("0123456789abcdef") != std::string::npos) {
        gateway_id_ = random_token();
        replace_file(folder_.path() / id_file, gateway_id_ + "\n", true);
    }
}

DataDirectory::~DataDirectory() {
    remove_quietly(address_path());
}

fs::path DataDirectory::stream_logs(std::string interface) const {
    std::ranges::replace(interface, '/', '_');
    return path() / "streams" / (interface.starts_with('.') ? "_" + interface : interface);
}

std::set<std::string> DataDirectory::read_inhibits() const {
    const std::vector<std::string> names =
        accessors::split_words(fs::exists(path() / inhibits_file) ? read_whole_file(path() / inhibits_file) : "");
    return {names.begin(), names.end()};
}

void DataDirectory::write_inhibits(const std::set<std::string>& interfaces) const {
    replace_file(path() / inhibits_file, accessors::join({interfaces.begin(), interfaces.end()}, "\n") + "\n", true);
}

fs::path DataDirectory::address_path() const {
    return path() / address_file;
}

void DataDirectory::write_address(const Address& address) const {
    replace_file(address_path(), fmt::format("{}\n{}\n{}\n", address.redis, address.scope, address.streams_redis));
}

}  // namespace groundgate::gateway
