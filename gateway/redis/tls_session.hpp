#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/redis/url.hpp"

struct ssl_st;  // NOLINT(readability-identifier-naming)

namespace groundgate::gateway {

class TlsError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The client's side of TLS, between plain bytes and those on the wire. It has no socket. Every member throws TlsError.
class TlsSession {
public:
    /// The server's certificate must be valid for one of `hosts`.
    TlsSession(const TlsFiles& files, std::vector<std::string> hosts);

    bool is_established() const { return is_established_; }
    /// Both append to `wire` what has to be sent. The first call of this one, with nothing, begins the handshake.
    std::string decrypt(std::string_view received, std::string& wire);
    void encrypt(std::string_view plain, std::string& wire);

private:
    void check(int result);
    void check_name() const;
    void drain(std::string& wire);

    std::vector<std::string> hosts_;
    std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
    bool is_established_ = false;
};

}  // namespace groundgate::gateway
