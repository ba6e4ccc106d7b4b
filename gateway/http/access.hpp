#pragma once

#include <deque>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "gateway/http/server.hpp"
#include "gateway/http/users.hpp"

namespace groundgate::gateway {

struct AccessOptions {
    std::string password;  ///< With none, and no users, everyone who can connect is an operator.
    std::string read_only_password;
    std::vector<std::string> host_names;
    std::optional<std::vector<User>> users;
};

/// Who may do what.
class Access {
public:
    explicit Access(AccessOptions options) : options_(std::move(options)) {}

    /// Why the request may have been forged by a page of another site. Nothing if there is no such sign.
    std::optional<std::string> foreign_sign(const HttpRequest& request) const;

    bool is_locked_out(const std::string& peer, Instant now = Clock::now());
    /// A shared password gives only a role. A wrong one gives none, and counts towards locking the peer out.
    User user_of_password(std::string_view password, const std::string& peer, Instant now = Clock::now());
    std::string new_token(const User& user);
    const User& user_of_token(std::string_view token);
    Role role_of_token(std::string_view token) { return user_of_token(token).role; }
    /// Replaces the users, and ends the tokens of any who are gone. From then on, everyone has to log in.
    void set_users(std::vector<User> users);
    void end_token(std::string_view token);

private:
    using Tokens = std::list<std::pair<std::string, User>>;

    bool is_open() const { return options_.password.empty() && !options_.users; }
    bool is_listed(std::string_view name) const;
    Tokens::iterator find_token(std::string_view token);

    AccessOptions options_;
    Tokens tokens_;  ///< The one that was used last is first.
    std::map<std::string, std::deque<Instant>> failures_;
};

/// Whether it is an IPv4 or IPv6 address.
bool is_numeric(const std::string& name);
bool is_loopback(std::string_view address);

}  // namespace groundgate::gateway
