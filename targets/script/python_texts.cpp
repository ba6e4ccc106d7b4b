#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"

// Python's methods of text, and its slices.

namespace groundgate::targets::script {
namespace {

using enum Receiver;
using C = const Call&;

constexpr std::string_view python_blanks = " \t\n\v\f\r\x1C\x1D\x1E\x1F";

bool is_given(C call, std::size_t index) {
    return call.has(index) && !call[index].is_nil();
}

/// The receiver's text, after charging the budget for a search through it.
const std::string& searched(C call) {
    call.arena.spend(call.self.text().size() * (1 + (is_given(call, 0) ? call[0].text().size() / 32 : 0)));
    return ascii(call, call.self);
}

Datum python_slice(C call) {
    const bool is_text = call.self.is<Text*>();
    const auto size = static_cast<Integer>(is_text ? ascii(call, call.self).size() : call.self.elements().size());
    const Integer step = is_given(call, 2) ? std::clamp(call[2].integer(), -size - 1, size + 1) : 1;
    if (step == 0) {
        fail("the step of a slice cannot be 0");
    }
    const Integer lowest = step < 0 ? -1 : 0;
    const auto bound = [&](std::size_t index, bool is_high) {
        const Integer given = is_given(call, index) ? call[index].integer() : 0;
        return is_given(call, index) ? std::clamp(given + (given < 0 ? size : 0), lowest, size + lowest)
                                     : lowest + (is_high ? size : 0);
    };
    std::string characters;
    List* elements = call.arena.list();
    const Integer end = bound(1, step > 0);
    for (Integer index = bound(0, step < 0); step > 0 ? index < end : index > end; index += step) {
        if (is_text) {
            characters += call.self.text()[static_cast<std::size_t>(index)];
        } else {
            call.arena.append(elements, call.self.elements()[static_cast<std::size_t>(index)]);
        }
    }
    elements->is_tuple = !is_text && std::get<List*>(call.self)->is_tuple;
    return is_text ? Datum(call.arena.text(std::move(characters))) : elements;
}

template <bool Left, bool Right>
Datum python_strip(C call) {
    std::string_view rest = searched(call);
    const std::string_view unwanted = is_given(call, 0) ? call[0].text() : python_blanks;
    rest.remove_prefix(Left ? std::min(rest.find_first_not_of(unwanted), rest.size()) : 0);
    return call.arena.text(std::string(Right ? rest.substr(0, rest.find_last_not_of(unwanted) + 1) : rest));
}

Datum python_split(C call) {
    std::string_view rest = searched(call);
    const bool by_blanks = !is_given(call, 0);
    if (!by_blanks && call[0].text().empty()) {
        fail("the separator is empty");
    }
    List* parts = call.arena.list();
    for (Integer cuts_left = call.has(1) ? std::max<Integer>(call[1].integer(), -1) : -1;; --cuts_left) {
        rest.remove_prefix(by_blanks ? std::min(rest.find_first_not_of(python_blanks), rest.size()) : 0);
        const std::size_t end = cuts_left == 0 ? rest.npos
                                : by_blanks    ? rest.find_first_of(python_blanks)
                                               : rest.find(call[0].text());
        if (!by_blanks || !rest.empty()) {
            call.arena.append(parts, call.arena.text(std::string(rest.substr(0, end))));
        }
        if (end == rest.npos) {
            return parts;
        }
        rest.remove_prefix(end + (by_blanks ? 1 : call[0].text().size()));
    }
}

Datum python_replace(C call) {
    std::string_view rest = searched(call);
    const std::string& pattern = call[0].text();
    if (pattern.empty()) {
        unsupported("an empty pattern");
    }
    std::string result;
    for (Integer left = call.has(2) ? std::max<Integer>(call[2].integer(), -1) : -1;
         left != 0 && rest.find(pattern) != rest.npos; --left) {
        const std::size_t start = rest.find(pattern);
        call.arena.reserve(call[1].text().size());
        result.append(rest.substr(0, start)).append(call[1].text());
        rest.remove_prefix(start + pattern.size());
    }
    return call.arena.text(result.append(rest));
}

Datum python_join(C call) {
    std::string result;
    bool is_first = true;
    for (const Datum& part : call[0].elements()) {
        call.arena.spend(1);
        call.arena.reserve(part.text().size() + call.self.text().size());
        result.append(std::exchange(is_first, false) ? "" : call.self.text()).append(part.text());
    }
    return call.arena.text(std::move(result));
}

template <bool AtStart>
Datum python_affix(C call) {
    const std::string& whole = ascii(call, call.self);
    return std::ranges::any_of(call[0].is<List*>() ? std::span(call[0].elements()) : call.arguments,
                               [&](const Datum& affix) {
                                   call.arena.spend(1 + affix.text().size() / 32);
                                   return AtStart ? whole.starts_with(affix.text()) : whole.ends_with(affix.text());
                               });
}

Datum python_find(C call) {
    const std::size_t position = searched(call).find(call[0].text());
    return position == std::string::npos ? Datum(Integer{-1}) : whole(position);
}

/// With zeros after any sign.
Datum python_zfill(C call) {
    std::string digits = ascii(call, call.self);
    const Integer missing = std::max<Integer>(call[0].integer(), digits.size()) - digits.size();
    call.arena.reserve(missing);
    const bool has_sign = digits.starts_with('-') || digits.starts_with('+');
    return call.arena.text(digits.insert(has_sign ? 1 : 0, static_cast<std::size_t>(missing), '0'));
}

/// For a method that differs from Ruby's only in its name.
Datum as_in_ruby(C call, std::string_view name) {
    return std::ranges::find(ruby_text_methods(), name, &Method::names)->run(call);
}

Datum python_pad(C call, std::string_view name) {
    if (call.has(1) && call[1].text().size() != 1) {
        fail("the filler must be one character");
    }
    return as_in_ruby(call, name);
}

Datum python_ord(C call) {
    if (ascii(call, call[0]).size() != 1) {
        fail("ord takes one character");
    }
    return whole(accessors::byte_at(call[0].text(), 0));
}

Datum python_chr(C call) {
    if (call[0].integer() < 0 || call[0].integer() > 127) {
        unsupported("a character that is not ASCII");
    }
    return call.arena.text(std::string(1, static_cast<char>(call[0].integer())));
}

// clang-format off
constexpr auto python_text_table = std::to_array<Method>({
    {"[:]", any, 3, 3, python_slice},
    {"upper", text, 0, 0, [](C c) { return as_in_ruby(c, "upcase"); }},
    {"lower", text, 0, 0, [](C c) { return as_in_ruby(c, "downcase"); }},
    {"capitalize", text, 0, 0, [](C c) { return as_in_ruby(c, "capitalize"); }},
    {"removeprefix", text, 1, 1, [](C c) { return as_in_ruby(c, "delete_prefix"); }},
    {"removesuffix", text, 1, 1, [](C c) { return as_in_ruby(c, "delete_suffix"); }},
    {"ljust", text, 1, 2, [](C c) { return python_pad(c, "ljust"); }},
    {"rjust", text, 1, 2, [](C c) { return python_pad(c, "rjust"); }},
    {"zfill", text, 1, 1, python_zfill},
    {"strip", text, 0, 1, python_strip<true, true>},
    {"lstrip", text, 0, 1, python_strip<true, false>},
    {"rstrip", text, 0, 1, python_strip<false, true>},
    {"startswith", text, 1, 1, python_affix<true>},
    {"endswith", text, 1, 1, python_affix<false>},
    {"find", text, 1, 1, python_find},
    {"split", text, 0, 2, python_split},
    {"replace", text, 2, 3, python_replace},
    {"join", text, 1, 1, python_join},
    {"ord", none, 1, 1, python_ord},
    {"chr", none, 1, 1, python_chr},
});
// clang-format on

}  // namespace

std::span<const Method> python_text_methods() {
    return python_text_table;
}

}  // namespace groundgate::targets::script
