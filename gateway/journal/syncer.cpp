#include "gateway/journal/syncer.hpp"

#include <fcntl.h>

#include <system_error>
#include <utility>

namespace groundgate::gateway {
namespace {

constexpr std::chrono::milliseconds sync_interval(500);

/// Reads a file from the system's cache and writes it back. That makes its pages dirty again, so the next sync really
/// writes them.
void write_again(Disk& disk, const File& file) {
    constexpr std::size_t piece_bytes = std::size_t{1} << 20;
    if (!std::filesystem::is_regular_file(file.path())) {
        return;
    }
    const File both_ways(file.path(), O_RDWR);
    const std::uint64_t size = std::filesystem::file_size(file.path());
    std::string piece;
    for (std::uint64_t offset = 0; offset < size; offset += piece_bytes) {
        both_ways.read_at(offset, std::min<std::uint64_t>(piece_bytes, size - offset), piece);
        disk.write(both_ways, offset, piece);
    }
}

}  // namespace

void Syncer::Round::run(Disk& disk) {
    unsynced.insert(suspect.begin(), suspect.end());
    for (const auto& file : std::exchange(unsynced, {})) {
        try {
            if (suspect.contains(file)) {
                write_again(disk, *file);
            }
            disk.sync(*file);
        } catch (const std::exception& error) {
            problem = error.what();
            failed.insert(file);
        }
    }
}

Syncer::Syncer(EventLoop& loop, Disk& disk, Worker& worker, Events events)
    : disk_(disk), worker_(worker), events_(std::move(events)), timer_(loop, [this] { sync(); }) {}

void Syncer::sync_later(const std::shared_ptr<const File>& file) {
    unsynced_.insert(file);
    if (!is_syncing_ && !timer_.is_running()) {
        timer_.start(sync_interval);
    }
}

void Syncer::sync_now(Done done) {
    waiters_.push_back(std::move(done));
    if (!is_syncing_) {
        timer_.cancel();
        sync();
    }
}

void Syncer::forget(const std::filesystem::path& path) {
    for (Files* files : {&unsynced_, &suspect_}) {
        std::erase_if(*files, [&path](const auto& file) { return file->path() == path; });
    }
}

std::shared_ptr<Syncer::Round> Syncer::take_round() {
    return std::make_shared<Round>(Round{.unsynced = std::exchange(unsynced_, {}), .suspect = suspect_});
}

void Syncer::sync() {
    is_syncing_ = true;
    const std::shared_ptr<Round> round = take_round();
    worker_.run([round, &disk = disk_] { round->run(disk); },
                [this, round, waiters = waiters_.size(), next = Clock::now() + sync_interval] {
                    conclude(*round);
                    for (std::size_t told = 0; told < waiters; ++told) {
                        waiters_.front()(round->problem);
                        waiters_.pop_front();
                    }
                    is_syncing_ = false;
                    if (!waiters_.empty()) {
                        sync();
                    } else if (!unsynced_.empty() || has_failed_) {
                        timer_.start_at(has_failed_ ? Clock::now() + std::chrono::seconds(1) : next);
                    }
                });
}

void Syncer::conclude(const Round& round) {
    if (!round.failed.empty()) {
        suspect_.insert(round.failed.begin(), round.failed.end());
        has_failed_ = true;
        events_.on_failure(round.problem);
    } else if (std::exchange(has_failed_, false)) {
        events_.on_repair(std::exchange(suspect_, {}));
    }
}

void Syncer::finish() {
    const std::shared_ptr<Round> round = take_round();
    round->run(disk_);
    conclude(*round);
}

}  // namespace groundgate::gateway
