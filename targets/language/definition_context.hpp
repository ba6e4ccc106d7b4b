#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "targets/language/keyword.hpp"
#include "targets/language/packet_edits.hpp"
#include "targets/language/plugin_files.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// What all the files of one target share.
struct TargetContext {
    Target& target;
    std::span<Target> all_targets;
    PluginFiles& files;
    Warnings& warnings;
    /// It has a target.txt, so it was made for COSMOS, where a class may come from another plugin.
    bool may_borrow_classes = false;
    bool states_language = false;
    std::shared_ptr<ListIndex> lists = std::make_shared<ListIndex>();  ///< One may serve all the targets.
    bool has_cosmos4_names = false;
};

/// Where reading a definition file has got to.
struct DefinitionContext : TargetContext {
    const std::filesystem::path& file;
    Packet* open_packet = nullptr;
    Item* open_item = nullptr;
    LimitsGroup* open_group = nullptr;

    // Each throws if the statement has nothing of that kind to apply to.
    Packet& packet(const Statement& statement) const;
    Packet& packet(const Statement& statement, PacketKind kind) const;
    Item& item(const Statement& statement) const;
    Item& item(const Statement& statement, PacketKind kind) const;

    /// The key in `lists` of what the statement adds to, in the open item or else in the open packet.
    std::string list_key(const Statement& statement) const;

    /// The target of this name, or else the one that is being read.
    Target& target_named(std::string_view name) const;
    /// The plugin's file for a class that is not built in. Throws if the name is a mistake: it is nearly one of
    /// `built_in`, or nothing could supply it.
    std::optional<std::filesystem::path> find_class(const Statement& statement, const std::string& name,
                                                    std::string_view kind,
                                                    const std::vector<std::string_view>& built_in) const;
    /// The class that the argument at `index` names, with the arguments after it. Null unless the plugin has its file,
    /// and is allowed to run it.
    std::shared_ptr<const PluginClass> own_class(const Statement& statement, std::size_t index) const;
};

using DefinitionKeywords = std::span<const Keyword<DefinitionContext>>;

/// The keywords that open a packet or modify it, other than class_keywords().
DefinitionKeywords packet_keywords();
/// The keywords that name a packet's classes.
DefinitionKeywords class_keywords();
/// The keywords that add an item.
DefinitionKeywords item_declarations();
DefinitionKeywords structure_keywords();
/// The keywords that modify an item, other than conversion_keywords().
DefinitionKeywords item_keywords();
DefinitionKeywords conversion_keywords();

}  // namespace groundgate::targets
