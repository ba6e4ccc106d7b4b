#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gateway/telemetry/large_packet.hpp"
#include "gateway/telemetry/quality.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {

/// The newest live packet of one type, and the limits states of its items. Only the items that have limits are read as
/// each packet comes. The rest are decoded when someone asks. A large packet is different: all but its large items are
/// read as it comes, and those only through large(), off the loop.
class CurrentPacket {
public:
    using States = std::map<std::string, targets::LimitsState>;

    /// `type_number` counts the types in the order in which they were first met.
    CurrentPacket(const targets::Packet& packet, std::size_t type_number);

    /// Checks the record's limits, and keeps it unless it is stored. `bytes` hold the record's. Returns the decoder
    /// that checked it, if any did.
    const targets::PacketDecoder* take(const SharedDefinitions& definitions, const Record& record,
                                       const Settings& settings, targets::PacketBytes& bytes);
    /// Of the live record that it has just taken.
    void note_reception(const Reception& reception) {
        reception_ = reception;
        if (reception.origin == Origin::link) {
            cadence_.note(reception.time);
        }
    }
    /// Forgets all but its count.
    void clear();
    /// Makes some of an item's values read as given, until the next packet.
    void assign(const std::string& item, const accessors::Object& values_by_suffix);

    /// False for commands and unknown packets, of which only the receipt is kept.
    bool can_have_values() const { return kind == targets::PacketKind::telemetry && target != targets::unknown_name; }
    /// Null if none has come.
    const Record* record() const { return record_ ? &*record_ : nullptr; }
    /// The definition by which the last record was checked.
    const targets::Packet& definition() const { return decoder_.packet(); }
    /// All null if none has come.
    targets::ItemValues item(const std::string& item_name);
    targets::LimitsState limits_state(const std::string& item_name);
    /// Whether the packet is intact and holds the item, and any conversion of it has an answer.
    bool is_readable(const std::string& item_name);
    /// Whether a script has set the item, or made the whole packet.
    bool is_assigned(const std::string& item_name) const;
    const Reception& reception() const { return reception_; }
    const Cadence& cadence() const { return cadence_; }
    /// It has the definitions and the limits of the live record. There must be one, with values.
    const TypeDecoder& live_decoder() const { return live_only_ ? *live_only_ : decoder_; }
    /// All its values, as `json_data` has them. Empty if there are none. Valid until the next packet.
    std::string_view json();
    /// Whether those two lack items, which read as null there.
    bool is_large() const { return large_record_ != nullptr; }
    /// Whether an item is an array or a large value, with more JSON than this. That is better read through large().
    /// False if its value of this `type`, which is RAW, CONVERTED or FORMATTED, has been assigned.
    bool has_more_json_than(const std::string& item_name, std::string_view type, std::size_t bytes);
    /// A copy, for another thread. There must be a record.
    std::shared_ptr<LargePacket> large();
    /// The item PACKET_TIME, or else the time of receipt. There must be a record.
    accessors::Time packet_time();
    /// Rises whenever its values change.
    std::uint64_t version() const { return version_; }
    /// The conversions that have failed for the first time.
    std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }

    /// Of the items that have had one.
    const States& states() const { return states_; }
    /// The items whose state has changed since the last call.
    std::set<std::string> take_changed_states() { return std::exchange(changed_states_, {}); }

    const targets::PacketKind kind;
    const std::string target;
    const std::string name;
    const std::size_t number;
    std::uint64_t count = 0;
    bool is_listed = false;  ///< Among the types that have changed.

private:
    void keep(const Record& record);
    void forget_values();
    void set_state(const std::string& item, targets::LimitsState state);
    targets::PacketDecoder& decoded();

    TypeDecoder decoder_;
    /// Takes over the live packet once a stored one comes, which may move the states or bring other definitions.
    std::optional<TypeDecoder> live_only_;
    std::optional<Record> record_;  ///< It points into the next, or else the two after that.
    std::shared_ptr<const OwnedRecord> large_record_;
    accessors::Bytes bytes_;
    std::string annex_;
    Reception reception_;
    Cadence cadence_;
    std::uint64_t version_ = 0;
    bool is_decoded_ = false;
    std::string json_;
    accessors::Value assigned_;  ///< By the keys of `json_data`.
    States states_;
    std::set<std::string> changed_states_;
    std::vector<std::string> problems_;
};

}  // namespace groundgate::gateway
