#pragma once

#include <memory>
#include <span>
#include <string>

#include "gateway/journal/definitions.hpp"
#include "gateway/settings/settings.hpp"
#include "targets/packets/packet_decoder.hpp"

namespace groundgate::gateway {

/// The member of a record's annex that holds PacketDecoder::held_states(). A processor's name is in upper case.
inline constexpr std::string_view held_states_key = "held_limits";

/// What a record tells a decoder besides its bytes.
class RecordReceipt {
public:
    explicit RecordReceipt(const Record& record);
    RecordReceipt(const RecordReceipt&) = delete;
    RecordReceipt& operator=(const RecordReceipt&) = delete;

    const targets::Receipt& get() const { return receipt_; }
    /// Null for a record that has none.
    const accessors::Value& annex() const { return annex_; }

private:
    accessors::Value annex_;
    targets::Receipt receipt_;
};

/// The item PACKET_TIME, or else the time of receipt. `bytes` already hold the record's.
accessors::Time packet_time_of(const targets::Packet& packet, const Record& record, targets::PacketBytes& bytes);
inline bool has_own_time(const targets::Packet& packet) {
    return packet.find("PACKET_TIME") != nullptr;
}

/// A document of this size takes milliseconds to parse.
inline constexpr std::size_t least_large_document = std::size_t{128} << 10;

/// The names of the items that there was no room for.
std::vector<std::string> left_out_of(const targets::PacketDecoder& decoder);

/// Decodes one packet type's records in order, each by the definitions and the settings of its own place in the
/// journal, and carries the limits states across changes to either.
class TypeDecoder {
public:
    bool fits(const SharedDefinitions& definitions, const Settings& settings) const {
        return definitions == definitions_ && settings.limits_version() == limits_version_;
    }

    /// Makes the members below fit this record. True if that took a new decoder.
    bool prepare(const SharedDefinitions& definitions, const Record& record, const Settings& settings) {
        if (fits(definitions, settings)) {
            return false;
        }
        rebuild(definitions, record, settings);
        return true;
    }

    const Definitions& definitions() const { return *definitions_; }
    std::uint64_t limits_version() const { return limits_version_; }
    const targets::Packet& packet() const { return *packet_; }
    /// Decoding it in full could hold up the loop for more than a few milliseconds.
    bool is_large(const Record& record) const { return record.bytes.size() >= least_large_bytes_; }
    /// The one whose limits states are the current ones.
    targets::PacketDecoder& live() { return *live_; }
    /// The one that checks this record's limits, as the target's STORED_LIMITS_MODE has it. Null if none does.
    targets::PacketDecoder* checker_of(const Record& record);
    /// Another decoder with the same definitions, settings and live states.
    TypeDecoder fork() const;

    /// Returns the decoder that now describes the record.
    targets::PacketDecoder& decode(const Record& record, targets::PacketBytes& bytes,
                                   std::size_t room = targets::max_decoded_bytes);

    /// Gives back the memory that the last record's values take. The limits states stay.
    void release_values();
    // In these two, `bytes` already hold the record's.
    /// The same checks, reading only the items that have limits.
    std::span<const targets::LimitsChange> check_limits(const Record& record, targets::PacketBytes& bytes);
    accessors::Time packet_time(const Record& record, targets::PacketBytes& bytes) const {
        return packet_time_of(*packet_, record, bytes);
    }

private:
    void rebuild(const SharedDefinitions& definitions, const Record& record, const Settings& settings);

    SharedDefinitions definitions_;
    std::size_t least_large_bytes_ = 0;
    std::uint64_t limits_version_ = 0;
    std::string limits_set_;
    std::shared_ptr<const targets::Packet> packet_;
    targets::StoredLimits stored_limits_ = targets::StoredLimits::process;
    std::unique_ptr<targets::PacketDecoder> live_;
    std::unique_ptr<targets::PacketDecoder> stored_;  ///< Once one has come that has states of its own.
};

}  // namespace groundgate::gateway
