#include "targets/script/datum.hpp"

#include <algorithm>
#include <array>

namespace groundgate::targets::script {

void unsupported(std::string_view what) {
    throw ScriptError(ScriptError::Cause::unsupported, fmt::format("{} is not supported", what));
}

Integer Datum::integer() const {
    if (!is<Integer>()) {
        fail("expected an integer, not {}", type_name());
    }
    return std::get<Integer>(*this);
}

double Datum::real() const {
    if (!is_number()) {
        fail("expected a number, not {}{}", type_name(), is<Text*>() ? "; text needs .to_i or .to_f" : "");
    }
    return is<double>() ? std::get<double>(*this) : static_cast<double>(integer());
}

const std::string& Datum::text() const {
    if (!is<Text*>()) {
        fail("expected text, not {}", type_name());
    }
    return std::get<Text*>(*this)->bytes;
}

const std::vector<Datum>& Datum::elements() const {
    if (!is<List*>()) {
        fail("expected an array, not {}", type_name());
    }
    return std::get<List*>(*this)->elements;
}

std::string_view Datum::type_name() const {
    constexpr auto names =
        std::to_array<std::string_view>({"nil", "a boolean", "an integer", "a float", "a time", "text", "an array",
                                         "a hash", "a range", "a module, path or bytes"});
    return names[index()];
}

void Arena::reserve(Integer count, std::size_t size) {
    const Integer bytes = std::clamp<Integer>(count, 0, limits_.bytes + 1) * static_cast<Integer>(size);
    if (bytes > left_.bytes) {
        fail("this takes more than the limit of {} bytes of memory", limits_.bytes);
    }
    left_.bytes -= static_cast<std::int64_t>(bytes);
    spend(static_cast<std::size_t>(bytes) / 32);
}

Text* Arena::text(std::string bytes) {
    reserve(sizeof(Text) + bytes.size());
    return &texts_.emplace_front(Text{.owner = this, .bytes = std::move(bytes)});
}

Text* Arena::symbol(std::string name) {
    Text* result = text(std::move(name));
    result->is_symbol = true;
    return result;
}

List* Arena::list(std::vector<Datum> elements) {
    reserve(2 + elements.size(), sizeof(Datum));
    return &lists_.emplace_front(List{this, std::move(elements)});
}

List* Arena::tuple(std::vector<Datum> elements) {
    List* result = list(std::move(elements));
    result->is_tuple = true;
    return result;
}

Table* Arena::table() {
    reserve(2, sizeof(Datum));
    return &tables_.emplace_front(Table{this, {}});
}

const Range* Arena::range(Range bounds) {
    reserve(sizeof(Range));
    return &ranges_.emplace_front(bounds);
}

void Arena::append(List* list, Datum element) {
    reserve(2, sizeof(Datum));  // A vector may be half empty.
    own(list).elements.push_back(element);
}

}  // namespace groundgate::targets::script
