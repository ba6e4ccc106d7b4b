#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/conversions/polynomial.hpp"
#include "targets/conversions/registry.hpp"
#include "targets/conversions/scripted.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::targets {
namespace {

using accessors::class_key;
using Context = DefinitionContext;

bool is_for_reading(const Statement& statement) {
    return statement.keyword.find("READ") != std::string::npos;
}

void set_conversion(const Statement& statement, Context& context, std::shared_ptr<Conversion> conversion) {
    Item& item = context.item(statement);
    (is_for_reading(statement) ? item.read_conversion : item.write_conversion) = std::move(conversion);
}

void set_unsupported(const Statement& statement, Context& context, const std::string& name, const SourceLocation& where,
                     std::string_view reason) {
    set_conversion(statement, context,
                   std::make_shared<UnsupportedConversion>(name, where,
                                                           fmt::format("groundgate cannot run {}: {}", name, reason)));
    context.warnings.add(where, "groundgate cannot run {}, so {}: {}", name,
                         is_for_reading(statement)
                             ? fmt::format("the converted value of {} is null", context.open_item->name)
                             : fmt::format("{} will be refused", context.open_packet->full_name()),
                         reason);
}

/// The built-in interpreter is much faster than a host, so real Ruby or Python runs only what the interpreter cannot.
/// `code` is null unless the plugin's own code is allowed to run. Throws ScriptError.
void set_scripted(const Statement& statement, Context& context, Value description,
                  const std::shared_ptr<const PluginClass>& code) {
    const auto hosted = code ? std::make_shared<HostedConversion>(code) : nullptr;
    if (hosted && description["source"].text().find("<%") != std::string_view::npos) {
        set_conversion(statement, context, hosted);
        return;
    }
    try {
        const auto scripted = std::make_shared<ScriptedConversion>(std::move(description));
        scripted->stand_in = hosted;
        set_conversion(statement, context, scripted);
    } catch (const script::ScriptError&) {
        if (!hosted) {
            context.files.has_unrun_code = true;
            throw;
        }
        set_conversion(statement, context, hosted);
    }
}

std::vector<double> coefficients_from(const Statement& statement, std::size_t first) {
    std::vector<double> coefficients;
    for (std::size_t index = first; index < statement.args.size(); ++index) {
        coefficients.push_back(float_arg(statement, index, "coefficient"));
    }
    return coefficients;
}

void set_polynomial(const Statement& statement, Context& context) {
    set_conversion(statement, context, std::make_shared<PolynomialConversion>(coefficients_from(statement, 0)));
}

void add_segment(const Statement& statement, Context& context) {
    const Item& item = context.item(statement);
    auto segments = std::dynamic_pointer_cast<SegmentedPolynomialConversion>(
        is_for_reading(statement) ? item.read_conversion : item.write_conversion);
    segments = segments ? segments : std::make_shared<SegmentedPolynomialConversion>();
    segments->add(float_arg(statement, 0, "lower bound"), coefficients_from(statement, 1));
    set_conversion(statement, context, segments);
}

void set_plugin_class(const Statement& statement, Context& context, const Array& arguments) {
    const std::string& name = statement.arg(0);
    if (class_key(name) == "OBJECTREADCONVERSION" || class_key(name) == "OBJECTWRITECONVERSION") {
        set_unsupported(statement, context, name, statement.where, "use a STRUCTURE instead");
        return;
    }
    const auto path =
        context.find_class(statement, name, "conversion",
                           {"unix_time_conversion", "unix_time_seconds_conversion", "unix_time_formatted_conversion",
                            "processor_conversion", "polynomial_conversion", "bit_reverse_conversion",
                            "ip_read_conversion", "ip_write_conversion"});
    if (!path) {
        set_unsupported(statement, context, name, statement.where, "the plugin has no such file");
        return;
    }
    const std::string source = read_text_file(*path);
    const auto code = context.files.allowed_code ? context.own_class(statement, 0) : nullptr;
    try {
        set_scripted(statement, context,
                     Object{{"class", name},
                            {"params", arguments},
                            {"language", path->extension() == ".py" ? "python" : "ruby"},
                            {"source", source}},
                     code);
    } catch (const script::ScriptError& error) {
        set_unsupported(statement, context, name, statement.where,
                        SourceLocation{SourceLocation::of_file(path->string()).file, error.line}.prefix(error.what()));
    }
}

void set_class(const Statement& statement, Context& context) {
    const std::vector<std::string> words = statement.args_from(1);
    Array arguments(words.begin(), words.end());
    if (const Field& field = context.item(statement).field;
        arguments.empty() && class_key(statement.arg(0)) == "BITREVERSECONVERSION") {
        arguments = {name_of(field.type), field.bit_size};
    }
    try {
        if (auto built_in = make_built_in_conversion(statement.arg(0), arguments)) {
            set_conversion(statement, context, std::move(built_in));
            return;
        }
    } catch (const accessors::ValueError& error) {
        throw ConfigError(statement.where, "{}: {}", statement.arg(0), error.what());
    }
    set_plugin_class(statement, context, arguments);
}

std::shared_ptr<const PluginClass> generic_code(const Statement& statement, const Context& context) {
    if (!context.files.allowed_code) {
        return nullptr;
    }
    const SourceLocation& where = statement.code_lines.empty() ? statement.where : statement.code_lines.front();
    return std::make_shared<const PluginClass>(
        PluginClass{.name = std::string(ScriptedConversion::generic_class),
                    .language = context.target.language,
                    .file = std::filesystem::weakly_canonical(absolute(context.file)),
                    .source = statement.code,
                    .target = context.target.name,
                    .where = where,
                    .code = context.files.allowed_code});
}

void set_generic(const Statement& statement, Context& context) {
    const std::string name(ScriptedConversion::generic_class);
    if (!context.states_language && statement.code.find('/') != std::string::npos && context.files.has_only_python()) {
        context.warnings.add(
            statement.where,
            "this divides as Ruby does, where 9 / 2 is 4; for Python, put LANGUAGE python in target.txt");
    }
    Value description = Object{{"class", name}, {"language", context.target.language}, {"source", statement.code}};
    if (statement.args.size() == 2) {
        description.member("converted_type") = accessors::to_upper(statement.arg(0));
        description.member("converted_bit_size") = integer_arg(statement, 1, "bit size");
    }
    try {
        set_scripted(statement, context, std::move(description), generic_code(statement, context));
    } catch (const script::ScriptError& error) {
        const std::vector<SourceLocation>& lines = statement.code_lines;
        set_unsupported(
            statement, context, name,
            lines.empty() ? statement.where : lines[std::clamp<std::size_t>(error.line, 1, lines.size()) - 1],
            fmt::format("{} (read as {})", error.what(), context.target.language));
    }
}

void refuse_stray_end(const Statement& statement, Context& /*context*/) {
    throw ConfigError(statement.where, "{} has no START before it", statement.keyword);
}

void check_converted_data(const Statement& statement, Context& context) {
    const Item& item = context.item(statement);
    if (!item.read_conversion && !item.write_conversion) {
        throw ConfigError(statement.where, "CONVERTED_DATA must follow the item's conversion");
    }
    integer_arg(statement, 0, "bit size");
}

constexpr auto conversion_table = std::to_array<Keyword<Context>>({
    {"POLY_READ_CONVERSION", "<c0> [c1...]", 1, any_number, set_polynomial},
    {"POLY_WRITE_CONVERSION", "<c0> [c1...]", 1, any_number, set_polynomial},
    {"SEG_POLY_READ_CONVERSION", "<lower bound> <c0> [c1...]", 2, any_number, add_segment},
    {"SEG_POLY_WRITE_CONVERSION", "<lower bound> <c0> [c1...]", 2, any_number, add_segment},
    {"READ_CONVERSION", "<class> [arguments...]", 1, any_number, set_class},
    {"WRITE_CONVERSION", "<class> [arguments...]", 1, any_number, set_class},
    {"GENERIC_READ_CONVERSION_START", "[<type> <bits>]", 0, 2, set_generic},
    {"GENERIC_WRITE_CONVERSION_START", "[<type> <bits>]", 0, 2, set_generic},
    {"GENERIC_READ_CONVERSION_END", "", 0, 0, refuse_stray_end},
    {"GENERIC_WRITE_CONVERSION_END", "", 0, 0, refuse_stray_end},
    {"CONVERTED_DATA", "<bits> <type> [array bits]", 2, 3, check_converted_data},
});

}  // namespace

DefinitionKeywords conversion_keywords() {
    return conversion_table;
}

}  // namespace groundgate::targets
