#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "targets/model/diagnostics.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

inline constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

/// Throws ConfigError at `where`.
Bytes read_file(const std::filesystem::path& path, const SourceLocation& where);

/// What an editor saved, as UTF-8 with `\n` line ends. Takes UTF-8 and UTF-16 with or without a byte order mark, and
/// reads anything else as Windows-1252, which includes Latin-1. Throws ConfigError if it is not text.
std::string normalise_text(ByteView saved, const SourceLocation& file);

std::string read_text_file(const std::filesystem::path& path);

}  // namespace groundgate::targets
