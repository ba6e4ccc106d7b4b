#include "gateway/data_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

#include "gateway/io/random_token.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view address_file = "address";
constexpr std::string_view id_file = "gateway-id";

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
    throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path.string()));
}

std::string first_line(const fs::path& path) {
    std::string line;
    std::ifstream file(path);
    std::getline(file, line);
    return line;
}

/// A reader finds the whole file or none.
void write_private_file(const fs::path& path, const std::string& line) {
    const fs::path draft = path.string() + ".new";
    const int file = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        fail("write", draft);
    }
    const std::string text = line + "\n";
    const bool is_whole = ::write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
    if (::close(file) != 0 || !is_whole || ::rename(draft.c_str(), path.c_str()) != 0) {
        fail("write", path);
    }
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

DataDirectory::DataDirectory(const fs::path& path) : path_(fs::absolute(path)) {
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) {
        fail("create the data directory", path_, error.value());
    }
    lock_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock_ < 0) {
        fail("open", path_);
    }
    try {
        if (::flock(lock_, LOCK_EX | LOCK_NB) != 0) {
            throw std::runtime_error(
                fmt::format("another gateway is using {}; stop it, or give another --data-dir", path_.string()));
        }
        fs::remove(address_path());
        gateway_id_ = first_line(path_ / id_file);
        if (gateway_id_.empty() || gateway_id_.find_first_not_of("0123456789abcdef") != std::string::npos) {
            gateway_id_ = random_token();
            write_private_file(path_ / id_file, gateway_id_);
        }
    } catch (...) {
        ::close(lock_);
        throw;
    }
}

DataDirectory::~DataDirectory() {
    std::error_code ignored;
    fs::remove(address_path(), ignored);
    ::close(lock_);
}

fs::path DataDirectory::address_path() const {
    return path_ / address_file;
}

void DataDirectory::write_address(const Address& address) const {
    write_private_file(address_path(), fmt::format("{}\n{}\n{}", address.redis, address.scope, address.streams_redis));
}

}  // namespace groundgate::gateway
