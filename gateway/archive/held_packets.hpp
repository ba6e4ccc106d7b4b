#pragma once

#include "gateway/archive/history.hpp"

namespace groundgate::gateway {

/// Finds which packets of a file a journal already holds. A packet is held if one of its type has the same bytes. Each
/// that is held stands for only one of the file's, so a file keeps the repeats that it really has.
class HeldPackets {
public:
    static constexpr std::size_t most_packets = 50'000'000;

    /// The file's packets are identified by these.
    explicit HeldPackets(SharedDefinitions definitions) : definitions_(std::move(definitions)) {}

    /// First, for each of the file's packets. Throws std::runtime_error if there are too many.
    void expect(const Record& record);
    /// Then, once.
    void search(History& history);
    /// Last, for each of the file's packets again.
    bool take_if_held(const Record& record);

private:
    /// Of a type and some bytes. With 128 bits, two that differ never meet.
    using Digest = std::pair<std::uint64_t, std::uint64_t>;

    struct Type {
        std::uint64_t seed = 0;
        bool is_expected = false;
    };

    Type& type_of(const Definitions& definitions, std::uint32_t packet_index);
    Digest digest_of(const Definitions& definitions, const Record& record);
    /// Of the first with this record's digest. Nothing if the file has none.
    std::optional<std::size_t> place_of(const Definitions& definitions, const Record& record);

    SharedDefinitions definitions_;
    ByPacketType<Type> types_;
    std::vector<Digest> digests_;
    std::vector<std::uint32_t> held_;  ///< For each place among the digests.
};

}  // namespace groundgate::gateway
