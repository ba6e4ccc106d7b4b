#pragma once

#include <functional>
#include <vector>

#include "gateway/archive/found_packet.hpp"

namespace groundgate::gateway {

/// Sorts packets by their own times, in bounded memory. When it is full, it discards the later half, and from then on
/// accepts only packets before those. Another pass over the journal has to fetch the rest.
class PacketSorter {
public:
    explicit PacketSorter(std::size_t most_bytes) : most_bytes_(most_bytes) {}

    void add(const FoundPacket& found);
    /// The earliest packet that it has discarded, if any. The next pass starts there.
    const std::optional<AnswerPlace>& ceiling() const { return ceiling_; }
    /// False if `visit` gave false, which ends it.
    bool visit_in_order(const std::function<bool(const FoundPacket&)>& visit);

private:
    struct Held {
        AnswerPlace place;
        SharedDefinitions definitions;
        std::shared_ptr<const Settings> settings;
        std::unique_ptr<const OwnedRecord> record;

        std::size_t bytes() const { return sizeof(Held) + sizeof(OwnedRecord) + record->get().size(); }
    };

    std::size_t most_bytes_;
    std::size_t bytes_ = 0;
    std::vector<Held> held_;
    std::shared_ptr<const Settings> settings_;
    std::optional<AnswerPlace> ceiling_;
};

}  // namespace groundgate::gateway
