#include "targets/script/machine.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"

namespace groundgate::targets::script {

using Kind = Node::Kind;

Datum Host::call(const Node& function, std::span<const Datum> /*arguments*/) {
    unsupported(fmt::format("'{}'", function.name));
}
void Host::write_verbatim(std::string_view /*text*/, int /*line*/) {
    unsupported("a template");
}
void Host::show(const Datum& /*datum*/, int /*line*/) {
    unsupported("a template");
}
Datum Host::read_input(std::size_t /*index*/) {
    unsupported("reading an item");
}

Datum Host::read_unset(const std::string& name) {
    throw ScriptError(ScriptError::Cause::unsupported, fmt::format("{} is not defined, or is not a plain value", name));
}

const Datum* find_global(const Globals& globals, std::string_view scope, std::string_view name) {
    using Float = std::numeric_limits<double>;
    static const Globals built_in{
        {"Math::PI", std::numbers::pi},     {"Math::E", std::numbers::e},     {"Float::INFINITY", Float::infinity()},
        {"Float::NAN", Float::quiet_NaN()}, {"Float::MAX", Float::max()},     {"Float::EPSILON", Float::epsilon()},
        {"math.pi", std::numbers::pi},      {"math.e", std::numbers::e},      {"math.tau", 2 * std::numbers::pi},
        {"math.inf", Float::infinity()},    {"math.nan", Float::quiet_NaN()}, {"timezone.utc", true},
        {"datetime.timezone.utc", true}};
    for (scope = name.starts_with('@') ? "" : scope; !scope.empty();) {
        if (const auto found = globals.find(std::string(scope).append(name)); found != globals.end()) {
            return &found->second;
        }
        const std::size_t outer = scope.substr(0, scope.size() - 2).rfind("::");
        scope = scope.substr(0, outer == std::string_view::npos ? 0 : outer + 2);
    }
    for (const Globals* table : {&globals, &built_in}) {
        if (const auto found = table->find(name); found != table->end()) {
            return &found->second;
        }
    }
    return nullptr;
}

Datum Machine::run(const Program& program, std::span<const Datum> arguments) {
    line_ = program.body.line;
    try {
        const std::size_t required = program.parameters - program.defaults.size();
        if (arguments.size() < required || arguments.size() > program.parameters) {
            fail("the wrong number of arguments is given");
        }
        arena_.spend(program.locals.size());
        locals_.assign(program.locals.size(), arena_.is_python() ? Opaque{} : Datum());
        for (std::size_t slot = 0; slot < program.parameters; ++slot) {
            locals_[slot] = slot < arguments.size() ? arguments[slot] : value_of(program.defaults[slot - required]);
        }
        const Datum last = evaluate(program.body);
        if (flow_ == Flow::leave_loop || flow_ == Flow::next_round) {
            fail("there is no loop here to leave");
        }
        return flow_ == Flow::onward ? last : carried_;
    } catch (ScriptError& error) {
        error.line = error.line > 0 ? error.line : line_;
        throw;
    }
}

Datum Machine::evaluate(const Node& node) {
    line_ = node.line;
    arena_.spend(1);
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
        case Kind::literal:
            return node.literal;
        case Kind::local:
            if (locals_[node.slot].is_unknown()) {
                fail("a variable is read that has no known value");
            }
            return locals_[node.slot];
        case Kind::input:
            return host_.read_input(node.slot);
        case Kind::binary:
            return calculate(node);
        case Kind::helper:
            return run_helper(node);
        case Kind::both:
        case Kind::either: {
            const Datum left = value_of(children[0]);
            return is_true(arena_, left) == (node.kind == Kind::both) ? evaluate(children[1]) : left;
        }
        case Kind::negation:
            return !is_true(arena_, value_of(children[0]));
        case Kind::assign: {
            const Datum value = evaluate(children[1]);
            if (flow_ == Flow::onward) {
                assign(children[0], value);
            }
            return value;
        }
        case Kind::sequence:
            return run_sequence(node);
        case Kind::choice:
            return choose(node);
        case Kind::loop:
            return repeat(node);
        case Kind::function:
        case Kind::method:
            return call(node);
        case Kind::leave_loop:
            return jump(node, Flow::leave_loop);
        case Kind::next_round:
            return jump(node, Flow::next_round);
        case Kind::leave_function:
            return jump(node, Flow::leave_function);
        case Kind::verbatim:
            host_.write_verbatim(node.name, node.line);
            return {};
        case Kind::show:
            if (const Datum shown = run_sequence(node); flow_ == Flow::onward) {
                host_.show(shown, node.line);
            }
            return {};
        default:
            return build(node);
    }
}

Datum Machine::value_of(const Node& node) {
    const Datum value = evaluate(node);
    if (flow_ != Flow::onward) {
        unsupported("break, next or return within an expression");
    }
    return value;
}

Datum Machine::build(const Node& node) {
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
        case Kind::text:
            return arena_.text(node.name);
        case Kind::symbol:
            return arena_.symbol(node.name);
        case Kind::joined: {
            Text* joined = arena_.text("");
            for (const Node& part : children) {
                const std::string text = part.kind == Kind::text ? part.name : to_text(arena_, value_of(part));
                arena_.reserve(text.size());
                joined->bytes += text;
            }
            return joined;
        }
        case Kind::list: {
            List* list = arena_.list();
            list->is_tuple = !node.literal.is_nil();
            for (const Node& element : children) {
                arena_.append(list, value_of(element));
            }
            return list;
        }
        case Kind::table: {
            Table* table = arena_.table();
            for (std::size_t index = 0; index < children.size(); index += 2) {
                const Datum key = value_of(children[index]);
                set_entry(arena_, table, key, value_of(children[index + 1]));
            }
            return table;
        }
        case Kind::range:
            return arena_.range({value_of(children[0]), value_of(children[1]), std::get<bool>(node.literal)});
        case Kind::defined:
            return check_defined(node.name);
        case Kind::global: {
            arena_.spend(4);
            const Datum* found = find_global(globals_, scope_, node.name);
            return found == nullptr      ? host_.read_unset(node.name)
                   : found->is_unknown() ? Host().read_unset(node.name)
                                         : *found;
        }
        default:
            unsupported("a block here");
    }
}

Datum Machine::calculate(const Node& node) {
    const Datum left = value_of(node.children[0]);
    const Datum result = apply(arena_, node.operation, left, value_of(node.children[1]));
    if (node.literal.is_nil() || !left.is<List*>() || std::get<List*>(left)->is_tuple) {
        return result;
    }
    arena_.own(std::get<List*>(left)).elements = result.elements();
    return left;
}

Datum Machine::check_defined(const std::string& name) {
    const Datum* found = find_global(globals_, scope_, name);
    // Real Ruby and COSMOS define classes and constants that we lack. If the name could be one of those, "not defined"
    // might be the wrong answer.
    const bool may_be_theirs =
        !name.starts_with('@') &&
        (name.starts_with("RUBY_") || name.starts_with("OPENC3_") ||
         std::ranges::any_of(name.substr(name.rfind(':') + 1), [](char letter) { return letter >= 'a'; }));
    if (found != nullptr ? found->is_unknown() : may_be_theirs) {
        unsupported(fmt::format("asking whether {} is defined", name));
    }
    return found == nullptr ? Datum() : arena_.text(name.starts_with('@') ? "instance-variable" : "constant");
}

void Machine::clear_locals(const Node& owner) {
    arena_.spend(owner.slots);
    std::fill_n(locals_.begin() + owner.slot, owner.slots, arena_.is_python() ? Opaque{} : Datum());
}

Datum Machine::run_helper(const Node& node) {
    clear_locals(node);
    const Datum last = run_sequence(node);
    if (flow_ == Flow::leave_loop || flow_ == Flow::next_round) {
        fail("there is no loop here to leave");
    }
    return std::exchange(flow_, Flow::onward) == Flow::onward ? last : carried_;
}

Datum Machine::run_sequence(const Node& node) {
    Datum last;
    for (auto child = node.children.begin(); child != node.children.end() && flow_ == Flow::onward; ++child) {
        last = evaluate(*child);
    }
    return last;
}

Datum Machine::choose(const Node& node) {
    const std::vector<Node>& children = node.children;
    std::size_t index = 0;
    for (; index + 1 < children.size(); index += 2) {
        if (is_true(arena_, value_of(children[index]))) {
            return evaluate(children[index + 1]);
        }
    }
    return index < children.size() ? evaluate(children[index]) : Datum();
}

Datum Machine::repeat(const Node& node) {
    while (flow_ == Flow::onward && is_true(arena_, value_of(node.children[0]))) {
        evaluate(node.children[1]);
        if (flow_ == Flow::leave_loop) {
            flow_ = Flow::onward;
            return carried_;
        }
        flow_ = flow_ == Flow::next_round ? Flow::onward : flow_;
    }
    return {};
}

Datum Machine::jump(const Node& node, Flow flow) {
    carried_ = node.children.empty() ? Datum() : evaluate(node.children[0]);
    flow_ = flow_ == Flow::onward ? flow : flow_;
    return {};
}

Datum Machine::call(const Node& node) {
    const bool has_block = node.has_block();
    const std::size_t count = node.children.size() - (has_block ? 1 : 0);
    std::array<Datum, 3> few;
    std::vector<Datum> more(count > few.size() ? count : 0);
    const std::span<Datum> operands(more.empty() ? few.data() : more.data(), count);
    for (std::size_t index = 0; index < count; ++index) {
        operands[index] = value_of(node.children[index]);
    }
    line_ = node.line;
    arena_.spend(2);
    if (node.kind == Kind::function && node.overloads == nullptr && !has_block) {
        return host_.call(node, operands);
    }
    try {
        return call_built_in(*this, node, operands);
    } catch (const LeftBlock&) {
        flow_ = flow_ == Flow::leave_loop ? Flow::onward : flow_;
        return carried_;
    }
}

Datum Machine::run_block(const Node& block, const Datum& argument) {
    const Node& parameters = block.children[0];
    clear_locals(block);
    if (!parameters.children.empty()) {
        assign(parameters.children.size() == 1 ? parameters.children[0] : parameters, argument);
    }
    const Datum last = evaluate(block.children[1]);
    if (flow_ == Flow::leave_loop || flow_ == Flow::leave_function) {
        constexpr std::size_t cost_of_unwinding = 400;
        arena_.spend(cost_of_unwinding);
        throw LeftBlock{};
    }
    return std::exchange(flow_, Flow::onward) == Flow::next_round ? carried_ : last;
}

void Machine::assign(const Node& target, const Datum& value) {
    if (target.kind == Kind::local) {
        locals_[target.slot] = value;
    } else if (target.kind == Kind::global) {
        arena_.spend(4);
        globals_[target.name.starts_with('@') ? target.name : std::string(scope_) + target.name] = value;
    } else if (target.kind == Kind::list) {
        const std::vector<Datum> parts = value.is<List*>() ? value.elements() : std::vector<Datum>{value};
        arena_.spend(parts.size() + target.children.size());
        if (arena_.is_python() && parts.size() != target.children.size()) {
            fail("{} values do not fit {} variables", parts.size(), target.children.size());
        }
        for (std::size_t index = 0; index < target.children.size(); ++index) {
            assign(target.children[index], index < parts.size() ? parts[index] : Datum());
        }
    } else {
        const Datum container = value_of(target.children[0]);
        set_element(arena_, container, value_of(target.children[1]), value);
    }
}

}  // namespace groundgate::targets::script
