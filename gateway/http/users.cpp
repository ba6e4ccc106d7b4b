#include "gateway/http/users.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "accessors/bytes.hpp"
#include "accessors/text.hpp"
#include "gateway/io/file.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view users_file = "users";
constexpr std::string_view users_heading = "1 groundgate users";

}  // namespace

std::string_view name_of(Role role) {
    return role == Role::commander ? "operator" : role == Role::reader ? "viewer" : "";
}

Role role_named(std::string_view name) {
    return name == "operator" ? Role::commander : name == "viewer" ? Role::reader : Role::none;
}

bool is_user_name(std::string_view name) {
    constexpr std::size_t longest = 64;
    return !name.empty() && name.size() <= longest && accessors::printable(name) == name &&
           name.find_first_of(" ,()") == std::string_view::npos;
}

std::string hash_of_secret(std::string_view secret) {
    accessors::Bytes digest(SHA256_DIGEST_LENGTH, '\0');
    ::SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
             reinterpret_cast<unsigned char*>(digest.data()));
    return accessors::to_hex(digest);
}

std::optional<std::vector<User>> read_users(const std::filesystem::path& data_directory) {
    const std::filesystem::path path = data_directory / users_file;
    if (!std::filesystem::exists(path)) {
        return std::nullopt;
    }
    std::istringstream lines(read_whole_file(path));
    std::string line;
    if (!std::getline(lines, line) || accessors::trim(line) != users_heading) {
        throw std::runtime_error(fmt::format("{}:1: this is not a list of users of format 1", path.string()));
    }
    std::vector<User> users;
    for (int number = 2; std::getline(lines, line); ++number) {
        const std::vector<std::string> words = accessors::split_words(line);
        if (words.empty()) {
            continue;
        }
        if (words.size() < 3 || role_named(words[1]) == Role::none || words[2].size() != hash_of_secret("").size()) {
            throw std::runtime_error(fmt::format("{}:{}: expected a name, a role and a hash", path.string(), number));
        }
        users.push_back(
            {words[0], role_named(words[1]), words[2], accessors::join({words.begin() + 3, words.end()}, " ")});
    }
    return users;
}

void write_users(const std::filesystem::path& data_directory, const std::vector<User>& users) {
    std::string text = fmt::format("{}\n", users_heading);
    for (const User& user : users) {
        text += fmt::format("{} {} {} {}\n", user.name, name_of(user.role), user.secret_hash,
                            accessors::printable(user.added_by));
    }
    replace_file(data_directory / users_file, text, true);
}

}  // namespace groundgate::gateway
