#include "targets/script/formula.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"
#include "targets/script/outline.hpp"
#include "targets/script/parse.hpp"

namespace groundgate::targets::script {
namespace {

using Kind = Node::Kind;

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
        return known_[index] ? *known_[index] : known_[index].emplace(from_value(arena_, packet_.read(inputs_[index])));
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
                                 : "a class with more than constants and evenly indented methods");
    }
    return found;
}

}  // namespace

/// Puts values in place of constants and inputs in place of `packet.read`, and refuses all that could not be run.
class Formula::Binder {
public:
    Binder(Formula& formula, Globals& globals, std::string_view scope, std::span<const Outline::Function> own_functions)
        : formula_(formula), globals_(globals), scope_(scope), own_functions_(own_functions) {}

    void bind(Node& node) {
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

    void check_call(const Node& node) const {
        if (!can_be_called(node) || (node.kind == Kind::function &&
                                     std::ranges::count(own_functions_, node.name, &Outline::Function::name) > 0)) {
            refuse(node.line, fmt::format("'{}'", node.name));
        }
    }

private:
    bool is_parameter(const Node& node, std::size_t position) const {
        return node.kind == Kind::local && static_cast<std::size_t>(node.slot) == formula_.value_slot_ + position &&
               static_cast<std::size_t>(node.slot) < formula_.program_.parameters;
    }
    /// The fourth is `myself`, which older GENERIC code has.
    bool is_packet(const Node& node) const { return is_parameter(node, 1) || is_parameter(node, 3); }
    bool is_buffer(const Node& node) const { return is_parameter(node, 2); }

    static bool assigns_global(const Node& target) {
        return target.kind == Kind::global ||
               (target.kind == Kind::list ? std::ranges::any_of(target.children, assigns_global)
                                          : target.kind == Kind::method && assigns_global(target.children.front()));
    }
    static bool is_fixed(const Node& node) {
        return node.kind != Kind::local && node.kind != Kind::input && node.kind != Kind::block &&
               std::ranges::all_of(node.children, is_fixed);
    }

    Datum constant(const Node& node) const {
        const bool is_python = formula_.language_ == Language::python;
        const Datum* found = find_global(globals_, is_python ? "" : scope_, node.name);
        if (const std::size_t dot = node.name.find('.');
            found == nullptr && is_python && (node.name.starts_with('@') || dot != std::string::npos)) {
            // An attribute of the class, as self.NAME or as Class.NAME.
            found = find_global(globals_, "",
                                dot == std::string::npos ? std::string(scope_) + node.name.substr(1)
                                                         : std::string(node.name).replace(dot, 1, "::"));
        }
        if (found == nullptr) {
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
    std::string_view scope_;
    std::span<const Outline::Function> own_functions_;
};

Formula::Formula(const Source& code)
    : language_(code.language),
      constants_(std::make_unique<Arena>(language_, for_loading)),
      program_(parse_code(code, {"value", "packet", "buffer", "myself"})) {
    Globals none;
    Binder(*this, none, "", {}).bind(program_.body);
}

Formula::Formula(const Source& file, std::string_view class_name, std::span<const std::string> arguments)
    : language_(file.language),
      constants_(std::make_unique<Arena>(language_, for_loading)),
      value_slot_(language_ == Language::python ? 1 : 0) {
    Globals globals;
    LoadingHost host;
    const Outline outline = read_outline(file, *constants_, globals, host);
    const std::string& scope = find_class(outline, class_name).scope;
    const auto method = [&](std::string_view name) {
        const auto found = std::find_if(
            outline.functions.rbegin(), outline.functions.rend(),
            [&](const Outline::Function& function) { return function.name == name && function.scope == scope; });
        return found != outline.functions.rend() ? std::optional(parse_function(found->source)) : std::nullopt;
    };
    if (std::optional<Program> constructor = method(language_ == Language::python ? "__init__" : "initialize")) {
        std::vector<Datum> given(value_slot_);
        for (const std::string& argument : arguments) {
            given.emplace_back(constants_->text(argument));
        }
        remove_super(constructor->body);
        Machine(*constants_, globals, host, scope).run(*constructor, given);
    }
    std::optional<Program> call = method("call");
    if (!call || call->parameters != value_slot_ + 3) {
        throw ScriptError(ScriptError::Cause::mistake,
                          "the class has no call(value, packet, buffer), or that is not indented within it");
    }
    program_ = std::move(*call);
    Binder(*this, globals, scope, outline.functions).bind(program_.body);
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
