#include "gateway/journal/unconverted_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <vector>

#include <fmt/core.h>

#include "accessors/text_buffer.hpp"
#include "gateway/io/descriptor.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::uint8_t unconverted_format = 1;
constexpr std::string_view unconverted_signature{"groundconv\0", 11};

std::filesystem::path unconverted_folder(const std::filesystem::path& journal) {
    return journal / "unconverted";
}

}  // namespace

UnconvertedFile::UnconvertedFile(const std::filesystem::path& journal, std::string_view target) {
    std::filesystem::create_directories(unconverted_folder(journal));
    file_ = std::make_shared<const File>(unconverted_folder(journal) / fmt::format("{:016x}", content_hash(target)),
                                         O_RDWR | O_CREAT);
    file_->write_at(0, file_header(unconverted_format, unconverted_signature));
    clear();
}

void UnconvertedFile::append(const Record& record) {
    append_record(buffer_ = "", record, {.offset = size_});
    file_->write_at(size_, buffer_);
    size_ += buffer_.size();
    accessors::shrink_if_large(buffer_ = "");
}

void UnconvertedFile::clear() {
    check_call(::ftruncate(file_->descriptor(), segment_header_bytes), "cannot empty the file of unconverted packets");
    size_ = segment_header_bytes;
}

void UnconvertedFile::take_all(const std::filesystem::path& journal, const std::function<void(const Record&)>& visit,
                               const std::function<bool()>& are_safe) {
    if (!std::filesystem::exists(unconverted_folder(journal))) {
        return;
    }
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(unconverted_folder(journal))) {
        const std::string content = read_whole_file(path);
        if (const auto format = format_of(content, unconverted_signature); format > unconverted_format) {
            throw std::runtime_error(
                fmt::format("{} has format {}, which needs a later groundgate", path.string(), format.value_or(0)));
        }
        std::size_t offset = std::min(segment_header_bytes, content.size());
        while (const auto record = parse_record(std::string_view(content).substr(offset), {.offset = offset})) {
            visit(*record);
            offset += record->size();
        }
    }
    if (are_safe()) {
        std::filesystem::remove_all(unconverted_folder(journal));
    }
}

}  // namespace groundgate::gateway
