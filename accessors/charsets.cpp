#include "accessors/charsets.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace groundgate::accessors {

ByteView append_as_utf8(std::string& out, ByteView bytes, const char* encoding) {
    constexpr std::size_t most_growth = 3;
    const std::size_t start = out.size();
    out.resize(start + bytes.size() * most_growth);
    iconv_t converter = ::iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
        throw std::system_error(errno, std::generic_category(), std::string("iconv cannot read ") + encoding);
    }
    char* input = const_cast<char*>(bytes.data());
    char* output = out.data() + start;
    std::size_t unread = bytes.size();
    std::size_t room = out.size() - start;
    ::iconv(converter, &input, &unread, &output, &room);
    ::iconv_close(converter);
    out.resize(out.size() - room);
    return bytes.substr(bytes.size() - unread);
}

}  // namespace groundgate::accessors
