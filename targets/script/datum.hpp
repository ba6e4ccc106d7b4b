#pragma once

#include <compare>
#include <cstdint>
#include <forward_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/core.h>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets::script {

enum class Language { ruby, python };

/// Code that is wrong, or that goes beyond the part of its language that is known here.
class ScriptError : public std::runtime_error {
public:
    enum class Cause { mistake, unsupported };

    ScriptError(Cause why, const std::string& problem, int at_line = 0)
        : std::runtime_error(problem), cause(why), line(at_line) {}

    Cause cause;
    int line;  ///< 0 until known.
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> problem, Args&&... args) {
    throw ScriptError(ScriptError::Cause::mistake, fmt::format(problem, std::forward<Args>(args)...));
}

[[noreturn]] void unsupported(std::string_view what);

struct Text;
struct List;
struct Table;
struct Range;
class Arena;

/// Something that the real language has a value for, or may have, but that code here can only pass on.
struct Opaque {
    enum class Kind {
        unknown,     ///< Nothing is known, not even whether it is set. To read it is an error.
        definition,  ///< A class, module or function.
        path,        ///< `content` is how it ends.
        bytes,       ///< Python's.
    };

    Kind kind = Kind::unknown;
    const Text* content = nullptr;
};

/// What a variable holds. The pointers lead into an Arena, so that two variables can share an array, as in Ruby.
struct Datum : std::variant<std::monostate, bool, Integer, double, Time, Text*, List*, Table*, const Range*, Opaque> {
    using variant::variant;

    bool is_nil() const { return index() == 0; }
    bool is_number() const { return is<Integer>() || is<double>(); }
    template <typename T>
    bool is() const {
        return std::holds_alternative<T>(*this);
    }
    bool is_opaque(Opaque::Kind kind) const { return is<Opaque>() && std::get<Opaque>(*this).kind == kind; }
    bool is_unknown() const { return is_opaque(Opaque::Kind::unknown); }

    // Each throws ScriptError for another type.
    Integer integer() const;
    double real() const;
    const std::string& text() const;
    const std::vector<Datum>& elements() const;

    std::string_view type_name() const;
};

inline Datum whole(std::size_t number) {
    return static_cast<Integer>(number);
}

/// Where a line of rendered text was written.
struct Origin {
    std::uint32_t file;
    int line;
};

struct Text {
    const Arena* owner;
    std::string bytes;
    bool is_symbol = false;
    std::vector<Origin> origins;  ///< One a line, if `render` made it.
};

struct List {
    const Arena* owner;
    std::vector<Datum> elements;
    bool is_tuple = false;
};

struct Table {
    const Arena* owner;
    std::vector<std::pair<Datum, Datum>> entries;
};

struct Range {
    Datum first;
    Datum last;
    bool excludes_last;
};

/// Owns what running code creates, until the run ends, and stops a run that takes too many steps or bytes.
class Arena {
public:
    struct Limits {
        std::int64_t steps;
        std::int64_t bytes;
    };

    Arena(Language language, Limits limits) : language_(language), limits_(limits), left_(limits) {}
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;

    bool is_python() const { return language_ == Language::python; }

    void spend(std::size_t steps) {
        left_.steps -= static_cast<std::int64_t>(steps);
        if (left_.steps < 0) {
            fail("this takes more than the limit of {} steps; is there a loop without end?", limits_.steps);
        }
    }
    /// Charges `count * size` bytes to the budget. Call it before allocating them.
    void reserve(Integer count, std::size_t size = 1);
    void renew_steps() { left_.steps = limits_.steps; }

    Text* text(std::string bytes);
    Text* symbol(std::string name);
    List* list(std::vector<Datum> elements = {});
    List* tuple(std::vector<Datum> elements);
    Table* table();
    const Range* range(Range bounds);

    /// Gives access to an object in order to change it. One of another arena is refused: it outlives this run, and a
    /// change would carry over to the next packet.
    template <typename T>
    T& own(T* object) const {
        if (object->owner != this) {
            unsupported("changing what is kept between packets");
        }
        return *object;
    }
    void append(List* list, Datum element);

private:
    Language language_;
    Limits limits_;
    Limits left_;
    std::forward_list<Text> texts_;
    std::forward_list<List> lists_;
    std::forward_list<Table> tables_;
    std::forward_list<Range> ranges_;
};

}  // namespace groundgate::targets::script
