#include "targets/language/definition_file.hpp"

#include "targets/language/definition_context.hpp"

namespace groundgate::targets {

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

void read_definition_file(const std::filesystem::path& file, const std::filesystem::path& plugin_folder,
                          const Variables* variables, Target& target, Warnings& warnings) {
    StatementReader reader(file, variables, warnings);
    DefinitionContext context{target, plugin_folder, file, reader, warnings};
    while (const auto statement = reader.next()) {
        if (!apply_keyword(item_declarations(), *statement, context) &&
            !apply_keyword(item_keywords(), *statement, context) &&
            !apply_keyword(conversion_keywords(), *statement, context) &&
            !apply_keyword(packet_keywords(), *statement, context)) {
            refuse_unknown_keyword(*statement, item_declarations(), item_keywords(), conversion_keywords(),
                                   packet_keywords());
        }
    }
}

}  // namespace groundgate::targets
