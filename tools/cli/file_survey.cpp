#include "tools/cli/file_survey.hpp"

#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::tools {

void FileSurvey::add(const targets::Packet* packet, accessors::ByteView content) {
    bytes_.assign(content);
    const bool fits = packet != nullptr && sizes_.try_emplace(packet, *packet).first->second.allows(bytes_) &&
                      bytes_.problem_as(*packet).empty();
    ++packets;
    unknown += packet == nullptr ? 1 : 0;
    malformed += packet != nullptr && !fits ? 1 : 0;
    (fits ? good_bytes_ : bad_bytes_) += content.size();
}

std::string FileSurvey::doubt() const {
    constexpr std::uint64_t tolerated_share = 10;
    const std::uint64_t bad_bytes = bad_bytes_ + discarded_bytes;
    if ((unknown + malformed) * tolerated_share <= packets && bad_bytes * tolerated_share <= bad_bytes + good_bytes_) {
        return {};
    }
    return fmt::format(
        "of {} packets, {} are unknown and {} do not fit their definitions; {}% of the bytes are in no good packet",
        packets, unknown, malformed, 100 * bad_bytes / std::max<std::uint64_t>(bad_bytes + good_bytes_, 1));
}

std::vector<std::string> FileSurvey::timeless_types() const {
    std::vector<std::string> names;
    for (const auto& [packet, size] : sizes_) {
        if (!has_receipt_times && !gateway::has_own_time(*packet)) {
            names.push_back(packet->full_name());
        }
    }
    return names;
}

}  // namespace groundgate::tools
