#pragma once

#include "accessors/text.hpp"
#include "gateway/archive/history.hpp"
#include "targets/operations/condition.hpp"

namespace groundgate::gateway {

/// `TARGET PACKET ITEM`, or only its last words, in upper case. What is left out is empty, and matches any. The item
/// may be one element of an array, as in `TEMPS[2]`. Throws std::runtime_error.
targets::ItemName parse_item_name(std::string_view text);

/// The telemetry items that a question about the past is asked of.
class ChosenItems {
public:
    static constexpr std::size_t most_items = 1000;

    /// Where one chosen item is found, in one version of one packet's definition.
    struct Source {
        std::size_t choice;         ///< Its index in names().
        const targets::Item* item;  ///< Null for an item that every packet has, such as RECEIVED_COUNT.
        std::size_t index;          ///< As an ItemInput has it.
        std::optional<std::size_t> element;
        std::string units;
    };

    /// With `is_raw`, values are neither converted nor named, and have no units. Throws std::runtime_error.
    explicit ChosenItems(std::vector<targets::ItemName> names, bool is_raw = false);

    const std::vector<targets::ItemName>& names() const { return names_; }
    bool is_raw() const { return is_raw_; }
    /// A name as it was given.
    std::string label(std::size_t choice) const { return std::string(accessors::trim(names_[choice].text())); }
    /// A message for each name that no selected packet has ever had.
    std::vector<std::string> unknown_names(History& history, const Selection& selection) const;
    /// Throws the first of those as std::runtime_error.
    void check_names(History& history, const Selection& selection) const;
    /// A search for the packets that have any of the items. It must not outlive this object.
    Search search_in(const Selection& selection) const;
    std::vector<Source> sources_in(const targets::Packet& packet) const;

    /// A state is its number here. The value is null if it cannot be read.
    accessors::Value read(const Source& source, const targets::PacketReader& reader) const;

private:
    std::vector<targets::ItemName> names_;
    bool is_raw_;
};

/// A value from a packet whose CRC failed is not to be believed.
bool has_bad_crc(const Record& record);

/// What one packet had of the chosen items.
struct Sample {
    struct Reading {
        const ChosenItems::Source& source;
        accessors::Value value;  ///< A state is its name.
    };

    const FoundPacket& found;
    accessors::Time packet_time;
    std::span<const Reading> readings;
};

/// As `export --item` and the HTTP call give it.
accessors::Value describe_sample(const ChosenItems& items, const Sample& sample);

/// Runs `search`, which is from ChosenItems::search_in(), until `visit` gives false.
void read_samples(History& history, const ChosenItems& items, Search search,
                  const std::function<bool(const Sample&)>& visit);

}  // namespace groundgate::gateway
