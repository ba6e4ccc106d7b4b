#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "targets/script/machine.hpp"

// The languages' own methods and functions. One that is not listed is refused, never approximated.

namespace groundgate::targets::script {

/// One call of a method.
struct Call {
    Machine& machine;
    Arena& arena;
    Datum self;  ///< Nil for a function.
    std::span<const Datum> arguments;
    const Node* block;

    const Datum& operator[](std::size_t index) const { return arguments[index]; }
    bool has(std::size_t index) const { return index < arguments.size(); }
    Datum yield(const Datum& argument) const { return machine.run_block(*block, argument); }
};

/// Ranges and hashes have an array's methods too, unless they have their own.
enum class Receiver { none, any, number, time, text, list, table, range };
enum class Block { never, maybe, always };

struct Method {
    std::string_view names;  ///< With spaces between.
    Receiver receiver;
    std::size_t fewest;
    std::size_t most;
    Datum (*run)(const Call&);
    Block block = Block::never;
};

inline constexpr std::size_t many = 255;

std::span<const Method> ruby_number_methods();
std::span<const Method> ruby_text_methods();
std::span<const Method> ruby_list_methods();
std::span<const Method> ruby_functions();
std::span<const Method> python_functions();
std::span<const Method> python_text_methods();
std::span<const Method> packing_methods(Language language);
bool can_pack(Language language, const std::string& format);
/// The functions of Ruby's `Math` and Python's `math`, named without the module.
std::span<const Method> math_functions();

/// Null if the language has nothing of this name here.
const Overloads* find_overloads(Language language, std::string_view name);
/// Whether any of the node's overloads takes such arguments and such a block.
bool can_be_called(const Node& call);
/// `operands` start with the receiver, if there is one.
Datum call_built_in(Machine& machine, const Node& call, std::span<Datum> operands);

// What both languages' methods use.
/// A literal, with any sign, underscores and base prefix. In Ruby a leading zero means octal.
std::optional<Datum> parse_number(std::string_view text, bool has_octal);
/// Parses the digits at the start of `text`, and removes them from it.
std::optional<Integer> take_digits(std::string_view& text, int base);
std::string in_base(Integer number, Integer base);
/// Counts from the end if negative. Nothing if that lies outside.
std::optional<std::size_t> position_in(std::size_t size, const Datum& index);
void set_element(Arena& arena, const Datum& container, const Datum& index, const Datum& value);
/// The text's bytes, for a method that counts or changes characters. Text that is not ASCII is refused, since these
/// methods treat each byte as a character.
const std::string& ascii(const Call& call, const Datum& text);
Datum extreme(Arena& arena, std::span<const Datum> candidates, bool highest);
Datum negate(const Call& call);
Datum absolute(const Datum& number);
Datum for_each(const Call& call, List* list);

}  // namespace groundgate::targets::script
