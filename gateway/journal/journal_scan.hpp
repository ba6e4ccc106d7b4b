#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "gateway/journal/definitions.hpp"
#include "gateway/journal/segment_reader.hpp"

namespace groundgate::gateway {

/// Reads a journal as it stood when this was made, and changes nothing, so a gateway may be running on it.
class JournalScan {
public:
    struct Visitor {
        std::function<void(const Record&)> on_record;
        std::function<void(const std::string& message)> on_loss;
        std::function<void(double share_done)> on_progress;
    };

    /// Throws std::runtime_error if there is no journal.
    explicit JournalScan(std::filesystem::path folder);

    void run(const Visitor& visitor) const;
    DefinitionsArchive& archive() { return archive_; }

private:
    std::filesystem::path folder_;
    DefinitionsArchive archive_;
    std::vector<Position> ends_;
    std::uint64_t total_bytes_ = 0;
};

}  // namespace groundgate::gateway
