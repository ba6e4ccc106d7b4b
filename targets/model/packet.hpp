#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/model/item.hpp"

namespace groundgate::targets {

enum class PacketKind : std::uint8_t { telemetry, command };

/// Which of a telemetry packet's streams are written: COSMOS's two, its TELEMETRY one alone, none, or the PACKED one.
enum class Publish : std::uint8_t { all, raw, latest, packed };
inline constexpr std::array<std::string_view, 4> publish_names{"all", "raw", "latest", "packed"};
inline std::string_view name_of(Publish publish) {
    return publish_names[static_cast<std::size_t>(publish)];
}
inline std::optional<Publish> publish_named(std::string_view name) {
    const auto* found = std::ranges::find(publish_names, name);
    return found != publish_names.end() ? std::optional(static_cast<Publish>(found - publish_names.begin()))
                                        : std::nullopt;
}

/// The items that every packet has without being told.
inline constexpr std::array<std::string_view, 5> receipt_item_names{
    "PACKET_TIMESECONDS", "PACKET_TIMEFORMATTED", "RECEIVED_TIMESECONDS", "RECEIVED_TIMEFORMATTED", "RECEIVED_COUNT"};

/// Follows one item from packet to packet: its watermarks, or the statistics of its last few samples.
struct Processor {
    std::string name;
    SourceLocation where;
    ItemInput input;
    std::size_t samples = 0;
    std::shared_ptr<const PluginClass> code;  ///< If it is the plugin's own class, which has no `input`.

    bool is_watermark() const { return samples == 0; }
};

struct PacketName {
    std::string target;
    std::string packet;
};

struct Condition;

/// A condition on telemetry that goes with a command: a precondition, or a verifier.
struct CommandCheck {
    /// What it shows if it holds.
    enum class Kind : std::uint8_t { precondition, accepted, completed, failed };
    static constexpr std::array<std::string_view, 4> kind_names{"precondition", "accepted", "completed", "failed"};

    Kind kind = Kind::precondition;
    SourceLocation where;
    /// As in `SAT HK VOLTS > 7.2 and SAT HK MODE == <MODE>`, or `SAT HK COUNT increases`.
    std::string text;
    /// Null in a stored definition, and for a transmission constraint that cannot be checked.
    std::shared_ptr<const Condition> condition;
    double earliest_seconds = 0;
    /// For a verifier, the end of its window. For a precondition, how old a value may be. 0 if it is not stated.
    double latest_seconds = 0;
    bool counts_from_release = true;  ///< Rather than from when the command was accepted.
};

/// The reports of PUS service 1 verify the command.
struct PusVerification {
    std::size_t request_id_byte = 0;  ///< Where a report's data starts. The length of its time is the mission's choice.
    double acceptance_seconds = 0;
    double completion_seconds = 0;
    /// In place of that byte, where a report's definition says it: the item of the request ID's APID.
    std::string request_id_item;
};

/// The definition of a telemetry packet or of a command.
struct Packet {
    PacketKind kind = PacketKind::telemetry;
    std::string target_name;
    std::string name;
    std::uint32_t index = 0;  ///< Among all the packets of its catalog.
    SourceLocation where;
    ByteOrder order = ByteOrder::big_endian;
    Accessor accessor = Accessor::binary;
    std::string accessor_name;  ///< As written, if it was.
    std::vector<std::string> accessor_arguments;
    std::optional<Bytes> template_bytes;
    std::shared_ptr<const accessors::TextTemplate> text_template;  ///< For TemplateAccessor.
    std::string unsupported;  ///< What its definition has that cannot be followed, if anything.
    std::string obstacle;     ///< Why it cannot be used, if it cannot, in words that follow its name.
    std::string description;
    Object meta;

    std::vector<Item> items;  ///< Once complete: derived ones first, then by offset, then those counted from the end.
    NameIndex item_positions;
    // These two never shrink, even when an item is deleted.
    std::int64_t head_bits = 0;  ///< To the end of the furthest item.
    std::int64_t tail_bits = 0;  ///< The largest negative offset.

    bool is_from_xtce = false;  ///< Its items stay in the order of definition, and the first packet that matches wins.
    bool has_open_end = false;  ///< How much follows its last item is not known.
    bool has_variable_sizes = false;
    bool allow_short = false;
    bool ignore_overlap = false;
    bool catch_all = false;
    bool hidden = false;
    bool is_virtual = false;
    bool subpacket = false;

    // Telemetry only.
    std::shared_ptr<Conversion> criteria;  ///< It must give true, besides the ID items matching.
    std::vector<Processor> processors;
    std::vector<std::string> skipped_classes;  ///< Code that COSMOS would run on it.
    bool is_response = false;                  ///< To some command.

    // Commands only.
    std::optional<PacketName> response;
    std::optional<std::string> hazard;  ///< Why it is hazardous, if it is. May be empty.
    std::string validator;
    bool disabled = false;
    bool restricted = false;
    bool messages_disabled = false;
    std::vector<CommandCheck> constraints;
    std::vector<CommandCheck> verifiers;
    std::optional<PusVerification> pus;

    std::vector<std::string> aliases;  ///< Other names for it, in upper case: its path in XTCE comes first.
    std::vector<std::string> bases;    ///< The paths of the containers that it is derived from, the root first.

    // Where the plugin's own code is allowed to run. A stored definition has only the last.
    bool needs_host = false;  ///< It is telemetry with a hosted conversion, or with a processor of the plugin's own.
    std::shared_ptr<const PluginClass> validator_code;
    bool runs_validator = false;

    std::optional<Publish> publish;  ///< If `operations.txt` chooses for this telemetry packet.

    /// `TARGET NAME`
    std::string full_name() const { return target_name + ' ' + name; }
    std::size_t defined_bytes() const { return static_cast<std::size_t>((head_bits + tail_bits + 7) / 8); }
    bool is_identifiable() const {
        return !is_virtual && !subpacket && accessor != Accessor::unsupported &&
               (unsupported.empty() || kind == PacketKind::command);
    }

    bool has_secrets() const;
    bool is_verified() const { return !verifiers.empty() || pus || runs_validator; }
    bool has_identifiers() const;
    /// Its META TOPIC, or nothing.
    std::string topic() const;

    /// The name is in upper case.
    const Item* find(std::string_view item_name) const;
    /// The same, or else by an alias.
    const Item* resolve(std::string_view item_name) const;
    /// Whether it is this container of XTCE, or derived from it. The name is a path, or the end of one.
    bool descends_from(std::string_view container) const;

    /// The ItemInput::index of one of those that every packet has.
    std::optional<std::size_t> receipt_index(std::string_view item_name) const {
        const auto* found = std::ranges::find(receipt_item_names, item_name);
        return found != receipt_item_names.end() ? std::optional(items.size() + (found - receipt_item_names.begin()))
                                                 : std::nullopt;
    }
    /// Those that every packet has count too.
    bool has_item(std::string_view item_name) const;
    /// Replaces any item of the same name, and extends the defined length.
    Item& add(Item item);
    void remove(std::string_view item_name);
    /// Puts the items in their final order.
    void sort_items();
};

}  // namespace groundgate::targets
