// A flood is telemetry that comes faster than Redis takes it. Compaction and searches of the past then slow down, to
// leave it the CPU. They may run in other processes, so the gateway signals a flood with a lock on the journal's
// folder. Unlike a marker file, a lock cannot be left behind by a crash.
#pragma once

#include <optional>

#include "gateway/io/clock.hpp"
#include "gateway/io/file.hpp"

namespace groundgate::gateway {

class FloodSign {
public:
    /// Throws std::system_error.
    explicit FloodSign(const std::filesystem::path& folder);

    void set(bool is_flooded);
    bool is_set() const { return is_set_; }
    /// Whether another FloodSign on the same folder is set, in this process or another.
    bool is_set_elsewhere() const;

private:
    File folder_;
    bool is_set_ = false;
};

/// Keeps a reader of the journal to a tenth of the time during a flood. A low priority is not enough for that, since
/// two busy threads of one core slow each other.
class FloodPacer {
public:
    explicit FloodPacer(const std::filesystem::path& folder) : sign_(folder) {}

    /// How long the reader should pause. It must ask at least every few milliseconds.
    Duration pause_at(Instant now);

private:
    FloodSign sign_;
    std::optional<Instant> working_since_;
};

}  // namespace groundgate::gateway
