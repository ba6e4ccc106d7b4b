#include "gateway/http/access.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/io/random_token.hpp"

namespace groundgate::gateway {
namespace {

using accessors::equal_ignoring_case;

/// Compares in constant time, so that timing does not reveal how much of a guess was right.
bool is_secret(std::string_view given, std::string_view secret) {
    std::size_t difference = given.size() ^ secret.size();
    for (std::size_t index = 0; index < secret.size(); ++index) {
        difference |= static_cast<std::uint8_t>(secret[index] ^ (index < given.size() ? given[index] : '\0'));
    }
    return difference == 0 && !secret.empty();
}

std::string without_port(std::string_view host) {
    return std::string(host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':')));
}

}  // namespace

bool is_numeric(const std::string& name) {
    in6_addr parsed{};
    return ::inet_pton(AF_INET, name.c_str(), &parsed) == 1 || ::inet_pton(AF_INET6, name.c_str(), &parsed) == 1;
}

bool is_loopback(std::string_view address) {
    return address == "::1" || (address.starts_with("127.") && is_numeric(std::string(address)));
}

bool Access::is_listed(std::string_view name) const {
    return std::ranges::any_of(options_.host_names,
                               [name](const std::string& own) { return equal_ignoring_case(without_port(own), name); });
}

std::optional<std::string> Access::foreign_sign(const HttpRequest& request) const {
    // Against DNS rebinding: another site can point its own name at this address, and a browser then lets that site's
    // pages read our answers.
    if (const std::string name = without_port(request.host);
        !is_numeric(name) && !equal_ignoring_case(name, "localhost") && !is_listed(name)) {
        return "This Host is not known. If it is this gateway's name, give it to --http-host.";
    }
    if (request.origin) {
        const std::size_t scheme = request.origin->find("://");
        if (scheme == std::string::npos || !equal_ignoring_case(request.origin->substr(scheme + 3), request.host)) {
            return "This Origin is another site.";
        }
    }
    // A browser lets any page post a form or plain text to any site. For JSON it first asks the site's consent, which
    // we never give.
    if (request.method == "POST" && !accessors::to_upper(request.content_type).starts_with("APPLICATION/JSON")) {
        return "The Content-Type must be application/json.";
    }
    return std::nullopt;
}

bool Access::is_locked_out(const std::string& peer, Instant now) {
    constexpr std::chrono::seconds window(120);
    constexpr std::size_t most_failures = 10;
    constexpr std::size_t most_peers = 1024;
    std::erase_if(failures_, [&](const auto& entry) { return now - entry.second.back() > window; });
    const auto found = failures_.find(peer);
    if (found == failures_.end()) {
        return failures_.size() >= most_peers;
    }
    std::erase_if(found->second, [&](Instant failure) { return now - failure > window; });
    return found->second.size() >= most_failures;
}

User Access::user_of_password(std::string_view password, const std::string& peer, Instant now) {
    if (is_locked_out(peer, now)) {
        return {};
    }
    const std::string hash = hash_of_secret(password);
    for (const User& user : options_.users.value_or(std::vector<User>())) {
        if (is_secret(hash, user.secret_hash)) {
            return user;
        }
    }
    const Role role = is_open() || is_secret(password, options_.password) ? Role::commander
                      : is_secret(password, options_.read_only_password)  ? Role::reader
                                                                          : Role::none;
    if (role == Role::none) {
        failures_[peer].push_back(now);
    }
    return {.role = role};
}

std::string Access::new_token(const User& user) {
    constexpr std::size_t most_for_a_role = 1024;
    constexpr std::size_t token_bytes = 16;
    // Readers logging in must not push out those who command.
    const auto has_role = [&user](const auto& entry) { return entry.second.role == user.role; };
    if (static_cast<std::size_t>(std::ranges::count_if(tokens_, has_role)) == most_for_a_role) {
        tokens_.erase(std::prev(std::ranges::find_if(tokens_.rbegin(), tokens_.rend(), has_role).base()));
    }
    return tokens_.emplace_front("ses_" + random_token(token_bytes), user).first;
}

void Access::set_users(std::vector<User> users) {
    std::erase_if(tokens_, [&](const auto& entry) {
        const User& holder = entry.second;
        // A token that was given out while any password would do is worth nothing.
        return holder.name.empty() ? is_open() : std::ranges::count(users, holder.secret_hash, &User::secret_hash) == 0;
    });
    options_.users = std::move(users);
}

Access::Tokens::iterator Access::find_token(std::string_view token) {
    token.remove_prefix(token.starts_with("Bearer ") ? 7 : 0);
    return std::ranges::find_if(tokens_, [token](const auto& entry) { return is_secret(token, entry.first); });
}

void Access::end_token(std::string_view token) {
    if (const auto found = find_token(token); found != tokens_.end()) {
        tokens_.erase(found);
    }
}

const User& Access::user_of_token(std::string_view token) {
    static const User anyone{.role = Role::commander};
    static const User nobody;
    if (is_open()) {
        return anyone;
    }
    const auto found = find_token(token);
    if (found == tokens_.end()) {
        return nobody;
    }
    tokens_.splice(tokens_.begin(), tokens_, found);
    return found->second;
}

}  // namespace groundgate::gateway
