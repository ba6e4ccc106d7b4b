#pragma once

#include "gateway/archive/history.hpp"

namespace groundgate::gateway {

/// Finds which packets of a file a journal already holds, so that `ingest` adds none twice. A packet is held if the
/// journal has one of its type with the same bytes. Each in the journal accounts for only one in the file, so genuine
/// repeats are kept.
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
    /// A hash of a packet's type and bytes. With 128 bits, a collision is too unlikely to matter.
    using Digest = std::pair<std::uint64_t, std::uint64_t>;

    struct Type {
        std::uint64_t seed = 0;
        bool is_expected = false;
    };

    Type& type_of(const Definitions& definitions, std::uint32_t packet_index);
    Digest digest_of(const Definitions& definitions, const Record& record);
    /// The first index in `digests_` that has this record's digest. Nothing if the file has no such packet.
    std::optional<std::size_t> place_of(const Definitions& definitions, const Record& record);

    SharedDefinitions definitions_;
    ByPacketType<Type> types_;
    std::vector<Digest> digests_;
    std::vector<std::uint32_t> held_;  ///< For each of `digests_`, how many such packets the journal holds.
};

}  // namespace groundgate::gateway
