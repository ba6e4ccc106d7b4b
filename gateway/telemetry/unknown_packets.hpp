#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "gateway/io/clock.hpp"
#include "targets/packets/identifier.hpp"

namespace groundgate::gateway {

/// What one link has brought that matched no definition: the last few packets, and one for each reason. So a frequent
/// kind does not hide a rare one.
class UnknownPackets {
public:
    static constexpr std::size_t most_groups = 32;

    explicit UnknownPackets(const targets::IdentifierChain& identifiers) : identifiers_(identifiers) {}

    /// `known_reason` is empty if it is only that nothing matches.
    void add(targets::PacketBytes& bytes, std::string_view known_reason, Now now);
    /// Call when the identifiers have changed.
    void explain_again();

    std::uint64_t count() const { return count_; }
    // Each of these is newest first, with `reason`, `time`, `size` and `hex`.
    accessors::Array describe_last(std::size_t hex_bytes) const;
    /// Those of the last few that differ in their reason.
    accessors::Array describe_reasons() const;
    /// The last for each reason, with the `count` of all. A flood of many kinds leaves some in no group.
    accessors::Array describe_groups(std::size_t hex_bytes) const;

private:
    struct Sample {
        accessors::Bytes head;
        std::size_t size = 0;
        std::string known_reason;
        accessors::Time time;

        accessors::Value describe(const std::string& reason, std::size_t hex_bytes) const;
    };

    struct Group {
        std::uint64_t id;
        std::string reason;
        std::uint64_t count = 0;
        std::uint64_t last_number = 0;  ///< Of its sample, among all.
        Sample sample;
    };

    std::string explain(const Sample& sample) const;
    /// Null if there is no time to find out which it is.
    Group* group_of(const Sample& sample, std::size_t identity, Instant now);
    Group& group_for(const std::string& reason);

    const targets::IdentifierChain& identifiers_;
    std::uint64_t count_ = 0;
    std::array<Sample, 8> last_;
    std::vector<Group> groups_;
    std::unordered_map<std::size_t, std::uint64_t> group_ids_;  ///< By the hash of the ID values.
    Instant explained_until_;
};

}  // namespace groundgate::gateway
