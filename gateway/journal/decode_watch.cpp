#include "gateway/journal/decode_watch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

constexpr char watch_format = 1;
/// The file is a row of slots of this size: one for the format's number, and then one for each thread.
constexpr std::size_t place_bytes = 16;
constexpr std::size_t watch_bytes = 3 * place_bytes;

std::set<JournalState::RecordId> marked_records(const std::filesystem::path& path) {
    std::string content;
    try {
        File(path, O_RDONLY).read_at(0, watch_bytes, content);
    } catch (const std::system_error&) {
        return {};
    }
    std::set<JournalState::RecordId> ids;
    for (std::size_t offset = place_bytes; content.starts_with(watch_format) && offset + place_bytes <= content.size();
         offset += place_bytes) {
        JournalState::RecordId id;
        std::memcpy(&id, &content[offset], place_bytes);
        ids.insert(id);
    }
    ids.erase(JournalState::RecordId());
    return ids;
}

}  // namespace

DecodeWatch::DecodeWatch(const std::filesystem::path& folder, JournalState::Deaths& deaths, Log& log)
    : path_(folder / "decoding"), deaths_(deaths) {
    constexpr std::size_t most_remembered = 64;
    for (const JournalState::RecordId& id : marked_records(path_)) {
        if (++deaths_[id] >= deaths_to_set_aside) {
            log.write({.level = Level::error,
                       .message = fmt::format("journal: two runs have ended while decoding the packet of {}, so it is "
                                              "set aside. It is published raw, with no values",
                                              time_text({id.time}, accessors::TimeStyle::iso)),
                       .type = "alert"});
        }
    }
    while (deaths_.size() > most_remembered) {
        deaths_.erase(deaths_.begin());
    }
}

void DecodeWatch::start() {
    try {
        file_.emplace(path_, O_WRONLY | O_CREAT).write_at(0, watch_format + std::string(watch_bytes - 1, '\0'));
    } catch (const std::system_error&) {
        file_.reset();  // The journal raises the alarm for its disk.
    }
}

std::set<std::uint64_t> DecodeWatch::set_aside() const {
    std::set<std::uint64_t> serials;
    for (const auto& [id, count] : deaths_) {
        if (count >= deaths_to_set_aside) {
            serials.insert(id.serial);
        }
    }
    return serials;
}

void DecodeWatch::write(Thread thread, JournalState::RecordId id) const noexcept {
    static_assert(sizeof id == place_bytes);
    if (file_) {
        const auto offset = static_cast<off_t>(place_bytes * (1 + static_cast<std::size_t>(thread)));
        [[maybe_unused]] const ssize_t written = ::pwrite(file_->descriptor(), &id, place_bytes, offset);
    }
}

void DecodeWatch::Mark::set(const Record& record) {
    is_set_ = true;
    watch_.write(thread_, {record.serial, record.time.nanoseconds});
}

void DecodeWatch::Mark::clear() {
    if (std::exchange(is_set_, false)) {
        watch_.write(thread_, {});
    }
}

}  // namespace groundgate::gateway
