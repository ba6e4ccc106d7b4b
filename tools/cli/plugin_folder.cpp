#include "tools/cli/plugin_folder.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <functional>

#include "accessors/text.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;
using targets::ConfigError;

constexpr std::size_t most_unpacked_bytes = std::size_t{512} << 20;
constexpr std::size_t most_unpacked_files = 100'000;

/// Gives each plain file of a tar, which may be compressed. Links and devices are passed over.
void for_each_member(accessors::ByteView tar, const targets::SourceLocation& where,
                     const std::function<void(const fs::path&, accessors::Bytes, bool is_program)>& take) {
    const std::unique_ptr<archive, int (*)(archive*)> reader(::archive_read_new(), ::archive_read_free);
    const auto check = [&](auto status) {
        if (status < 0 && status != ARCHIVE_WARN) {
            const char* reason = ::archive_error_string(reader.get());
            throw ConfigError(where, "this is not a whole gem: {}", reason != nullptr ? reason : "it is cut short");
        }
        return status;
    };
    ::archive_read_support_format_tar(reader.get());
    ::archive_read_support_filter_gzip(reader.get());
    check(::archive_read_open_memory(reader.get(), tar.data(), tar.size()));
    std::size_t bytes = 0;
    archive_entry* entry = nullptr;
    for (std::size_t files = 1; check(::archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF; ++files) {
        const auto size = static_cast<std::size_t>(::archive_entry_size(entry));
        bytes += std::min(size, most_unpacked_bytes + 1);
        if (bytes > most_unpacked_bytes || files > most_unpacked_files) {
            throw ConfigError(where, "a gem holds at most {} files and {} bytes", most_unpacked_files,
                              most_unpacked_bytes);
        }
        if (::archive_entry_filetype(entry) == AE_IFREG && ::archive_entry_pathname(entry) != nullptr) {
            accessors::Bytes content(size, '\0');
            content.resize(std::max<la_ssize_t>(check(::archive_read_data(reader.get(), content.data(), size)), 0));
            take(fs::path(::archive_entry_pathname(entry)).lexically_normal(), std::move(content),
                 (::archive_entry_perm(entry) & S_IXUSR) != 0);
        }
    }
}

bool is_other_archive(std::string_view upper_name) {
    constexpr auto endings = std::to_array<std::string_view>({".ZIP", ".TAR", ".TGZ", ".GZ", ".XZ", ".7Z"});
    return std::ranges::any_of(endings, [&](std::string_view ending) { return upper_name.ends_with(ending); });
}

}  // namespace

PluginFolder::PluginFolder(fs::path given) : path_(std::move(given)) {
    const std::string name = accessors::to_upper(path_.filename().string());
    std::error_code ignored;
    if (!fs::is_regular_file(path_, ignored)) {
        return;
    }
    if (is_other_archive(name)) {
        throw ConfigError(targets::SourceLocation::of_file(path_.string()),
                          "this is an archive; unpack it, and name the folder");
    }
    if (name == "PLUGIN.TXT") {
        path_ = path_.has_parent_path() ? path_.parent_path() : ".";
    } else if (name.ends_with(".GEM")) {
        try {
            unpack(fs::path(path_));
        } catch (const std::exception&) {
            fs::remove_all(temporary_, ignored);
            throw;
        }
    }
}

PluginFolder::~PluginFolder() {
    std::error_code ignored;
    if (!temporary_.empty()) {
        fs::remove_all(temporary_, ignored);
    }
}

void PluginFolder::unpack(const fs::path& gem) {
    const auto where = targets::SourceLocation::of_file(gem.string());
    std::string pattern = (fs::temp_directory_path() / "groundgate-XXXXXX").string();
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw ConfigError(where, "cannot make {} to unpack it in: {}", pattern, std::generic_category().message(errno));
    }
    temporary_ = pattern;
    path_ = pattern.append(targets::unpacked_folder) + gem.filename().string();
    const auto write = [&](const fs::path& file, const accessors::Bytes& content, bool is_program) {
        if (file.empty() || file.is_absolute() || *file.begin() == "..") {
            throw ConfigError(where, "{} lies outside the plugin", file.string());
        }
        fs::create_directories((path_ / file).parent_path());
        if (!(std::ofstream(path_ / file, std::ios::binary) << content).flush()) {
            throw ConfigError(where, "cannot unpack {} into {}", file.string(), temporary_.string());
        }
        fs::permissions(path_ / file, is_program ? fs::perms::owner_exec : fs::perms::none, fs::perm_options::add);
    };
    for_each_member(targets::read_file(gem, where), where,
                    [&](const fs::path& member, const accessors::Bytes& content, bool /*is_program*/) {
                        if (member == "data.tar.gz") {
                            for_each_member(content, where, write);
                        }
                    });
    if (!fs::exists(path_)) {
        throw ConfigError(where, "this is not a gem: it has no data.tar.gz with files in it");
    }
}

}  // namespace groundgate::tools
