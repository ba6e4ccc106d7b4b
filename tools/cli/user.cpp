#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include <fmt/format.h>

#include "accessors/json_writer.hpp"
#include "gateway/api/control_socket.hpp"
#include "gateway/http/users.hpp"
#include "gateway/io/file.hpp"
#include "gateway/io/random_token.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using gateway::User;

std::vector<User> users_in(const std::filesystem::path& folder) {
    const auto users = gateway::read_users(folder);
    return users ? *users : std::vector<User>();
}

void list_users(const std::vector<User>& users, bool as_json) {
    accessors::Array json;
    std::vector<Row> rows{{"NAME", "ROLE", "ADDED BY"}};
    for (const User& own : users) {
        json.emplace_back(
            accessors::Object{{"name", own.name}, {"role", name_of(own.role)}, {"added_by", own.added_by}});
        rows.push_back({own.name, std::string(name_of(own.role)), own.added_by});
    }
    print(as_json ? accessors::to_json(json) + "\n" : users.empty() ? "There are no users.\n" : format_table(rows));
}

/// Returns the secret.
std::string add_user(std::vector<User>& users, const UserOptions& options) {
    constexpr std::size_t secret_bytes = 16;
    if (std::ranges::count(users, options.name, &User::name) > 0) {
        throw std::runtime_error(
            fmt::format("there is a user {} already; for a new secret, remove the user first", options.name));
    }
    if (users.size() >= gateway::most_users) {
        throw std::runtime_error(fmt::format("there can be at most {} users", gateway::most_users));
    }
    std::string secret = gateway::random_token(secret_bytes);
    users.push_back({options.name, gateway::role_named(options.role), gateway::hash_of_secret(secret), user_name()});
    return secret;
}

void tell_gateway_of_users(const std::filesystem::path& folder) {
    const auto answer =
        gateway::ask_through_socket(folder, accessors::Object{{"ask", "users"}}, std::chrono::seconds(10));
    if (answer && (answer->is_null() || !(*answer)["error"].is_null())) {
        throw std::runtime_error(fmt::format("the change is saved, but the running gateway has not taken it up: {}",
                                             answer->is_null() ? "it does not answer" : (*answer)["error"].text()));
    }
}

}  // namespace

int user(const UserOptions& options) {
    const std::filesystem::path folder = data_directory_of({.data_directory = options.data_directory});
    const bool adds = options.action == "add";
    if (options.name.empty() != (options.action == "list") || options.role.empty() == adds) {
        throw UsageError("write user add NAME --role operator|viewer, user remove NAME, or user list");
    }
    if (options.action == "list") {
        list_users(users_in(folder), options.json);
        return 0;
    }
    if (!gateway::is_user_name(options.name)) {
        throw UsageError("a name has at most 64 bytes, and no space, comma or bracket");
    }
    std::filesystem::create_directories(folder);
    // The gateway holds the lock of the folder itself.
    const gateway::File lock(folder / "users.lock", O_WRONLY | O_CREAT);
    ::flock(lock.descriptor(), LOCK_EX);
    std::vector<User> users = users_in(folder);
    const std::string secret = adds ? add_user(users, options) : "";
    if (!adds && std::erase_if(users, [&options](const User& own) { return own.name == options.name; }) == 0) {
        throw std::runtime_error("there is no user " + options.name);
    }
    gateway::write_users(folder, users);
    if (adds) {
        complain(fmt::format("This is the password of {}. It is not kept, and cannot be shown again.", options.name));
        const accessors::Value json = accessors::Object{{"name", options.name}, {"secret", secret}};
        print(fmt::format("{}\n", options.json ? accessors::to_json(json) : secret));
    }
    tell_gateway_of_users(folder);
    return 0;
}

}  // namespace groundgate::tools
