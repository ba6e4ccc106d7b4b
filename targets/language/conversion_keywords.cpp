#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/conversions/polynomial.hpp"
#include "targets/conversions/unix_time.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"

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

void set_unsupported(const Statement& statement, Context& context, const std::string& name) {
    set_conversion(statement, context, std::make_shared<UnsupportedConversion>(name));
    context.warnings.add(statement.where, "groundgate cannot run {}, so {}", name,
                         is_for_reading(statement)
                             ? fmt::format("the converted value of {} is null", context.open_item->name)
                             : fmt::format("{} will be refused", context.open_packet->full_name()));
}

void set_polynomial(const Statement& statement, Context& context) {
    std::vector<double> coefficients;
    for (std::size_t index = statement.keyword.starts_with("POLY") ? 0 : 1; index < statement.args.size(); ++index) {
        coefficients.push_back(float_arg(statement, index, "coefficient"));
    }
    set_conversion(statement, context, std::make_shared<PolynomialConversion>(std::move(coefficients)));
}

void set_unix_time(const Statement& statement, Context& context, UnixTimeConversion::Result result) {
    check_argument_count(
        statement, statement.arg(0) + " <seconds item> [microseconds item] [RAW|CONVERTED] [RAW|CONVERTED]", 2, 5);
    std::vector<ItemInput> inputs;
    for (const std::size_t index : {1, 2}) {
        if (index == 1 || !accessors::is_nil_word(statement.arg_or_empty(index))) {
            const bool has_mode = index + 2 < statement.args.size();
            inputs.push_back(
                {.name = accessors::to_upper(statement.arg(index)),
                 .converted = has_mode && choice_arg(statement, index + 2, "mode", {"RAW", "CONVERTED"}) == 1});
        }
    }
    set_conversion(statement, context, std::make_shared<UnixTimeConversion>(result, std::move(inputs)));
}

/// Whether the plugin brings a class of this name, or COSMOS has one that is not built in here.
bool exists_elsewhere(const std::string& key, const std::filesystem::path& plugin_folder) {
    constexpr std::array<std::string_view, 12> cosmos_classes{"BITREVERSE",
                                                              "IPREAD",
                                                              "IPWRITE",
                                                              "OBJECTREAD",
                                                              "OBJECTWRITE",
                                                              "PACKETTIMESECONDS",
                                                              "PROCESSOR",
                                                              "RECEIVEDCOUNT",
                                                              "PACKETTIMEFORMATTED",
                                                              "RECEIVEDTIMESECONDS",
                                                              "RECEIVEDTIMEFORMATTED",
                                                              "SEGMENTEDPOLYNOMIAL"};
    if (std::ranges::any_of(cosmos_classes,
                            [&key](std::string_view name) { return key == std::string(name) + "CONVERSION"; })) {
        return true;
    }
    std::error_code error;
    std::filesystem::recursive_directory_iterator file(plugin_folder, error);
    for (; !error && file != std::filesystem::end(file); file.increment(error)) {
        if (file->path().has_extension() && class_key(file->path().filename().string()) == key) {
            return true;
        }
    }
    return false;
}

void set_class(const Statement& statement, Context& context) {
    using Result = UnixTimeConversion::Result;
    const std::string key = class_key(statement.arg(0));
    if (key == "UNIXTIMECONVERSION") {
        set_unix_time(statement, context, Result::time);
    } else if (key == "UNIXTIMESECONDSCONVERSION") {
        set_unix_time(statement, context, Result::seconds);
    } else if (key == "UNIXTIMEFORMATTEDCONVERSION") {
        set_unix_time(statement, context, Result::formatted);
    } else if (key == "POLYNOMIALCONVERSION") {
        check_argument_count(statement, statement.arg(0) + " <c0> [c1...]", 2, any_number);
        set_polynomial(statement, context);
    } else if (exists_elsewhere(key, context.plugin_folder)) {
        set_unsupported(statement, context, statement.arg(0));
    } else {
        throw ConfigError(
            statement.where, "the conversion '{}' is neither built in nor a file of the plugin{}", statement.arg(0),
            did_you_mean(std::filesystem::path(statement.arg(0)).stem().string(),
                         {"unix_time_conversion", "unix_time_seconds_conversion", "unix_time_formatted_conversion"}));
    }
}

void set_segmented(const Statement& statement, Context& context) {
    set_unsupported(statement, context, "SegmentedPolynomialConversion");
}

void set_generic(const Statement& statement, Context& context) {
    set_unsupported(statement, context, "GenericConversion");
    context.reader.take_block(
        statement, is_for_reading(statement) ? "GENERIC_READ_CONVERSION_END" : "GENERIC_WRITE_CONVERSION_END");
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

constexpr auto keywords = std::to_array<Keyword<Context>>({
    {"POLY_READ_CONVERSION", "<c0> [c1...]", 1, any_number, set_polynomial},
    {"POLY_WRITE_CONVERSION", "<c0> [c1...]", 1, any_number, set_polynomial},
    {"SEG_POLY_READ_CONVERSION", "<lower bound> <c0> [c1...]", 2, any_number, set_segmented},
    {"SEG_POLY_WRITE_CONVERSION", "<lower bound> <c0> [c1...]", 2, any_number, set_segmented},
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
    return keywords;
}

}  // namespace groundgate::targets
