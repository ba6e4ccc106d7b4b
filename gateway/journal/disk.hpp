#pragma once

#include <fcntl.h>

#include <memory>

#include "gateway/io/file.hpp"

namespace groundgate::gateway {

/// Each step by which the journal writes, so that a test can make any one of them fail. Any thread may call them.
class Disk {
public:
    virtual ~Disk() = default;

    virtual std::shared_ptr<const File> create(const std::filesystem::path& path) {
        return std::make_shared<const File>(path, O_WRONLY | O_CREAT | O_TRUNC);
    }
    virtual void write(const File& file, std::uint64_t offset, std::string_view bytes) { file.write_at(offset, bytes); }
    virtual void sync(const File& file) { file.sync(); }
    virtual void rename(const std::filesystem::path& from, const std::filesystem::path& to) {
        std::filesystem::rename(from, to);
    }
    virtual void remove(const std::filesystem::path& path) { std::filesystem::remove(path); }
    /// The largest number there is, if the free space cannot be found out.
    virtual std::uint64_t free_bytes(const std::filesystem::path& folder) {
        std::error_code ignored;
        return std::filesystem::space(folder, ignored).available;
    }
};

}  // namespace groundgate::gateway
