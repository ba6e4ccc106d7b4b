#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace groundgate::gateway {

/// An open descriptor. Every member throws std::system_error, which names the path.
class File {
public:
    /// `flags` are those of open(2). A new file is for this user alone.
    File(std::filesystem::path path, int flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    int descriptor() const { return descriptor_; }
    const std::filesystem::path& path() const { return path_; }

    /// Fewer bytes only at the end of the file.
    void read_at(std::uint64_t offset, std::size_t size, std::string& out) const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    void sync() const;

private:
    [[noreturn]] void fail(std::string_view action) const;

    std::filesystem::path path_;
    int descriptor_;
};

std::string read_whole_file(const std::filesystem::path& path);
/// For a file that may not be there, or whose staying does no harm.
void remove_quietly(const std::filesystem::path& path);
/// A reader finds the old content or the new, never a part. If `durably`, so does one after a power cut.
void replace_file(const std::filesystem::path& path, std::string_view content, bool durably = false);

}  // namespace groundgate::gateway
