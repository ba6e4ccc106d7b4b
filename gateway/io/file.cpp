#include "gateway/io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {

namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
    if (descriptor_ < 0) {
        fail("open");
    }
}

File::~File() {
    ::close(descriptor_);
}

void File::read_at(std::uint64_t offset, std::size_t size, std::string& out) const {
    out.resize(size);
    for (std::size_t done = 0; done < size;) {
        const ssize_t step = ::pread(descriptor_, out.data() + done, size - done, static_cast<off_t>(offset + done));
        if (step < 0) {
            fail("read");
        }
        if (step == 0) {
            out.resize(done);
            return;
        }
        done += step;
    }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t step =
            ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
        if (step <= 0) {
            fail("write");
        }
        done += step;
    }
}

void File::sync() const {
    if (::fdatasync(descriptor_) != 0) {
        fail("sync");
    }
}

void File::fail(std::string_view action) const {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path_.string()));
}

std::string read_whole_file(const fs::path& path) {
    const File file(path, O_RDONLY);
    std::string content;
    file.read_at(0, fs::file_size(path), content);
    return content;
}

void remove_quietly(const fs::path& path) {
    std::error_code ignored;
    fs::remove(path, ignored);
}

void replace_file(const fs::path& path, std::string_view content, bool durably) {
    const File draft(path.string() + ".new", O_WRONLY | O_CREAT | O_TRUNC);
    draft.write_at(0, content);
    if (durably) {
        draft.sync();
    }
    fs::rename(draft.path(), path);
    if (durably) {
        File(path.parent_path(), O_RDONLY).sync();
    }
}

}  // namespace groundgate::gateway
