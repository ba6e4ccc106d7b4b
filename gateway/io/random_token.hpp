#pragma once

#include <sys/random.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "accessors/bytes.hpp"

namespace groundgate::gateway {

/// Hexadecimal digits from the system's generator: fit for an identifier or, if longer, a password.
inline std::string random_token(std::size_t bytes = 8) {
    accessors::Bytes random(bytes, '\0');
    if (::getentropy(random.data(), random.size()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
    }
    return accessors::to_hex(random);
}

}  // namespace groundgate::gateway
