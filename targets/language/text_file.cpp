#include "targets/language/text_file.hpp"

#include <fstream>
#include <system_error>

#include "targets/language/line_reader.hpp"

namespace groundgate::targets {

Bytes read_file(const std::filesystem::path& path, const SourceLocation& where) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) {
        throw ConfigError(where, "cannot read {}: {}", path.string(), error.message());
    }
    if (size > max_file_bytes) {
        throw ConfigError(where, "{} is larger than the limit of {} bytes", path.string(), max_file_bytes);
    }
    Bytes content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size))) {
        throw ConfigError(where, "cannot read {}: {}", path.string(), std::generic_category().message(errno));
    }
    return content;
}

std::string normalise_text(ByteView saved, const SourceLocation& file) {
    std::string text;
    text.reserve(saved.size());
    LineReader reader(file, std::string::npos,
                      [&text](std::string_view line, bool has_end) { text.append(line).append(has_end ? "\n" : ""); });
    reader.read(saved);
    reader.finish();
    return text;
}

std::string read_text_file(const std::filesystem::path& path) {
    return normalise_text(read_file(path, {}), SourceLocation::of_file(path.string()));
}

}  // namespace groundgate::targets
