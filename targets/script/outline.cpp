#include "targets/script/outline.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "accessors/text.hpp"
#include "targets/script/parse.hpp"
#include "targets/script/parser.hpp"

namespace groundgate::targets::script {
namespace {

using accessors::trim;
constexpr std::size_t npos = std::string_view::npos;

std::string_view first_word(std::string_view text) {
    text = trim(text);
    return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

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

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

class Outliner {
public:
    Outliner(const Source& source, Arena& arena, Globals& globals, Host& host)
        : language_(source.language), arena_(arena), globals_(globals), host_(host) {
        int number = source.line;
        std::string_view closer;  // Of the long string or comment that the line is in.
        for (std::string_view rest = source.text; !rest.empty(); ++number) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(rest.size(), line.size() + 1));
            const bool was_inside = !closer.empty();
            closer = track_long_text(line, closer);
            const bool is_code = !trim(line).empty() && !trim(line).starts_with('#') && !was_inside && closer != "=end";
            if (is_code) {
                lines_.push_back({line, number, indentation_of(line)});
            } else if (was_inside && language_ == Language::python && !lines_.empty()) {
                lines_.back().text = {lines_.back().text.begin(), line.end()};
            }
        }
        read(0, lines_.size(), "", 0);
    }

    Outline outline;

private:
    struct Line {
        std::string_view text;
        int number;
        int indentation;
    };

    std::string_view track_long_text(std::string_view line, std::string_view closer) const {
        if (language_ == Language::ruby) {
            return line.starts_with("=begin") ? "=end" : line.starts_with("=end") ? "" : closer;
        }
        while (!closer.empty() || !trim(line).starts_with('#')) {
            const std::size_t mark =
                closer.empty() ? std::min(line.find(R"(""")"), line.find("'''")) : line.find(closer);
            if (mark == npos) {
                break;
            }
            closer = closer.empty() ? line.substr(mark, 3) : "";
            line.remove_prefix(mark + 3);
        }
        return closer;
    }

    /// A part has its first line, those that are indented further, and those that continue or close it.
    std::size_t end_of_part(std::size_t first, std::size_t end) const {
        std::size_t index = first + 1;
        for (; index < end && lines_[index].indentation >= lines_[first].indentation; ++index) {
            const std::string_view code = trim(lines_[index].text);
            const bool continues = code.find_first_of(")]}.") == 0 ||
                                   is_one_of(first_word(code), {"end", "else", "elsif", "elif", "when", "rescue",
                                                                "ensure", "except", "finally"}) ||
                                   trim(lines_[index - 1].text).ends_with('\\');
            if (lines_[index].indentation == lines_[first].indentation && !continues) {
                break;
            }
        }
        return index;
    }

    /// False if a part was not understood.
    bool read(std::size_t first, std::size_t end, const std::string& scope, int depth) {
        constexpr int max_depth = 16;
        bool is_plain = true;
        for (std::size_t next = first; first < end; first = next) {
            next = end_of_part(first, end);
            const std::string_view header = trim(lines_[first].text);
            const std::string_view keyword = first_word(header);
            const Source part{
                {lines_[first].text.begin(), lines_[next - 1].text.end()}, lines_[first].number, language_};
            if (keyword == "def") {
                const bool is_of_class = after_word(header).starts_with("self.");
                outline.functions.push_back(
                    {is_of_class ? "self" : std::string(first_word(after_word(header))), scope, part});
            } else if ((keyword == "class" || keyword == "module") && depth < max_depth && header.find(';') == npos) {
                read_class(first, next, scope, depth);
            } else if (!is_one_of(keyword,
                                  {"import", "from", "attr_reader", "attr_accessor", "private", "public", "end"}) &&
                       header.find_first_of("\"'") != 0) {
                is_plain = run(part, scope) && is_plain;
            }
        }
        return is_plain;
    }

    void read_class(std::size_t first, std::size_t end, const std::string& scope, int depth) {
        std::string_view rest = after_word(lines_[first].text);
        const std::string_view path =
            rest.substr(0, language_ == Language::ruby ? rest.find_first_of(" <") : first_word(rest).size());
        rest = trim(rest.substr(path.size()));
        Outline::Class found{.name = std::string(last_name(path)), .scope = scope + std::string(path) + "::"};
        if (rest.starts_with('<') || rest.starts_with('(')) {
            found.parent = rest.find(',') == npos ? last_name(rest.substr(1)) : "several classes";
        }
        found.is_plain = read(first + 1, end, found.scope, depth + 1);
        outline.classes.push_back(std::move(found));
    }

    bool run(const Source& part, const std::string& scope) {
        try {
            const Program program = parse_code(part);
            Machine machine(arena_, globals_, host_, scope);
            machine.run(program);
            // Python's constants are ordinary variables.
            for (std::size_t slot = 0; language_ == Language::python && slot < program.locals.size(); ++slot) {
                if (!machine.local(slot).is_nil()) {
                    globals_[scope + program.locals[slot]] = machine.local(slot);
                }
            }
            return true;
        } catch (const ScriptError&) {
            forget_names_in(part.text);
            return !after_word(part.text).empty() && after_word(part.text).front() == '=';
        }
    }

    void forget_names_in(std::string_view text) {
        std::set<std::string_view> names;
        while (!text.empty()) {
            const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_name_character));
            names.insert(word);
            text.remove_prefix(std::max<std::size_t>(word.size(), 1));
        }
        std::erase_if(globals_, [&names](const auto& global) {
            return names.contains(last_name(global.first)) && !global.first.starts_with('@');
        });
    }

    Language language_;
    Arena& arena_;
    Globals& globals_;
    Host& host_;
    std::vector<Line> lines_;
};

}  // namespace

int indentation_of(std::string_view line) {
    constexpr int tab = 8;
    int columns = 0;
    for (const char character : line.substr(0, line.find_first_not_of(" \t"))) {
        columns += character == '\t' ? tab - columns % tab : 1;
    }
    return columns;
}

Outline read_outline(const Source& source, Arena& arena, Globals& globals, Host& host) {
    return Outliner(source, arena, globals, host).outline;
}

}  // namespace groundgate::targets::script
