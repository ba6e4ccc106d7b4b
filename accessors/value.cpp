#include "accessors/value.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace groundgate::accessors {
namespace {

template <typename T>
const T& content_or_empty(const Value& value) {
    static const T empty;
    const T* content = value.get_if<T>();
    return content != nullptr ? *content : empty;
}

std::partial_ordering compare_mixed(Integer whole, double real) {
    // Rounding keeps order, so only a tie needs the exact test, and then `real` is a whole number.
    const std::partial_ordering rough = static_cast<double>(whole) <=> real;
    return rough == std::partial_ordering::equivalent ? whole <=> static_cast<Integer>(real) : rough;
}

}  // namespace

Value::Value() noexcept = default;
Value::Value(bool flag) : data_(std::in_place_type<bool>, flag) {}
Value::Value(Integer number) : data_(std::in_place_type<Integer>, number) {}
Value::Value(double number) : data_(std::in_place_type<double>, number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(Blob blob) : data_(std::move(blob)) {}
Value::Value(Time time) : data_(time) {}
Value::Value(Array elements) : data_(std::move(elements)) {}
Value::Value(Object members) : data_(std::move(members)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

std::optional<ByteView> Value::to_bytes() const {
    if (const auto* text = get_if<std::string>()) {
        return *text;
    }
    if (const auto* blob = get_if<Blob>()) {
        return blob->bytes;
    }
    return std::nullopt;
}

const Value& Value::operator[](std::string_view key) const {
    static const Value null;
    const auto found = std::ranges::find(members(), key, &Member::key);
    return found != members().end() ? found->value : null;
}

std::int64_t Value::integer() const {
    using Range = std::numeric_limits<std::int64_t>;
    const auto* whole = get_if<Integer>();
    return whole != nullptr ? static_cast<std::int64_t>(std::clamp<Integer>(*whole, Range::min(), Range::max())) : 0;
}

bool Value::is_true() const {
    const auto* flag = get_if<bool>();
    return flag != nullptr && *flag;
}

const Array& Value::elements() const {
    return content_or_empty<Array>(*this);
}

const Object& Value::members() const {
    return content_or_empty<Object>(*this);
}

Value& Value::member(std::string_view key) {
    auto& object = become<Object>();
    const auto found = std::ranges::find(object, key, &Member::key);
    return found != object.end() ? found->value : object.emplace_back(Member{std::string(key), {}}).value;
}

std::partial_ordering compare_numbers(const Value& left, const Value& right) {
    const auto* left_whole = left.get_if<Integer>();
    const auto* right_whole = right.get_if<Integer>();
    if (left_whole != nullptr && right_whole != nullptr) {
        return *left_whole <=> *right_whole;
    }
    if (!left.is_number() || !right.is_number()) {
        return std::partial_ordering::unordered;
    }
    if (left_whole != nullptr) {
        return compare_mixed(*left_whole, *right.to_double());
    }
    if (right_whole != nullptr) {
        return 0 <=> compare_mixed(*right_whole, *left.to_double());
    }
    return *left.to_double() <=> *right.to_double();
}

bool operator==(const Value& left, const Value& right) {
    if (left.is_number()) {
        return compare_numbers(left, right) == std::partial_ordering::equivalent;
    }
    if (const auto bytes = left.to_bytes()) {
        return bytes == right.to_bytes();
    }
    if (left.get_if<bool>() != nullptr) {
        return right.get_if<bool>() != nullptr && left.is_true() == right.is_true();
    }
    if (const auto* time = left.get_if<Time>()) {
        return right.get_if<Time>() != nullptr && time->nanoseconds == right.get_if<Time>()->nanoseconds;
    }
    if (left.get_if<Array>() != nullptr) {
        return right.get_if<Array>() != nullptr && left.elements() == right.elements();
    }
    if (left.get_if<Object>() != nullptr) {
        return right.get_if<Object>() != nullptr && left.members().size() == right.members().size() &&
               std::ranges::all_of(left.members(), [&](const Member& own) { return own.value == right[own.key]; });
    }
    return right.is_null();
}

}  // namespace groundgate::accessors
