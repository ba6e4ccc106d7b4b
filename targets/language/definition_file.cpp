#include "targets/language/definition_file.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/language/macros.hpp"
#include "targets/model/plugin_code.hpp"

namespace groundgate::targets {
namespace {

std::optional<std::filesystem::path> file_of_class(const DefinitionContext& context, const std::string& name) {
    const bool is_python = name.ends_with(".py") || (!name.ends_with(".rb") && context.target.language == "python");
    return context.files.find_code(name, context.file, is_python ? ".py" : ".rb");
}

}  // namespace

Packet& DefinitionContext::packet(const Statement& statement) const {
    if (open_packet == nullptr) {
        throw ConfigError(statement.where, "{} must follow a TELEMETRY or COMMAND line", statement.keyword);
    }
    return *open_packet;
}

Packet& DefinitionContext::packet(const Statement& statement, PacketKind kind) const {
    if (packet(statement).kind != kind) {
        const bool for_commands = kind == PacketKind::command;
        throw ConfigError(statement.where, "{} belongs in {}, and {} is {}", statement.keyword,
                          for_commands ? "a command" : "telemetry", open_packet->name,
                          for_commands ? "telemetry" : "a command");
    }
    return *open_packet;
}

Item& DefinitionContext::item(const Statement& statement) const {
    if (open_item == nullptr) {
        throw ConfigError(statement.where, "{} must follow an item or a parameter", statement.keyword);
    }
    return *open_item;
}

Item& DefinitionContext::item(const Statement& statement, PacketKind kind) const {
    packet(statement, kind);
    return item(statement);
}

std::string DefinitionContext::list_key(const Statement& statement) const {
    return list_prefix(packet(statement), open_item != nullptr ? open_item->name : "") + statement.keyword;
}

Target& DefinitionContext::target_named(std::string_view name) const {
    Target* found = lists->find("targets", all_targets, accessors::to_upper(name), &Target::name);
    // One folder may be loaded under several names, and its files then still use the folder's.
    return found != nullptr && !accessors::equal_ignoring_case(name, target.folder_name) ? *found : target;
}

std::optional<std::filesystem::path> DefinitionContext::find_class(
    const Statement& statement, const std::string& name, std::string_view kind,
    const std::vector<std::string_view>& built_in) const {
    auto path = file_of_class(*this, name);
    const auto misspelt = std::ranges::find_if(built_in, [&name](std::string_view known) {
        return is_slip_for(accessors::class_key(name), accessors::class_key(known));
    });
    if (!path && (misspelt != built_in.end() || !may_borrow_classes)) {
        throw ConfigError(statement.where, "the {} '{}' is neither built in nor a file of the plugin{}", kind, name,
                          misspelt != built_in.end() ? fmt::format("; did you mean {}?", *misspelt) : "");
    }
    return path;
}

std::shared_ptr<const PluginClass> DefinitionContext::own_class(const Statement& statement, std::size_t index) const {
    const auto path = file_of_class(*this, statement.arg(index));
    if (!path || !files.allowed_code) {
        files.has_unrun_code = files.has_unrun_code || path;
        return nullptr;
    }
    return std::make_shared<const PluginClass>(PluginClass{.name = statement.arg(index),
                                                           .language = path->extension() == ".py" ? "python" : "ruby",
                                                           .file = std::filesystem::weakly_canonical(absolute(*path)),
                                                           .arguments = statement.args_from(index + 1),
                                                           .target = target.name,
                                                           .where = statement.where,
                                                           .code = files.allowed_code});
}

void read_definition_file(const std::filesystem::path& file, RenderedText text, const TargetContext& target) {
    StatementReader reader(std::move(text), target.warnings);
    DefinitionContext context{target, file};
    const auto apply = [&context, tables = std::array{item_declarations(), item_keywords(), conversion_keywords(),
                                                      packet_keywords(), class_keywords(),
                                                      structure_keywords()}](const Statement& statement) {
        if (std::ranges::none_of(tables,
                                 [&](DefinitionKeywords table) { return apply_keyword(table, statement, context); })) {
            std::apply([&statement](auto... all) { refuse_unknown_keyword(statement, all...); }, tables);
        }
    };
    while (const auto statement = reader.next()) {
        if (statement->keyword == "MACRO_APPEND_START") {
            expand_macro(*statement, reader, apply);
        } else {
            apply(*statement);
        }
    }
}

}  // namespace groundgate::targets
