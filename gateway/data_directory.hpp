#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace groundgate::gateway {

/// A gateway's own folder, held for as long as this lives. Failures throw std::runtime_error.
class DataDirectory {
public:
    /// How the other subcommands reach the gateway.
    struct Address {
        std::string redis;
        std::string streams_redis;  ///< Empty if it is the same.
        std::string scope;
    };

    /// `$XDG_STATE_HOME/groundgate`, or else `~/.local/state/groundgate`.
    static std::filesystem::path default_path();
    static std::optional<Address> read_address(const std::filesystem::path& path);

    /// Creates the folder if need be. Fails if another gateway holds it.
    explicit DataDirectory(const std::filesystem::path& path);
    DataDirectory(const DataDirectory&) = delete;
    DataDirectory& operator=(const DataDirectory&) = delete;
    ~DataDirectory();

    const std::filesystem::path& path() const { return path_; }
    /// Made when the folder is first used.
    const std::string& gateway_id() const { return gateway_id_; }
    std::filesystem::path address_path() const;
    /// A line for each part. Only this user can read it, and it is removed at the end.
    void write_address(const Address& address) const;

private:
    std::filesystem::path path_;
    int lock_ = -1;
    std::string gateway_id_;
};

}  // namespace groundgate::gateway
