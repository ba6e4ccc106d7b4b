// The named users of a data directory. docs/journal.md has the file's format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace groundgate::gateway {

enum class Role { none, reader, commander };

/// `viewer` or `operator`.
std::string_view name_of(Role role);
/// `none` for what is not the name of one.
Role role_named(std::string_view name);

struct User {
    std::string name;
    Role role = Role::none;
    /// A secret is 128 random bits, which no search can find, so one round of SHA-256 is enough.
    std::string secret_hash;
    std::string added_by;
};

inline constexpr std::size_t most_users = 1000;

bool is_user_name(std::string_view name);
std::string hash_of_secret(std::string_view secret);

// These throw std::runtime_error.
/// Nothing if the directory has never had a user.
std::optional<std::vector<User>> read_users(const std::filesystem::path& data_directory);
void write_users(const std::filesystem::path& data_directory, const std::vector<User>& users);

}  // namespace groundgate::gateway
