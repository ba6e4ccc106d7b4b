#pragma once

#include <filesystem>
#include <span>

#include "targets/language/keyword.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// Where reading a definition file has got to.
struct DefinitionContext {
    Target& target;
    const std::filesystem::path& plugin_folder;
    const std::filesystem::path& file;
    StatementReader& reader;
    Warnings& warnings;
    Packet* open_packet = nullptr;
    Item* open_item = nullptr;
    LimitsGroup* open_group = nullptr;

    // Each throws if the statement has nothing of that kind to apply to.
    Packet& packet(const Statement& statement) const;
    Packet& packet(const Statement& statement, PacketKind kind) const;
    Item& item(const Statement& statement) const;
    Item& item(const Statement& statement, PacketKind kind) const;
};

using DefinitionKeywords = std::span<const Keyword<DefinitionContext>>;

/// The keywords that open a packet or say something of it.
DefinitionKeywords packet_keywords();
/// The keywords that add an item.
DefinitionKeywords item_declarations();
/// The keywords that say something of an item, but for the next.
DefinitionKeywords item_keywords();
DefinitionKeywords conversion_keywords();

}  // namespace groundgate::targets
