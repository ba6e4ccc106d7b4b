#include "targets/script/methods.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {

struct Overloads {
    std::vector<const Method*> methods;
};

namespace {

using Library = std::map<std::string, Overloads, std::less<>>;

Library make_library(std::initializer_list<std::span<const Method>> tables, const std::string& math_prefix) {
    Library library;
    const auto add = [&library](std::span<const Method> table, const std::string& prefix) {
        for (const Method& method : table) {
            for (const std::string& name : accessors::split_words(method.names)) {
                library[prefix + name].methods.push_back(&method);
            }
        }
    };
    for (const std::span<const Method> table : tables) {
        add(table, "");
    }
    add(math_functions(), math_prefix);
    return library;
}

bool fits(const Method& method, const Node& call) {
    const bool is_function = call.kind == Node::Kind::function;
    const std::size_t count = call.children.size() - (is_function ? 0 : 1) - (call.has_block() ? 1 : 0);
    return is_function == (method.receiver == Receiver::none) && count >= method.fewest && count <= method.most &&
           method.block != (call.has_block() ? Block::never : Block::always);
}

Receiver receiver_of(const Datum& datum) {
    return datum.is_number()          ? Receiver::number
           : datum.is<Text*>()        ? Receiver::text
           : datum.is<List*>()        ? Receiver::list
           : datum.is<Table*>()       ? Receiver::table
           : datum.is<const Range*>() ? Receiver::range
           : datum.is<Time>()         ? Receiver::time
                                      : Receiver::any;
}

const Method* choose(const Node& call, Receiver receiver) {
    if (call.overloads != nullptr) {
        for (const Method* method : call.overloads->methods) {
            if (method->receiver == receiver && fits(*method, call)) {
                return method;
            }
        }
    }
    return nullptr;
}

}  // namespace

const Overloads* find_overloads(Language language, std::string_view name) {
    static const Library ruby = make_library({ruby_number_methods(), ruby_text_methods(), ruby_list_methods(),
                                              ruby_functions(), packing_methods(Language::ruby)},
                                             "Math.");
    static const Library python =
        make_library({python_functions(), python_text_methods(), packing_methods(Language::python)}, "math.");
    const Library& library = language == Language::ruby ? ruby : python;
    const auto found = library.find(name);
    return found != library.end() ? &found->second : nullptr;
}

bool can_be_called(const Node& call) {
    return call.overloads != nullptr &&
           std::ranges::any_of(call.overloads->methods, [&call](const Method* method) { return fits(*method, call); });
}

Datum call_built_in(Machine& machine, const Node& call, std::span<Datum> operands) {
    if (machine.arena().is_python() &&
        (call.name.starts_with("math.") ||
         is_one_of(call.name, {"[]", "-@", "+@", "~", "abs", "round", "hex", "range"}))) {
        for (Datum& operand : operands) {
            operand = as_operand(machine.arena(), operand);
        }
    }
    const bool is_function = call.kind == Node::Kind::function;
    Datum self = is_function ? Datum() : operands.front();
    const Receiver receiver = is_function ? Receiver::none : receiver_of(self);
    const Method* method = choose(call, receiver);
    if (method == nullptr && (receiver == Receiver::range || receiver == Receiver::table) &&
        choose(call, Receiver::list) != nullptr) {
        method = choose(call, Receiver::list);
        self = to_list(machine.arena(), self);
    }
    method = method != nullptr ? method : choose(call, Receiver::any);
    if (method == nullptr) {
        unsupported(is_function ? fmt::format("this call of '{}'", call.name)
                                : fmt::format("this call of '{}' on {}", call.name, self.type_name()));
    }
    const Datum result = method->run({machine, machine.arena(), self, operands.subspan(is_function ? 0 : 1),
                                      call.has_block() ? &call.children.back() : nullptr});
    // Given a block, these methods return their original receiver, and not the array that we made of it to iterate.
    const bool only_visits =
        call.has_block() && (call.name.starts_with("each") || is_one_of(call.name, {"reverse_each", "step", "chars"}));
    return only_visits ? operands.front() : call.has_block() && call.name == "zip" ? Datum() : result;
}

std::optional<Integer> take_digits(std::string_view& text, int base) {
    const auto value_at = [&text](std::size_t index) {
        const char letter = index < text.size() ? text[index] : ' ';
        return accessors::is_digit(letter)      ? letter - '0'
               : letter >= 'a' && letter <= 'z' ? letter - 'a' + 10
               : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 10
                                                : 99;
    };
    std::optional<Integer> number;
    while (value_at(0) < base || (number && text.starts_with('_') && value_at(1) < base)) {
        Integer next = number.value_or(0);
        if (text.front() != '_' && (__builtin_mul_overflow(next, Integer{base}, &next) ||
                                    __builtin_add_overflow(next, Integer{value_at(0)}, &next))) {
            unsupported("an integer of over 127 bits");
        }
        number = next;
        text.remove_prefix(1);
    }
    return number;
}

std::optional<Datum> parse_number(std::string_view text, bool has_octal) {
    const int sign = text.starts_with('-') ? -1 : 1;
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    const std::string prefix = accessors::to_upper(text.substr(0, 2));
    const int marked_base = prefix == "0X" ? 16 : prefix == "0B" ? 2 : prefix == "0O" ? 8 : 0;
    if (marked_base == 0 && text.find_first_of(".eE") != std::string_view::npos) {
        std::string digits(text);
        std::erase(digits, '_');
        if (const std::size_t point = digits.find('.');
            point != std::string::npos && digits.size() > 1 && !accessors::is_digit(digits[point + 1])) {
            digits.insert(point + 1, "0");
        }
        const auto real = accessors::is_digit(text.front()) || text.front() == '.'
                              ? accessors::parse_number(digits).to_double()
                              : std::nullopt;
        return real ? std::optional<Datum>(sign * *real) : std::nullopt;
    }
    text.remove_prefix(marked_base != 0 ? 2 : 0);
    const auto number = take_digits(text, marked_base != 0 ? marked_base : has_octal && text.starts_with('0') ? 8 : 10);
    return number && text.empty() ? std::optional<Datum>(sign * *number) : std::nullopt;
}

std::string in_base(Integer number, Integer base) {
    constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyz";
    if (base < 2 || base > 36) {
        fail("a base is 2 to 36");
    }
    std::string text;
    for (Integer rest = number < 0 ? -number : number; rest > 0 || text.empty(); rest /= base) {
        text += digits[static_cast<std::size_t>(rest % base)];
    }
    text += number < 0 ? "-" : "";
    return {text.rbegin(), text.rend()};
}

std::optional<std::size_t> position_in(std::size_t size, const Datum& index) {
    const Integer position = index.integer() + (index.integer() < 0 ? static_cast<Integer>(size) : 0);
    return position >= 0 && position < static_cast<Integer>(size) ? std::optional(static_cast<std::size_t>(position))
                                                                  : std::nullopt;
}

void set_element(Arena& arena, const Datum& container, const Datum& index, const Datum& value) {
    if (container.is<Table*>()) {
        set_entry(arena, std::get<Table*>(container), index, value);
        return;
    }
    while (!arena.is_python() && index.integer() >= static_cast<Integer>(container.elements().size())) {
        arena.append(std::get<List*>(container), {});
    }
    const auto position = position_in(container.elements().size(), index);
    if (!position) {
        fail("the index lies outside the array");
    }
    arena.own(std::get<List*>(container)).elements[*position] = value;
}

const std::string& ascii(const Call& call, const Datum& text) {
    call.arena.spend(text.text().size() / 4);
    if (std::ranges::any_of(text.text(), [](char character) { return (character & 0x80) != 0; })) {
        unsupported("this method on text that is not ASCII");
    }
    return text.text();
}

Datum extreme(Arena& arena, std::span<const Datum> candidates, bool highest) {
    Datum best;
    for (const Datum& candidate : candidates) {
        if (&candidate == candidates.data() ||
            (highest ? std::is_gt(compare(arena, candidate, best)) : std::is_lt(compare(arena, candidate, best)))) {
            best = candidate;
        }
    }
    return best;
}

Datum negate(const Call& call) {
    return call.self.is<Integer>() ? Datum(-call.self.integer()) : -call.self.real();
}

Datum absolute(const Datum& number) {
    return number.is<Integer>() ? Datum(std::max(number.integer(), -number.integer())) : std::abs(number.real());
}

Datum for_each(const Call& call, List* list) {
    // By position, since the block may add to the list.
    for (std::size_t index = 0; call.block != nullptr && index < list->elements.size(); ++index) {
        call.yield(Datum(list->elements[index]));
    }
    return list;
}

}  // namespace groundgate::targets::script
