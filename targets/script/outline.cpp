#include "targets/script/outline.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/script/methods.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/parser.hpp"
#include "targets/script/parts.hpp"

namespace groundgate::targets::script {
namespace {

using accessors::trim;
using Words = std::set<std::string_view>;

std::string_view after_word(std::string_view text) {
    return trim(trim(text).substr(first_word(text).size()));
}

/// The last name of `A::B` or `a.b`, which `text` starts with.
std::string_view last_name(std::string_view text) {
    while (after_word(text).starts_with("::") || after_word(text).starts_with('.')) {
        text = after_word(text).substr(after_word(text).starts_with('.') ? 1 : 2);
    }
    return first_word(text);
}

std::vector<std::string_view> words_in(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_name_character));
        if (!word.empty()) {
            words.push_back(word);
        }
        text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
    return words;
}

/// Adds the texts, arrays and hashes that can be reached from `datum`, which is all that a method could change.
void collect_objects(const Datum& datum, std::set<const void*>& objects) {
    for (std::vector<Datum> pending{datum}; !pending.empty();) {
        const Datum next = pending.back();
        pending.pop_back();
        if (next.is<Text*>()) {
            objects.insert(std::get<Text*>(next));
        } else if (next.is<List*>() && objects.insert(std::get<List*>(next)).second) {
            pending.insert(pending.end(), next.elements().begin(), next.elements().end());
        } else if (next.is<Table*>() && objects.insert(std::get<Table*>(next)).second) {
            for (const auto& entry : std::get<Table*>(next)->entries) {
                pending.push_back(entry.second);
            }
        }
    }
}

class Outliner {
public:
    Outliner(Outline& outline, Arena& arena, Globals& globals, Host& host)
        : outline_(outline), arena_(arena), globals_(globals), host_(host) {}

    /// False if a part that was not understood could change what methods do.
    bool read(const std::vector<Part>& parts, const std::string& scope) {
        bool is_plain = true;
        for (const Part& part : parts) {
            const std::string_view text = trim(part.source.text);
            const std::string_view keyword = first_word(text);
            if (!part.header.empty()) {
                read_class(part, scope);
            } else if (keyword == "def") {
                const std::string name(last_name(after_word(text)));
                outline_.functions.push_back({name, scope, part.source, name != first_word(after_word(text))});
                if (arena_.is_python()) {
                    define(scope, name, Opaque{Opaque::Kind::definition});
                }
            } else if (arena_.is_python() || !read_ruby_declaration(text, scope)) {
                is_plain = (text.find_first_of("\"'") == 0 || run(part.source, scope)) && is_plain;
            }
        }
        return is_plain;
    }

private:
    bool read_ruby_declaration(std::string_view text, const std::string& scope) {
        if (first_word(text) == "include" && after_word(text) == "Math") {
            outline_.math_scopes.insert(scope);
            for (const std::string name : {"PI", "E"}) {
                if (find_global(globals_, scope, name) == nullptr) {
                    globals_[scope + name] = *find_global({}, "", "Math::" + name);
                }
            }
            return true;
        }
        if (is_one_of(first_word(text), {"attr_reader", "attr_accessor"})) {
            for (const std::string_view name : words_in(after_word(text))) {
                outline_.readers.insert(scope + std::string(name));
            }
            return true;
        }
        return is_one_of(first_word(text), {"private", "public", "protected", "module_function"}) &&
               (after_word(text).empty() || after_word(text).starts_with(':'));
    }

    void read_class(const Part& part, const std::string& scope) {
        std::string_view rest = after_word(part.header);
        const std::string path(rest.substr(0, arena_.is_python() ? first_word(rest).size() : rest.find_first_of(" <")));
        rest = trim(rest.substr(path.size()));
        Outline::Class found{.name = std::string(last_name(path)), .scope = scope + path + "::"};
        if (rest.starts_with('<') || rest.starts_with('(')) {
            found.parent = rest.find(',') == std::string_view::npos ? last_name(rest.substr(1)) : "several classes";
        }
        define(scope, path, Opaque{Opaque::Kind::definition});
        found.is_plain = read(part.body, found.scope) && !has_unknown_imports_;
        outline_.classes.push_back(std::move(found));
    }

    void define(const std::string& scope, const std::string& name, const Datum& value) {
        globals_[scope + name] = value;
        // In Python, it hides whatever was imported or built in under that name.
        if (arena_.is_python() && scope.empty()) {
            outline_.imports.erase(name);
            if (find_overloads(Language::python, name) != nullptr || outline_.imports.contains("*")) {
                outline_.imports[name] = "this file's " + name;
            }
        }
    }

    bool run(Source part, const std::string& scope) {
        try {
            part.imports = &outline_.imports;
            Program program = parse_code(part);
            if (arena_.is_python()) {
                run_python(std::move(program), scope);
                return true;
            }
            // Only constants are followed. Each statement is run on its own, so a local would be lost, and a
            // class-level `@name` would be mistaken for an instance's.
            const bool sets_local =
                program.body.kind == Node::Kind::assign && program.body.children[0].kind == Node::Kind::local;
            if (!sets_local && !part.text.starts_with('@')) {
                Machine(arena_, globals_, host_, scope).run(program);
                return true;
            }
        } catch (const ScriptError&) {
            has_unknown_imports_ = has_unknown_imports_ || first_word(part.text) == "from";
        }
        forget(part.text, scope);
        return after_word(part.text.substr(!arena_.is_python() && part.text.starts_with('@') ? 1 : 0)).starts_with('=');
    }

    /// Python's constants are ordinary variables. So each statement starts with the values that earlier ones left.
    void run_python(Program program, const std::string& scope) {
        std::vector<Datum> values;
        for (const std::string& name : program.locals) {
            const Datum* found = find_global(globals_, scope, name);
            values.push_back(found != nullptr ? *found : Opaque{});
        }
        program.parameters = values.size();
        Machine machine(arena_, globals_, host_, scope);
        machine.run(program, values);
        for (std::size_t slot = 0; slot < program.locals.size(); ++slot) {
            define(scope, program.locals[slot], machine.local(slot));
        }
        for (auto& [name, meaning] : program.imports) {
            outline_.imports[name] = std::move(meaning);
        }
    }

    /// The words of `text`, and of the functions that it might call.
    Words reach_of(std::string_view text) const {
        Words words;
        std::vector<bool> is_reached(outline_.functions.size());
        for (std::vector<std::string_view> pending{text}; !pending.empty();) {
            const std::vector<std::string_view> found = words_in(pending.back());
            pending.pop_back();
            words.insert(found.begin(), found.end());
            for (std::size_t index = 0; index < is_reached.size(); ++index) {
                const Outline::Function& function = outline_.functions[index];
                const std::string_view owner = std::string_view(function.scope).substr(0, function.scope.size() - 2);
                const bool constructs = is_one_of(function.name, {"initialize", "__init__"}) &&
                                        words.contains(arena_.is_python() ? last_name(owner) : "new");
                if (!is_reached[index] && (constructs || words.contains(function.name))) {
                    is_reached[index] = true;
                    pending.push_back(function.source.text);
                }
            }
        }
        return words;
    }

    /// For a statement that could not be run: marks as unknown every constant that it may have set or changed.
    void forget(std::string_view text, const std::string& scope) {
        const Words reached = reach_of(text);
        const std::vector<std::string_view> named = words_in(text);
        std::set<const void*> changed;
        for (auto& [name, value] : globals_) {
            if (const std::string_view last = last_name(name); reached.contains(last) && !value.is<Opaque>()) {
                collect_objects(value, changed);
                // A Ruby method cannot set a constant anew.
                value = arena_.is_python() || std::ranges::count(named, last) > 0 ? Opaque{} : value;
            }
        }
        for (auto global = globals_.begin(); !changed.empty() && global != globals_.end(); ++global) {
            std::set<const void*> held;
            collect_objects(global->second, held);
            if (std::ranges::any_of(held, [&changed](const void* object) { return changed.contains(object); })) {
                global->second = Opaque{};
            }
        }
        // What it may have defined must hide anything of that name further out.
        std::string_view before;
        for (const std::string_view word : named) {
            const bool is_only_used = std::string_view(word.end(), text.end()).find_first_of("(.") == 0;
            if (!is_only_used || is_one_of(before, {"def", "class"})) {
                define(scope, std::string(word), Opaque{});
            }
            before = word;
        }
    }

    Outline& outline_;
    Arena& arena_;
    Globals& globals_;
    Host& host_;
    bool has_unknown_imports_ = false;
};

}  // namespace

const Outline::Function* Outline::find(std::string_view scope, std::string_view name) const {
    const auto found = std::ranges::find_if(functions.rbegin(), functions.rend(), [&](const Function& function) {
        return function.name == name && function.scope == scope && !function.is_of_class;
    });
    return found != functions.rend() ? &*found : nullptr;
}

void read_outline(const Source& source, Outline& outline, Arena& arena, Globals& globals, Host& host) {
    Outliner(outline, arena, globals, host).read(arena.is_python() ? cut_python(source) : cut_ruby(source), "");
}

}  // namespace groundgate::targets::script
