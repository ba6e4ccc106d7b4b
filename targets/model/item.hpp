#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "accessors/json_path.hpp"
#include "accessors/markup.hpp"
#include "accessors/text_template.hpp"
#include "targets/model/conversion.hpp"
#include "targets/model/diagnostics.hpp"
#include "targets/model/format_string.hpp"
#include "targets/model/limits.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// How a packet's bytes hold its items.
enum class Accessor : std::uint8_t { binary, json, cbor, xml, html, text, unsupported };
inline constexpr std::array<std::string_view, 6> accessor_names{"BinaryAccessor", "JsonAccessor", "CborAccessor",
                                                                "XmlAccessor",    "HtmlAccessor", "TemplateAccessor"};

Accessor accessor_named(std::string_view class_name);
inline accessors::MarkupDocument::Syntax markup_syntax(Accessor accessor) {
    return accessor == Accessor::html ? accessors::MarkupDocument::Syntax::html
                                      : accessors::MarkupDocument::Syntax::xml;
}

struct Packet;
struct PluginClass;

/// What tells the size of an item that has no length item.
enum class Extent : std::uint8_t {
    delimited,  ///< Its field's size tag or terminator.
    time_code,  ///< The P-field that it starts with.
    rest,       ///< It has all that the items after it leave, and at least `-bit_offset` bits are left.
};
inline constexpr std::array<std::string_view, 3> extent_names{"DELIMITED", "TIME_CODE", "REST"};

/// `length * bits_per_count + bit_offset` bits, or as many records. The items after it move up by as much.
struct VariableSize {
    ItemInput length;  ///< It has no name if `extent` tells the size.

    std::int64_t bits_per_count = 8;
    std::int64_t bit_offset = 0;
    std::int64_t most_bits = 0;  ///< No limit if it is 0.
    Extent extent = Extent::delimited;

    bool has_length_item() const { return !length.name.empty(); }
};

/// An item that is there only if a condition holds. Otherwise the items after it move down by `bits`.
struct Presence {
    std::shared_ptr<Conversion> condition;
    std::int64_t bits = 0;
    /// Earlier instances of the same parameter, the newest first. The first that is there stands in for it.
    std::vector<ItemInput> otherwise;
};

/// A name for one value of an item.
struct State {
    std::string name;
    Value value;  ///< Null for ANY, which names every value that no other state does.
    LimitsState color = LimitsState::none;
    std::optional<std::string> hazard;  ///< Why it is hazardous, if it is. May be empty.
    bool messages_disabled = false;
    Value last_value;  ///< Null unless it names all from `value` to this.
};

/// Limits that take the place of an item's own while a condition on its packet holds.
struct LimitsContext {
    std::shared_ptr<Conversion> condition;
    Limits limits;
    std::vector<LimitsState> colors;  ///< For each of the item's states.
    std::shared_ptr<const AlarmLevels> levels;
};

struct Units {
    std::string name;
    std::string symbol;
};

/// A telemetry item or a command parameter.
struct Item {
    std::string name;
    SourceLocation where;
    Field field;
    std::string key;  ///< As written. Empty if the item has no KEY.
    SourceLocation key_line;
    Accessor accessor = Accessor::binary;  ///< Its structure's, or else its packet's once that is complete.
    /// Where it is in a document.
    std::variant<std::shared_ptr<const accessors::JsonPath>, std::shared_ptr<const accessors::XPath>,
                 std::shared_ptr<const accessors::TextTemplate>>
        path;
    std::optional<VariableSize> variable_size;
    std::optional<Presence> presence;
    bool is_anchored = false;    ///< The items before it do not move it.
    std::size_t scope_size = 0;  ///< How much of its name is that of the structures that it is in.
    Value id_value;              ///< Null unless the item identifies its packet.

    std::shared_ptr<Conversion> read_conversion;
    std::shared_ptr<Conversion> write_conversion;
    std::vector<State> states;
    std::shared_ptr<const FormatString> format;
    std::optional<Units> units;
    Limits limits;

    // Parameters only. A null bound is no bound.
    Value minimum;
    Value maximum;
    Value default_value;
    bool required = false;
    bool is_fixed = false;  ///< Its default is the only value that it can have.
    bool obfuscate = false;

    bool hidden = false;
    bool overlap = false;
    std::string description;
    Object meta;

    /// Other names for it: its path in XTCE comes first. They are in upper case, but for the spelling of an argument
    /// that only case tells from another.
    std::vector<std::string> aliases;
    std::vector<LimitsContext> limits_contexts;  ///< The first that holds counts.
    /// The layout of each element, for an array of records: one of variable length whose elements are not plain values.
    std::shared_ptr<const Packet> record;
    /// For an item of a document within a binary packet: the BLOCK that holds the document.
    ItemInput structure;
    /// For an alarm of XTCE. Only the live gateway needs them, so a stored definition has none.
    std::shared_ptr<const AlarmLevels> levels;
    std::shared_ptr<const PluginClass> limits_response;  ///< Null unless it runs, and in a stored definition.

    bool is_in_structure() const { return !structure.name.empty(); }
    const std::string& key_or_name() const { return key.empty() ? name : key; }
    /// What precedes the names that its conversions read.
    std::string_view scope() const { return std::string_view(name).substr(0, scope_size); }
    /// Null if its path is of another kind.
    template <typename Path>
    const Path* path_as() const {
        const auto* pointer = std::get_if<std::shared_ptr<const Path>>(&path);
        return pointer != nullptr ? pointer->get() : nullptr;
    }
    bool is_derived() const { return field.type == DataType::derived; }
    bool is_identifier() const { return !id_value.is_null(); }

    /// The first state with this value, else the ANY state, else null. A null value has no state.
    const State* state_of(const Value& value) const;
    /// Ignores case, unless only that tells two apart.
    const State* state_named(std::string_view state_name) const;
};

/// Of things that have `aliases`, the one that has this. Null unless there is exactly one.
template <typename Named>
const Named* find_by_alias(const std::vector<Named>& all, std::string_view alias) {
    const auto has_it = [alias](const Named& named) { return std::ranges::count(named.aliases, alias) > 0; };
    return std::ranges::count_if(all, has_it) == 1 ? &*std::ranges::find_if(all, has_it) : nullptr;
}

}  // namespace groundgate::targets
