#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

namespace groundgate::gateway {

/// A redis-server of our own on a free loopback port, with a password and no persistence. It ends with this object,
/// or with the thread that made it, even by `kill -9`.
class PrivateServer {
public:
    /// Returns once the server takes connections. Throws std::runtime_error.
    PrivateServer(const std::filesystem::path& working_directory, const std::string& password);
    PrivateServer(const PrivateServer&) = delete;
    PrivateServer& operator=(const PrivateServer&) = delete;
    ~PrivateServer();

    /// With the password.
    const std::string& url() const { return url_; }

private:
    /// What the server printed, if it did not start.
    std::string start(const std::string& configuration);
    void stop();

    pid_t process_ = -1;
    std::string url_;
};

}  // namespace groundgate::gateway
