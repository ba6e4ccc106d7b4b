#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/json_path.hpp"
#include "targets/model/conversion.hpp"
#include "targets/model/diagnostics.hpp"
#include "targets/model/format_string.hpp"
#include "targets/model/limits.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// A name for one value of an item.
struct State {
    std::string name;
    Value value;  ///< Null for ANY, which names every value that no other state does.
    LimitsState color = LimitsState::none;
    std::optional<std::string> hazard;  ///< Why it is hazardous, if it is. May be empty.
    bool messages_disabled = false;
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
    std::shared_ptr<const accessors::JsonPath> path;  ///< Set in JSON packets.
    Value id_value;                                   ///< Null unless the item identifies its packet.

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
    bool obfuscate = false;

    bool hidden = false;
    bool overlap = false;
    std::string description;
    Object meta;

    bool is_derived() const { return field.type == DataType::derived; }
    bool is_identifier() const { return !id_value.is_null(); }

    /// The first state with this value, else the ANY state, else null. A null value has no state.
    const State* state_of(const Value& value) const;
    /// Ignores case.
    const State* state_named(std::string_view state_name) const;
};

}  // namespace groundgate::targets
