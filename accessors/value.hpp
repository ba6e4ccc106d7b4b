#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "accessors/bytes.hpp"

namespace groundgate::accessors {

/// Holds every signed and every unsigned 64-bit value, so neither has to pass through a double.
__extension__ using Integer = __int128;

/// Bytes that are not text, even if they look like it.
struct Blob {
    Bytes bytes;
};

struct Time {
    std::int64_t nanoseconds = 0;  ///< Since 1970, UTC.
};

class Value;
struct Member;
using Array = std::vector<Value>;
using Object = std::vector<Member>;  ///< In the order written.

/// What an item holds: null, a boolean, an integer, a float, text, bytes, a time, an array or an object.
class Value {
public:
    Value() noexcept;
    Value(bool flag);
    Value(Integer number);
    template <std::integral Number>
    Value(Number number) : Value(static_cast<Integer>(number)) {}
    Value(double number);
    Value(std::string text);
    Value(std::string_view text);
    Value(const char* text);
    Value(Blob blob);
    Value(Time time);
    Value(Array elements);
    Value(Object members);

    // Out of line: the variant's own are slow to compile in every file.
    Value(const Value& other);
    Value(Value&& other) noexcept;
    Value& operator=(const Value& other);
    Value& operator=(Value&& other) noexcept;
    ~Value();

    bool is_null() const { return data_.index() == 0; }
    bool is_number() const { return get_if<Integer>() != nullptr || get_if<double>() != nullptr; }

    template <typename T>
    const T* get_if() const {
        return std::get_if<T>(&data_);
    }

    /// Makes this a T. One that already is keeps its content and its storage, so that decoding need not allocate.
    template <typename T>
    T& become() {
        if (!std::holds_alternative<T>(data_)) {
            *this = Value(T{});
        }
        return *std::get_if<T>(&data_);
    }

    std::optional<double> to_double() const {
        if (const auto* whole = get_if<Integer>()) {
            const auto narrow = static_cast<std::int64_t>(*whole);
            return narrow == *whole ? static_cast<double>(narrow) : static_cast<double>(*whole);
        }
        const auto* real = get_if<double>();
        return real != nullptr ? std::optional(*real) : std::nullopt;
    }
    /// The content of text or of a blob.
    std::optional<ByteView> to_bytes() const;

    // For reading documents of a known shape: what is absent, or of another type, is null, empty or zero.
    const Value& operator[](std::string_view key) const;
    std::string_view text() const { return to_bytes().value_or(""); }
    std::int64_t integer() const;
    bool is_true() const;
    const Array& elements() const;
    const Object& members() const;

    /// The member with this key, added if absent. Makes this an object.
    Value& member(std::string_view key);

private:
    std::variant<std::monostate, bool, Integer, double, std::string, Blob, Time, Array, Object> data_;
};

struct Member {
    std::string key;
    Value value;
};

/// Exact for any mix of integers and floats. Unordered for NaN and for what is not a number.
std::partial_ordering compare_numbers(const Value& left, const Value& right);

/// Numbers compare by value, and text equals a blob of the same bytes.
bool operator==(const Value& left, const Value& right);

/// A value that cannot be put where it was meant to go.
class ValueError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace groundgate::accessors
