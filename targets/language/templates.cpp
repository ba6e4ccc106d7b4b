#include "targets/language/templates.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "accessors/text.hpp"
#include "targets/language/text_file.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/outline.hpp"
#include "targets/script/parse.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;
using script::Datum;
using script::Opaque;
using script::Origin;

constexpr script::Arena::Limits limits{.steps = 50'000'000, .bytes = std::int64_t{512} << 20};
constexpr std::size_t max_depth = 16;
constexpr std::size_t cost_of_a_file = 2000;
constexpr std::size_t cost_of_a_line = 5;

/// Text that is being rendered. Each line is attributed to the source of its first character that is not blank.
struct Output {
    std::string text;
    std::vector<Origin> origins{{0, 1}};
    bool is_line_blank = true;

    template <typename OriginOf>
    void append(std::string_view piece, const OriginOf& origin_of) {
        if (text.size() + piece.size() > max_file_bytes) {
            script::fail("the template writes more than the limit of {} bytes", max_file_bytes);
        }
        text += piece;
        for (int index = 0;; ++index) {
            const std::string_view line = piece.substr(0, piece.find('\n'));
            if (is_line_blank) {
                origins.back() = origin_of(index);
                is_line_blank = accessors::trim(line).empty();
            }
            if (line.size() == piece.size()) {
                return;
            }
            piece.remove_prefix(line.size() + 1);
            origins.push_back(origins.back());
            is_line_blank = true;
        }
    }
};

}  // namespace

class Templates::Renderer final : script::Host {
public:
    Renderer(PluginFiles& files, Variables variables, Renderer* shared)
        : files_(files), variables_(std::move(variables)), shared_(shared) {
        for (const auto& [name, value] : variables_) {
            globals_["@" + name] = arena_.text(value);
        }
    }

    RenderedText render(const fs::path& path) {
        RenderedText result = read_without_templates(path);
        if (result.text.find("<%") == std::string::npos) {
            return result;
        }
        arena_.renew_steps();
        sources_.clear();
        sources_.push_back(
            std::make_unique<SourceFile>(SourceFile{path, result.files.front(), std::move(result.text)}));
        partials_.clear();
        Output output = run(0, nullptr);
        result = {.text = std::move(output.text), .origins = std::move(output.origins)};
        for (const auto& source : sources_) {
            result.files.push_back(source->where);
        }
        return result;
    }

    void require(std::string_view name, const fs::path& from, bool is_relative = false) {
        if (const std::optional<fs::path> path = files_.find_required(name, from, is_relative)) {
            if (shared_ != nullptr && requiring_ == 0 && !required_.contains(*path)) {
                shared_->offered_.push_back(*path);
            }
            load(*path);
        }
    }

    void offer(std::string_view name, const fs::path& from) {
        if (const std::optional<fs::path> path = files_.find_required(name, from, false)) {
            offered_.push_back(*path);
        }
    }

private:
    void load(const fs::path& path) {
        if (requiring_ < max_depth && !required_.contains(path)) {
            const std::string& text = required_[path] = read_text_file(path);
            const fs::path outer = std::exchange(code_file_, path);
            ++requiring_;
            read_outline({.text = text}, outline_, arena_, globals_, *this);
            --requiring_;
            code_file_ = outer;
        }
    }

    /// Null if no file that was offered gives it a plain value.
    const Datum* find_offered(const std::string& name) {
        for (const fs::path& path : std::exchange(offered_, {})) {
            arena_.renew_steps();
            load(path);
        }
        const auto found = globals_.find(name);
        return found != globals_.end() && !found->second.is_unknown() ? &found->second : nullptr;
    }

    struct SourceFile {
        fs::path path;
        SourceLocation where;
        std::string text;
        std::map<std::vector<std::string>, script::Program> programs;  ///< By the names of the locals.
    };
    struct Frame {
        std::uint32_t source;
        Output output;
    };

    Output run(std::uint32_t index, const script::Table* locals) {
        SourceFile& source = *sources_[index];
        frames_.push_back({.source = index});
        try {
            std::vector<std::string> names;
            std::vector<Datum> values;
            for (const auto& [name, value] : variables_) {
                names.push_back(name);
                values.push_back(globals_["@" + name]);
            }
            for (std::size_t entry = 0; locals != nullptr && entry < locals->entries.size(); ++entry) {
                names.push_back(locals->entries[entry].first.text());
                values.push_back(locals->entries[entry].second);
            }
            arena_.spend(20 + 3 * names.size());
            auto program = source.programs.find(names);
            if (program == source.programs.end()) {
                arena_.reserve(index == 0 ? 0 : source.text.size(), 64);
                program = source.programs.emplace(names, script::parse_template(source.text, names)).first;
            }
            script::Machine(arena_, globals_, *this).run(program->second, values);
        } catch (const script::ScriptError& error) {
            const bool needs_ruby = error.cause == script::ScriptError::Cause::unsupported;
            throw ConfigError({source.where.file, error.line}, "in ERB: {}{}", error.what(),
                              needs_ruby ? "; if this needs real Ruby, run `groundgate import` on the plugin" : "");
        }
        Output output = std::move(frames_.back().output);
        frames_.pop_back();
        return output;
    }

    void spend_on_output(std::string_view text) {
        arena_.spend(text.size() / 4 + cost_of_a_line * std::ranges::count(text, '\n'));
    }

    Datum read_unset(const std::string& name) override {
        if (name.starts_with('@')) {
            return requiring_ == 0 ? Datum() : Host::read_unset(name);
        }
        const Datum* shared = shared_ != nullptr ? shared_->find_offered(name) : nullptr;
        return shared != nullptr ? own_copy_of(*shared, 0) : Host::read_unset(name);
    }

    /// Copies a shared constant into this target's arena. If the list or hash itself were shared, the target could add
    /// objects to it that are freed once the target has been read.
    Datum own_copy_of(const Datum& datum, std::size_t depth) {
        arena_.spend(4);
        if (depth > max_depth) {
            script::fail("a constant of another target nests at most {} deep", max_depth);
        }
        if (datum.is<script::List*>()) {
            script::List* list = arena_.list();
            for (const Datum& element : std::get<script::List*>(datum)->elements) {
                arena_.reserve(1, sizeof(Datum));
                list->elements.push_back(own_copy_of(element, depth + 1));
            }
            return list;
        }
        if (datum.is<script::Table*>()) {
            script::Table* table = arena_.table();
            for (const auto& [key, value] : std::get<script::Table*>(datum)->entries) {
                set_entry(arena_, table, key, own_copy_of(value, depth + 1));
            }
            return table;
        }
        return datum;
    }

    void write_verbatim(std::string_view text, int line) override {
        spend_on_output(text);
        frames_.back().output.append(text, [&](int index) { return Origin{frames_.back().source, line + index}; });
    }

    void show(const Datum& datum, int line) override {
        const script::Text* text = datum.is<script::Text*>() ? std::get<script::Text*>(datum) : nullptr;
        const std::string shown = to_text(arena_, datum);
        spend_on_output(shown);
        frames_.back().output.append(shown, [&](std::size_t index) {
            return text != nullptr && index < text->origins.size() ? text->origins[index]
                                                                   : Origin{frames_.back().source, line};
        });
    }

    Datum call(const script::Node& function, std::span<const Datum> arguments) override {
        const std::string& name = function.name;
        const std::size_t count = arguments.size();
        for (const Datum& argument : arguments) {
            arena_.spend(argument.is<script::Text*>() ? argument.text().size() : 0);
        }
        if (name == "render" && (count == 1 || count == 2) && requiring_ == 0) {
            return render_partial(arguments, function.line);
        }
        if ((name == "require" || name == "require_relative" || name == "require_file" || name == "load") &&
            count == 1) {
            arena_.spend(cost_of_a_file);
            const std::string& file = known_end(arguments[0]);
            require(file, current_file(),
                    name == "require_relative" || file.starts_with('.') || arguments[0].is<Opaque>());
            return true;
        }
        if (name.starts_with("ENV.") && (count == 1 || (count == 2 && name == "ENV.fetch"))) {
            return read_environment(name.substr(4), arguments);
        }
        if (count > 0 ? name == "File.expand_path" || name == "File.join" || name == "File.dirname"
                      : name == "Dir.pwd" || name == "__FILE__" || name == "__dir__") {
            return make_path(name, arguments);
        }
        if (count == 0 && name.find('.') == std::string::npos) {
            script::fail("{}", unknown_variable(name, variables_));
        }
        return Host::call(function, arguments);
    }

    static const std::string& known_end(const Datum& path) {
        return path.is_opaque(Opaque::Kind::path) ? std::get<Opaque>(path).content->bytes : path.text();
    }

    /// We cannot know where COSMOS would install the plugin, so a path is opaque, and good only for `require`. It is
    /// relative to the folder of the file that makes it.
    Datum make_path(std::string_view function, std::span<const Datum> arguments) {
        fs::path path = function == "__FILE__" ? current_file().filename() : ".";
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            const std::string& part =
                known_end(arguments[function == "File.join" ? index : arguments.size() - 1 - index]);
            arena_.spend(50 + 4 * part.size());
            path += '/' + part;
        }
        return Opaque{Opaque::Kind::path,
                      arena_.text((function == "File.dirname" ? path / ".." : path).lexically_normal().string())};
    }

    const fs::path& current_file() const { return requiring_ > 0 ? code_file_ : sources_[frames_.back().source]->path; }

    Datum read_environment(std::string_view method, std::span<const Datum> arguments) {
        arena_.spend(20);
        const char* value = std::getenv(arguments[0].text().c_str());
        if (method == "key?" || method == "has_key?" || method == "include?") {
            return value != nullptr;
        }
        if (method != "[]" && method != "fetch") {
            script::unsupported(fmt::format("ENV.{}", method));
        }
        if (value == nullptr && method == "fetch" && arguments.size() == 1) {
            script::fail("the environment has no {}", arguments[0].text());
        }
        return value != nullptr ? arena_.text(value) : arguments.size() > 1 ? arguments[1] : Datum();
    }

    Datum render_partial(std::span<const Datum> arguments, int line) {
        const Datum* locals = arguments.size() > 1 && arguments[1].is<script::Table*>()
                                  ? find_entry(arena_, *std::get<script::Table*>(arguments[1]), arena_.symbol("locals"))
                                  : nullptr;
        if (arguments.size() > 1 && (locals == nullptr || !locals->is<script::Table*>())) {
            script::fail(R"(write render "_file.txt", locals: {{name: value}})");
        }
        if (frames_.size() > max_depth) {
            script::fail("partials nest at most {} deep; does one render itself?", max_depth);
        }
        Output output = run(find_partial(arguments[0].text(), line),
                            locals != nullptr ? std::get<script::Table*>(*locals) : nullptr);
        arena_.reserve(output.origins.size(), sizeof(Origin));
        script::Text* text = arena_.text(std::move(output.text));
        text->origins = std::move(output.origins);
        return text;
    }

    /// Beside the file that is being read, or else beside the partial that asks.
    std::uint32_t find_partial(const std::string& name, int line) {
        const std::uint32_t asker = frames_.back().source;
        const auto [entry, is_new] = partials_.try_emplace({asker, name}, static_cast<std::uint32_t>(sources_.size()));
        if (is_new) {
            arena_.spend(cost_of_a_file);
            const SourceLocation where{sources_[asker]->where.file, line};
            fs::path path = sources_.front()->path.parent_path() / name;
            std::error_code ignored;
            path = fs::exists(path, ignored) ? path : sources_[asker]->path.parent_path() / name;
            files_.check_inside(path, where);
            files_.note_read(path);
            const SourceLocation file = SourceLocation::of_file(path.lexically_normal().string());
            std::string text = normalise_text(read_file(path, where), file);
            arena_.reserve(text.size());
            sources_.push_back(std::make_unique<SourceFile>(SourceFile{path, file, std::move(text)}));
        }
        return entry->second;
    }

    PluginFiles& files_;
    Variables variables_;
    Renderer* shared_;
    std::vector<fs::path> offered_;
    script::Arena arena_{script::Language::ruby, limits};
    script::Globals globals_;
    std::vector<std::unique_ptr<SourceFile>> sources_;
    std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> partials_;  ///< By who asks, and for what.
    std::vector<Frame> frames_;
    std::map<fs::path, std::string> required_;  ///< With their text, which the outline points into.
    script::Outline outline_;
    std::size_t requiring_ = 0;
    fs::path code_file_;
};

Templates::Templates(PluginFiles& files, Variables variables) : Templates(files, std::move(variables), nullptr) {}
Templates::Templates(PluginFiles& files, Variables variables, Templates* shared)
    : renderer_(std::make_unique<Renderer>(files, std::move(variables),
                                           shared != nullptr ? shared->renderer_.get() : nullptr)) {}
Templates::~Templates() = default;

RenderedText Templates::render(const fs::path& path) {
    return renderer_->render(path);
}
void Templates::require(std::string_view name, const fs::path& from) {
    renderer_->require(name, from);
}
void Templates::offer(std::string_view name, const fs::path& from) {
    renderer_->offer(name, from);
}

RenderedText read_without_templates(const fs::path& path) {
    return {.text = read_text_file(path), .files = {SourceLocation::of_file(path.string())}};
}

}  // namespace groundgate::targets
