// Conditions on telemetry, as in `SAT HK VOLTS > 7.2 and SAT HK MODE == <MODE>`. docs/operating.md has the language.
#pragma once

#include <span>

#include "targets/model/catalog.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {

/// Refers to an item by name, since a pointer into the catalog would not survive a reload.
struct ItemName {
    std::string target;
    std::string packet;
    std::string item;

    std::string text() const { return target + ' ' + packet + ' ' + item; }
    bool is_of(const Packet& other) const { return packet == other.name && target == other.target_name; }
    auto operator<=>(const ItemName&) const = default;
};

/// The current value of one operand.
struct Reading {
    Value value;        ///< Null if it is not known. No comparison holds then.
    std::string state;  ///< The name of its state, if it has one.
    Value before;       ///< For a counter: the value from before the command, if that is known.

    /// `is_narrow` for a 32-bit float, which is shown without the digits that widening adds.
    std::string text(bool is_narrow) const;
};

/// In upper case, the names by which a condition reads the CCSDS header of the command as it was sent.
inline constexpr std::string_view apid_parameter = "CCSDS_APID";
inline constexpr std::string_view sequence_count_parameter = "CCSDS_SEQUENCE_COUNT";

struct Operand {
    enum class Kind : std::uint8_t { literal, parameter, telemetry };

    /// How far an item has to move, for `increases` and `decreases`.
    struct Step {
        bool is_upward = true;
        double least = 0;         ///< Any distance above 0 will do if this is 0.
        std::int64_t bits = 0;    ///< Of an integer, which can wrap.
        bool is_arrival = false;  ///< The item is RECEIVED_COUNT, so any packet is a step.
    };

    Kind kind = Kind::literal;
    std::string name;  ///< Of the parameter, or of the item with its target and packet.
    Reading literal;
    std::vector<ItemName> sources;  ///< More than one for the packet LATEST.
    bool is_raw = false;
    bool is_narrow = false;    ///< It is a 32-bit float, so what it is compared with is rounded to one.
    std::optional<Step> step;  ///< For a counter.

    /// For a counter.
    bool has_stepped(const Reading& reading) const;
    /// Takes a newer value. Once a counter has made its step, later values are ignored. If it is reset before that, the
    /// step is measured from the new value.
    void update(Reading& reading, Reading newer) const;
};

struct Condition {
    struct Term {
        enum class Kind : std::uint8_t { equal, unequal, less, at_most, more, at_least, step, all, any };

        Kind kind = Kind::all;
        std::size_t left = 0;  ///< Among the operands.
        std::size_t right = 0;
        bool by_state = false;  ///< The names of the states are compared, and not the values.
        double tolerance = 0;
        std::vector<Term> parts;
    };

    std::vector<Operand> operands;
    Term root;
    /// It reads an EVENT packet. An event is reported only once, so the next such packet does not undo what one showed.
    bool reads_event = false;

    bool uses(Operand::Kind kind) const;
    /// One for each operand, with the literals and the command's parameters filled in. `unconverted` is as in a
    /// BuiltCommand.
    std::vector<Reading> first_readings(const Packet& command, ByteView bytes, const Object& unconverted) const;
    bool holds(std::span<const Reading> readings) const;
    /// What the readings of telemetry are, as in `SAT HK COUNT went from 4 to 5, SAT HK MODE is SAFE`.
    std::string describe(std::span<const Reading> readings) const;
};

/// `reader` is of `packet`. The value is null if that has no such item, or if it cannot be read.
Reading read_item(const Packet& packet, const PacketReader& reader, std::string_view item, bool is_raw);

}  // namespace groundgate::targets
