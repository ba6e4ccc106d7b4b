#pragma once

#include <map>
#include <string>
#include <vector>

#include "targets/script/datum.hpp"
#include "targets/script/operators.hpp"

namespace groundgate::targets::script {

struct Overloads;

/// Both languages, and templates, parse into this tree.
struct Node {
    enum class Kind {
        literal,
        text,  ///< `name` is its content, as for the next.
        symbol,
        joined,   ///< The children, each as text.
        list,     ///< As the target of an assignment, this takes an array apart. `literal` is true for a tuple.
        table,    ///< Keys and values in turn.
        range,    ///< `literal` is true if the last is excluded.
        local,    ///< In `slot`.
        global,   ///< A constant, or an instance variable with its `@`.
        defined,  ///< Whether the global `name` is.
        assign,   ///< Target, then value.
        binary,   ///< `literal` is true for Python's `+=` and its like, which change a list in place.
        both,
        either,
        negation,
        choice,  ///< Conditions and their results in turn, then perhaps the result if none holds.
        loop,    ///< Condition, then body.
        sequence,
        function,  ///< The arguments, then perhaps a block.
        method,    ///< The same, after the receiver.
        block,     ///< Parameters, then body. Its own locals are the `slots` from `slot` on.
        helper,    ///< The body of a method, in place of its call. Its locals are as a block's.
        leave_loop,
        next_round,
        leave_function,
        verbatim,  ///< A template's own text, in `name`.
        show,      ///< `<%= %>`
        input,     ///< What `packet.read` becomes. `slot` is among the conversion's inputs.
    };

    Kind kind = Kind::literal;
    int line = 0;
    std::vector<Node> children;
    std::string name;
    Datum literal;
    Operator operation = Operator::add;
    const Overloads* overloads = nullptr;  ///< Null if nothing built in has the name.
    int slot = 0;
    int slots = 0;
    int depth = 1;

    bool has_block() const { return !children.empty() && children.back().kind == Kind::block; }
};

/// What Python's imports make of names, such as `math.pi` of `pi`. `*` is there after `from math import *`.
using Imports = std::map<std::string, std::string, std::less<>>;

/// Code with its own local variables. Its parameters are the first of them.
struct Program {
    Node body;
    std::vector<std::string> locals;
    std::size_t parameters = 0;
    std::vector<Node> defaults;  ///< Of the last parameters.
    Imports imports;             ///< Its own.
};

/// Some of a file.
struct Source {
    std::string_view text;
    int line = 1;
    Language language = Language::ruby;
    const Imports* imports = nullptr;  ///< Those of the rest of the file.
};

}  // namespace groundgate::targets::script
