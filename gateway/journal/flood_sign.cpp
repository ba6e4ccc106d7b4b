#include "gateway/journal/flood_sign.hpp"

#include <fcntl.h>

#include <utility>

namespace groundgate::gateway {

FloodSign::FloodSign(const std::filesystem::path& folder) : folder_(folder, O_RDONLY) {}

void FloodSign::set(bool is_flooded) {
    if (std::exchange(is_set_, is_flooded) != is_flooded) {
        struct flock lock{.l_type = static_cast<short>(is_flooded ? F_RDLCK : F_UNLCK)};
        ::fcntl(folder_.descriptor(), F_OFD_SETLK, &lock);
    }
}

bool FloodSign::is_set_elsewhere() const {
    struct flock lock{.l_type = F_WRLCK};
    return ::fcntl(folder_.descriptor(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

Duration FloodPacer::pause_at(Instant now) {
    constexpr Duration shortest_stretch = std::chrono::milliseconds(2);
    // A longer stretch was mostly spent waiting, as for a slow pipe, so it earns no longer a pause.
    constexpr Duration longest_stretch = std::chrono::milliseconds(10);
    constexpr int rest_over_work = 9;
    const Duration stretch = now - working_since_.value_or(now);
    if (working_since_ && stretch < shortest_stretch) {
        return {};
    }
    const Duration pause = sign_.is_set_elsewhere() ? rest_over_work * std::min(stretch, longest_stretch) : Duration();
    working_since_ = now + pause;
    return pause;
}

}  // namespace groundgate::gateway
