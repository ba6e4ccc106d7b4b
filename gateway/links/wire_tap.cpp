#include "gateway/links/wire_tap.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>
#include <utility>

#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t file_bytes = 32'000'000;
constexpr std::uint64_t most_logged_bytes = 256'000'000;
constexpr std::size_t most_files = 1000;
constexpr std::size_t most_watched_bytes = std::size_t{256} << 10;
constexpr std::size_t most_watched_pieces = 4096;

std::string_view name_of(WireTap::Direction direction) {
    return direction == WireTap::Direction::read ? "read" : "write";
}

}  // namespace

WireTap::WireTap(Log& log, std::optional<fs::path> folder) : log_(log), folder_(std::move(folder)) {}

void WireTap::start_connection() {
    has_failed_ = false;
    for (Output& output : outputs_) {
        output.file.reset();
    }
}

void WireTap::keep(Direction direction, accessors::ByteView bytes) {
    try {
        if (folder_ && !has_failed_) {
            write(direction, bytes);
        }
    } catch (const std::system_error& error) {
        // A file with a hole in it would be read as something that was never sent.
        has_failed_ = true;
        log_.warn(failures_, "LOG_STREAM stops until the next connection: {}", error.what());
    }
    if (watched_until_ && Clock::now() < *watched_until_) {
        pieces_.push_back({direction, wall_time(), accessors::Bytes(bytes.substr(0, most_watched_bytes))});
        piece_bytes_ += pieces_.back().bytes.size();
        ++next_number_;
    } else {
        watched_until_.reset();
    }
    while (!pieces_.empty() &&
           (!watched_until_ || piece_bytes_ > most_watched_bytes || pieces_.size() > most_watched_pieces)) {
        piece_bytes_ -= pieces_.front().bytes.size();
        pieces_.pop_front();
    }
}

void WireTap::write(Direction direction, accessors::ByteView bytes) {
    Output& output = outputs_[static_cast<std::size_t>(direction)];
    if (!output.file || output.size >= file_bytes) {
        fs::create_directories(*folder_);
        delete_oldest_files();
        std::string time = time_text(wall_time(), accessors::TimeStyle::iso);
        std::erase(time, ':');
        output.file.emplace(*folder_ / fmt::format("{}-{}.bin", time, name_of(direction)),
                            O_WRONLY | O_CREAT | O_TRUNC);
        output.size = 0;
    }
    output.file->write_at(output.size, bytes);
    output.size += bytes.size();
}

void WireTap::delete_oldest_files() const {
    std::set<fs::path, std::greater<>> newest_first;
    for (const fs::directory_entry& file : fs::directory_iterator(*folder_)) {
        if (const std::string name = file.path().filename().string();
            name.ends_with("Z-read.bin") || name.ends_with("Z-write.bin")) {
            newest_first.insert(file.path());
        }
    }
    std::uint64_t bytes = file_bytes;
    std::size_t files = 0;
    for (const fs::path& path : newest_first) {
        const bool is_open = std::ranges::any_of(
            outputs_, [&path](const Output& output) { return output.file && output.file->path() == path; });
        bytes += fs::file_size(path);
        if (++files; !is_open && (bytes > most_logged_bytes || files >= most_files)) {
            fs::remove(path);
        }
    }
}

accessors::Value WireTap::watch(std::optional<std::uint64_t> next) {
    watched_until_ = Clock::now() + std::chrono::seconds(5);
    const std::uint64_t oldest = next_number_ - pieces_.size();
    const std::uint64_t wanted = std::min(next.value_or(next_number_), next_number_);
    accessors::Array pieces;
    for (std::uint64_t number = std::max(wanted, oldest); number < next_number_; ++number) {
        const Piece& piece = pieces_[number - oldest];
        pieces.emplace_back(accessors::Object{{"time", time_text(piece.time, accessors::TimeStyle::iso)},
                                              {"direction", name_of(piece.direction)},
                                              {"hex", accessors::to_hex(piece.bytes)}});
    }
    return accessors::Object{
        {"next", next_number_}, {"missed", oldest - std::min(wanted, oldest)}, {"pieces", std::move(pieces)}};
}

}  // namespace groundgate::gateway
