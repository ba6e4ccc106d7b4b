#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/cosmos/request_fields.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Object;

/// A line has the fields of a request in Redis, as the members of one object.
targets::CommandRequest parse_request(std::string_view line) {
    Object fields{{"cmd_params", "{}"}};
    const accessors::Value json = accessors::parse_json_or_throw(line, "the request");
    for (const auto& [name, value] : json.members()) {
        fields.insert(fields.begin(), {name, plain_text(value)});
    }
    // Refuse what looks like parameters under another name than cmd_params. Ignoring them would build the command with
    // its defaults.
    for (const auto& [name, value] :
         json["cmd_params"].is_null() ? std::span(json.members()) : std::span<const accessors::Member>()) {
        if (name != "extra" &&
            (!value.members().empty() || !value.elements().empty() ||
             accessors::to_upper(name).find("PARAM") != std::string::npos) &&
            name != "cmd_params") {
            throw targets::CommandError(fmt::format("Malformed request: it has no cmd_params, and '{}' is not a field",
                                                    accessors::printable(name)));
        }
    }
    const accessors::Value entry = std::move(fields);
    const auto field = [&entry](std::string_view name) { return entry[name].to_bytes(); };
    return gateway::read_request_fields(field).request;
}

bool encode_lines(const targets::Catalog& catalog) {
    return Input("-").for_each_line([&catalog](std::string_view line) {
        try {
            const targets::BuiltCommand command = build_command(catalog, parse_request(line));
            print(accessors::to_json(
                      Object{{"hex", accessors::to_hex(command.bytes)}, {"hazardous", command.hazard.has_value()}}) +
                  "\n");
        } catch (const std::runtime_error& error) {
            print(accessors::to_json(Object{{"error", error.what()}}) + "\n");
            throw;
        }
    });
}

}  // namespace

int encode(const EncodeOptions& options) {
    if (options.json != options.words.empty()) {
        throw UsageError("give either a command or --json");
    }
    const LoadedPlugin loaded(options.plugin);
    const targets::Catalog& catalog = *loaded.plugin.catalog;
    if (options.json) {
        return encode_lines(catalog) ? 0 : 1;
    }
    const targets::CommandText text(accessors::join(options.words, " "));
    targets::CommandRequest request = text.to_request(find_command(catalog, text.target_name(), text.command_name()));
    request.raw = options.raw;
    request.range_check = !options.no_range_check;
    const targets::BuiltCommand command = build_command(catalog, request);
    print(accessors::to_hex(command.bytes) + "\n");
    if (command.hazard) {
        complain("hazardous: " + *command.hazard);
    }
    return 0;
}

}  // namespace groundgate::tools
