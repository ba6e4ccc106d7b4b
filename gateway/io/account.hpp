#pragma once

#include <pwd.h>

#include <string>

namespace groundgate::gateway {

inline std::string account_name(uid_t id) {
    const passwd* account = ::getpwuid(id);
    return account != nullptr ? account->pw_name : "user " + std::to_string(id);
}

/// What ends the name of someone who acts under another account, as through `groundgatectl`.
inline std::string acting_as(const std::string& account) {
    return " (as " + account + ")";
}

}  // namespace groundgate::gateway
