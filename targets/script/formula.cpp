#include "targets/script/formula.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"
#include "targets/script/outline.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {

using Kind = Node::Kind;

namespace {

constexpr Arena::Limits for_loading{.steps = 1'000'000, .bytes = 8 << 20};
constexpr Arena::Limits for_a_packet{.steps = 100'000, .bytes = 4 << 20};

/// For a class's file and its constructor.
class LoadingHost final : public Host {
public:
    Datum call(const Node& function, std::span<const Datum> arguments) override {
        return function.name == "require" || function.name == "require_relative" ? Datum()
                                                                                 : Host::call(function, arguments);
    }
};

class PacketHost final : public Host {
public:
    PacketHost(Arena& arena, std::span<const ItemInput> inputs, const ItemSource& packet)
        : arena_(arena), inputs_(inputs), packet_(packet) {}

    Datum read_input(std::size_t index) override {
        // The item may have code of its own, which a loop here must not run again and again.
        known_.resize(inputs_.size());
        if (!known_[index]) {
            // Null stands for a value that could not be had, which `nil.to_f` must not turn into 0.
            const Value value = packet_.read(inputs_[index]);
            if (value.is_null() || std::ranges::any_of(value.elements(), &Value::is_null)) {
                fail("{} has no value", inputs_[index].name);
            }
            known_[index] = from_value(arena_, value);
        }
        return *known_[index];
    }

private:
    Arena& arena_;
    std::span<const ItemInput> inputs_;
    const ItemSource& packet_;
    std::vector<std::optional<Datum>> known_;
};

[[noreturn]] void refuse(int line, std::string_view what) {
    throw ScriptError(ScriptError::Cause::unsupported, fmt::format("{} is not supported", what), line);
}

/// The constructor of Conversion sets nothing that a result depends on.
void remove_super(Node& node) {
    const bool is_python_form = node.name == "__init__" && node.kind == Kind::method;
    if (is_python_form || (node.kind == Kind::function && node.name == "super")) {
        node = {};
    }
    std::ranges::for_each(node.children, remove_super);
}

const Outline::Class& find_class(const Outline& outline, std::string_view class_name) {
    const auto is_it = [key = accessors::class_key(class_name)](const Outline::Class& found) {
        return accessors::class_key(found.name) == key;
    };
    if (std::ranges::count_if(outline.classes, is_it) != 1) {
        throw ScriptError(ScriptError::Cause::mistake, "the file does not have exactly one class of its own name");
    }
    const Outline::Class& found = *std::ranges::find_if(outline.classes, is_it);
    if (found.parent != "Conversion" || !found.is_plain) {
        refuse(0, found.is_plain ? "a class whose parent is not Conversion"
                                 : "a class with more than constants and methods");
    }
    return found;
}

/// Python's class attributes are also `self.NAME` and `Class.NAME`.
void share_attributes(Globals& globals, const Outline::Class& owner) {
    for (const auto& [name, value] : Globals(globals)) {
        if (name.starts_with(owner.scope)) {
            globals['@' + name.substr(owner.scope.size())] = value;
            globals[owner.name + '.' + name.substr(owner.scope.size())] = value;
        }
    }
}

Program parse_method(const Outline::Function& function, const Outline& outline, Arena& arena, Globals& globals) {
    Source source = function.source;
    source.imports = &outline.imports;
    Program program = parse_function(source);
    // Python works out a default where the function is defined, among the names of its class.
    for (Node& fallback : arena.is_python() ? std::span(program.defaults) : std::span<Node>()) {
        Host none;
        fallback = {
            .line = fallback.line,
            .literal = Machine(arena, globals, none, function.scope).run({.body = fallback, .locals = program.locals})};
    }
    return program;
}

/// Renumbers the locals of a method that is being inlined. `slots` has the new slot of each. The range of slots that a
/// block owns moves by `offset`.
void move_locals(Node& node, const std::vector<int>& slots, int offset) {
    node.slot = node.kind == Kind::local ? slots[node.slot] : node.slot + offset;
    for (Node& child : node.children) {
        move_locals(child, slots, offset);
    }
}

}  // namespace

/// Puts values in place of constants, inputs in place of `packet.read` and the class's own methods in place of their
/// calls, and refuses all that could not be run.
class Formula::Binder {
public:
    Binder(Formula& formula, Globals& globals, const Outline& outline, const std::string& scope)
        : formula_(formula), globals_(globals), outline_(outline), class_scope_(scope), scope_(scope) {}

    void bind(Node& node) {
        if (node.kind == Kind::function && bind_own_method(node)) {
            return;
        }
        if (node.kind == Kind::method && is_packet(node.children.front())) {
            bind_input(node);
            return;
        }
        if (node.kind == Kind::assign && assigns_global(node.children.front())) {
            refuse(node.line, "keeping a value from one packet to the next");
        }
        if (is_packet(node) || is_buffer(node) || node.kind == Kind::defined || node.kind == Kind::verbatim ||
            node.kind == Kind::show) {
            refuse(node.line, node.kind == Kind::local
                                  ? fmt::format("this use of '{}'", formula_.program_.locals[node.slot])
                                  : "this construct");
        }
        for (Node& child : node.children) {
            bind(child);
        }
        if (node.kind == Kind::global) {
            node = {.line = node.line, .literal = constant(node)};
        } else if (node.kind == Kind::function || node.kind == Kind::method) {
            check_call(node);
        }
    }

private:
    bool is_python() const { return formula_.language_ == Language::python; }

    void check_call(Node& node) const {
        if (node.overloads == nullptr && node.kind == Kind::function &&
            (outline_.math_scopes.contains(class_scope_) || outline_.math_scopes.contains(""))) {
            node.overloads = find_overloads(Language::ruby, "Math." + node.name);
        }
        if (!can_be_called(node)) {
            refuse(node.line, fmt::format("'{}'", node.name));
        }
        if (is_one_of(node.name, {"pack", "unpack", "unpack1", "struct.pack", "struct.unpack"})) {
            const Node& format = node.children[node.kind == Kind::method ? 1 : 0];
            if (format.kind == Kind::text && !can_pack(formula_.language_, format.name)) {
                refuse(node.line, "packing anything but one number");
            }
        }
    }

    /// False if the file does not define the function that `call` names.
    bool bind_own_method(Node& call) {
        const bool is_on_self = call.name.starts_with('@');
        const Outline::Function* own =
            is_on_self || !is_python() ? outline_.find(class_scope_, call.name.substr(is_on_self ? 1 : 0)) : nullptr;
        if (outline_.readers.contains(class_scope_ + call.name)) {
            if (own != nullptr || !call.children.empty()) {
                refuse(call.line, fmt::format("'{}'", call.name));
            }
            call = {.line = call.line, .literal = constant({.line = call.line, .name = '@' + call.name})};
            return true;
        }
        own = own != nullptr ? own : outline_.find("", call.name);
        const Datum* name = find_global(globals_, "", call.name);
        if (own == nullptr || (is_python() && (name == nullptr || !name->is_opaque(Opaque::Kind::definition)))) {
            return false;
        }
        insert_method(call, *own, is_on_self ? 1 : 0);
        return true;
    }

    /// Inlines a method. Each call gets its own copy, with its own locals. `first` is the parameter that takes the
    /// first argument: 1 after Python's `self`, and otherwise 0.
    void insert_method(Node& call, const Outline::Function& function, std::size_t first) {
        constexpr int max_depth = 400;
        constexpr std::size_t max_bytes = 256 << 10;
        Program method = parse_method(function, outline_, *formula_.constants_, globals_);
        const std::size_t given = first + call.children.size();
        const std::size_t required = method.parameters - method.defaults.size();
        if (given < required || given > method.parameters || call.has_block()) {
            refuse(call.line, fmt::format("this call of '{}'", function.name));
        }
        std::vector<std::string>& locals = formula_.program_.locals;
        const auto offset = static_cast<int>(locals.size());
        std::vector<int> slots(method.locals.size());
        std::iota(slots.begin(), slots.end(), offset);
        locals.insert(locals.end(), method.locals.begin(), method.locals.end());
        Node result{.kind = Kind::sequence, .line = call.line};
        Node body{.kind = Kind::helper,
                  .line = call.line,
                  .slot = offset + static_cast<int>(given),
                  .slots = static_cast<int>(slots.size() - given)};
        const auto assignment = [&call](std::size_t slot, Node value) {
            return Node{
                Kind::assign, call.line, {{.kind = Kind::local, .slot = static_cast<int>(slot)}, std::move(value)}};
        };
        for (std::size_t slot = first; slot < given; ++slot) {
            if (Node& argument = call.children[slot - first]; is_packet(argument) || is_buffer(argument)) {
                slots[slot] = argument.slot;
            } else {
                bind(argument);
                result.children.push_back(assignment(slots[slot], std::move(argument)));
            }
        }
        int depth = method.body.depth + 3;
        for (std::size_t slot = given; slot < method.parameters; ++slot) {
            depth += method.defaults[slot - required].depth;
            body.children.push_back(assignment(slot, std::move(method.defaults[slot - required])));
        }
        body.children.push_back(std::move(method.body));
        for (Node& child : body.children) {
            move_locals(child, slots, offset);
        }
        depth_ += depth;
        inserted_bytes_ += function.source.text.size();
        if (depth_ > max_depth || inserted_bytes_ > max_bytes) {
            refuse(call.line, "a method that calls itself, or so many calls of methods,");
        }
        const std::string_view outer_scope = std::exchange(scope_, function.scope);
        bind(body);
        scope_ = outer_scope;
        depth_ -= depth;
        result.children.push_back(std::move(body));
        call = std::move(result);
    }

    bool is_parameter(const Node& node, std::size_t position) const {
        return node.kind == Kind::local && static_cast<std::size_t>(node.slot) == formula_.value_slot_ + position &&
               static_cast<std::size_t>(node.slot) < formula_.program_.parameters;
    }
    /// The parameters are `value`, `packet` and `buffer`. Older GENERIC code also has `myself`, which is the packet
    /// too.
    bool is_packet(const Node& node) const { return is_parameter(node, 1) || is_parameter(node, 3); }
    bool is_buffer(const Node& node) const { return is_parameter(node, 2); }

    static bool assigns_global(const Node& target) {
        return target.kind == Kind::global ||
               (target.kind == Kind::list ? std::ranges::any_of(target.children, assigns_global)
                                          : target.kind == Kind::method && assigns_global(target.children.front()));
    }
    static bool is_fixed(const Node& node) {
        return node.kind != Kind::local && node.kind != Kind::input && node.kind != Kind::block &&
               node.kind != Kind::helper && std::ranges::all_of(node.children, is_fixed);
    }

    Datum constant(const Node& node) const {
        const Datum* found = find_global(globals_, is_python() ? "" : scope_, node.name);
        if (found == nullptr || found->is<Opaque>()) {
            refuse(node.line, fmt::format("'{}'", node.name));
        }
        return *found;
    }

    std::string fixed_text(Node& node) {
        bind(node);
        if (!is_fixed(node)) {
            refuse(node.line, "reading an item whose name is not known at load");
        }
        Host none;
        return accessors::to_upper(Machine(*formula_.constants_, globals_, none).run({.body = node}).text());
    }

    void bind_input(Node& node) {
        std::vector<Node>& arguments = node.children;
        ItemInput input{.name = "RECEIVED_COUNT", .converted = true};
        if (node.name == "read" && arguments.size() > 1 &&
            (arguments.size() < 4 || (arguments.size() == 4 && is_buffer(arguments[3])))) {
            input.name = fixed_text(arguments[1]);
            const std::string type = arguments.size() > 2 ? fixed_text(arguments[2]) : "CONVERTED";
            if (type != "RAW" && type != "CONVERTED") {
                refuse(node.line, "reading an item as " + type);
            }
            input.converted = type == "CONVERTED";
        } else if (node.name == "given_values" || node.name == ".given_values") {
            input.name = given_values_name;
        } else if (node.name != "received_count" && node.name != ".received_count") {
            refuse(node.line, fmt::format("the packet's '{}'", node.name.substr(node.name.starts_with('.') ? 1 : 0)));
        }
        std::vector<ItemInput>& inputs = formula_.inputs_;
        const auto same = std::ranges::find_if(inputs, [&input](const ItemInput& known) {
            return known.name == input.name && known.converted == input.converted;
        });
        node = {.kind = Kind::input, .line = node.line, .slot = static_cast<int>(same - inputs.begin())};
        if (same == inputs.end()) {
            inputs.push_back(std::move(input));
        }
    }

    Formula& formula_;
    Globals& globals_;
    const Outline& outline_;
    std::string class_scope_;
    std::string_view scope_;  ///< Of the method that is being bound.
    int depth_ = 0;
    std::size_t inserted_bytes_ = 0;
};

Formula::Formula(const Source& code)
    : language_(code.language),
      constants_(std::make_unique<Arena>(language_, for_loading)),
      program_(parse_code(code, {"value", "packet", "buffer", "myself"})) {
    Globals none;
    Binder(*this, none, {}, "").bind(program_.body);
}

Formula::Formula(const Source& file, std::string_view class_name, std::span<const std::string> arguments)
    : language_(file.language),
      constants_(std::make_unique<Arena>(language_, for_loading)),
      value_slot_(language_ == Language::python ? 1 : 0) {
    Globals globals;
    LoadingHost host;
    Outline outline;
    read_outline(file, outline, *constants_, globals, host);
    const Outline::Class& found = find_class(outline, class_name);
    const std::string& scope = found.scope;
    if (language_ == Language::python) {
        share_attributes(globals, found);
    }
    const auto method = [&](std::string_view name) {
        const Outline::Function* function = outline.find(scope, name);
        return function != nullptr ? std::optional(parse_method(*function, outline, *constants_, globals))
                                   : std::nullopt;
    };
    if (std::optional<Program> constructor = method(language_ == Language::python ? "__init__" : "initialize")) {
        std::vector<Datum> given(value_slot_);
        for (const std::string& argument : arguments) {
            given.emplace_back(constants_->text(argument));
        }
        remove_super(constructor->body);
        Machine(*constants_, globals, host, language_ == Language::python ? std::string_view() : scope)
            .run(*constructor, given);
    }
    std::optional<Program> call = method("call");
    if (!call || call->parameters != value_slot_ + 3) {
        throw ScriptError(ScriptError::Cause::mistake, "the class has no call(value, packet, buffer)");
    }
    program_ = std::move(*call);
    Binder(*this, globals, outline, scope).bind(program_.body);
}

Value Formula::evaluate(const Value& value, const ItemSource& packet) const {
    Arena arena(language_, for_a_packet);
    Globals none;
    PacketHost host(arena, inputs_, packet);
    try {
        std::array<Datum, 4> arguments;
        arguments[value_slot_] = from_value(arena, value);
        return to_value(arena,
                        Machine(arena, none, host).run(program_, std::span(arguments).first(program_.parameters)));
    } catch (const ScriptError& error) {
        packet.report(fmt::format("line {} of its code: {}", error.line, error.what()));
        return {};
    }
}

}  // namespace groundgate::targets::script
