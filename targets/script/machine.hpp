#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "targets/script/syntax.hpp"

namespace groundgate::targets::script {

/// Constants by their full names, and instance variables with their `@`.
using Globals = std::map<std::string, Datum, std::less<>>;

/// All that code can reach outside itself. Each member refuses, unless it is overridden.
class Host {
public:
    virtual ~Host() = default;

    /// A function that is not built in.
    virtual Datum call(const Node& function, std::span<const Datum> arguments);
    virtual void write_verbatim(std::string_view text, int line);
    virtual void show(const Datum& datum, int line);
    virtual Datum read_input(std::size_t index);
    /// A constant or instance variable that nothing has set.
    virtual Datum read_unset(const std::string& name);
};

/// Runs one program once.
class Machine {
public:
    /// `scope` is the module that constants are set in, and looked for from: empty, or as in `Mission::`.
    Machine(Arena& arena, Globals& globals, Host& host, std::string_view scope = "")
        : arena_(arena), globals_(globals), host_(host), scope_(scope) {}

    /// Throws ScriptError, with its line.
    Datum run(const Program& program, std::span<const Datum> arguments = {});
    const Datum& local(std::size_t slot) const { return locals_[slot]; }

    Arena& arena() { return arena_; }
    /// For the methods that take a block.
    Datum run_block(const Node& block, const Datum& argument);

private:
    enum class Flow { onward, leave_loop, next_round, leave_function };
    struct LeftBlock {};

    Datum evaluate(const Node& node);
    /// As evaluate(), but within an expression, where break, next and return are refused.
    Datum value_of(const Node& node);
    Datum build(const Node& node);
    Datum run_sequence(const Node& node);
    Datum run_helper(const Node& node);
    Datum calculate(const Node& node);
    Datum check_defined(const std::string& name);
    void clear_locals(const Node& owner);
    Datum choose(const Node& node);
    Datum repeat(const Node& node);
    Datum jump(const Node& node, Flow flow);
    Datum call(const Node& node);
    void assign(const Node& target, const Datum& value);

    Arena& arena_;
    Globals& globals_;
    Host& host_;
    std::string_view scope_;
    std::vector<Datum> locals_;
    Flow flow_ = Flow::onward;
    Datum carried_;  ///< The value of the break, next or return that is under way.
    int line_ = 0;
};

/// Looks in `scope`, then in the scopes around it, and last among built-in constants such as Math::PI. Null if there is
/// none.
const Datum* find_global(const Globals& globals, std::string_view scope, std::string_view name);

}  // namespace groundgate::targets::script
