#include "gateway/journal/definitions.hpp"

#include <fcntl.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/file.hpp"
#include "targets/stored/catalog_json.hpp"

namespace groundgate::gateway {
namespace {

/// It is part of the text, and so of the ID by which Redis is known to have these definitions already.
constexpr int definitions_format = 1;

constexpr std::string_view draft_name = "definitions.new";

SharedDefinitions load(const std::filesystem::path& folder, std::uint64_t id) {
    try {
        const std::string text = read_whole_file(definitions_path(folder, id));
        accessors::JsonDocument document;
        if (content_hash(text) != id || !document.parse(text)) {
            return nullptr;
        }
        const accessors::Value json = document.root();
        Definitions definitions{.id = id, .catalog = targets::catalog_from_json(json["targets"])};
        for (const accessors::Value& link : json["links"].elements()) {
            definitions.links.emplace_back(link.text());
        }
        return std::make_shared<const Definitions>(std::move(definitions));
    } catch (const std::runtime_error&) {
        return nullptr;
    }
}

}  // namespace

DefinitionsDraft::DefinitionsDraft(const targets::Plugin& plugin) {
    std::vector<std::string> links;
    links.reserve(plugin.interfaces.size());
    for (const targets::Interface& interface : plugin.interfaces) {
        links.push_back(interface.name);
    }
    text = fmt::format(R"({{"format":{},"links":{},"targets":)", definitions_format,
                       accessors::to_json(accessors::Array(links.begin(), links.end())));
    append_catalog_json(text, *plugin.catalog);
    text += "}\n";
    definitions =
        std::make_shared<const Definitions>(Definitions{content_hash(text), plugin.catalog, std::move(links)});
}

void DefinitionsDraft::store_ahead(const std::filesystem::path& folder) {
    try {
        const File file(folder / draft_name, O_WRONLY | O_CREAT | O_TRUNC);
        file.write_at(0, text);
        file.sync();
        is_stored_ahead = true;
    } catch (const std::system_error&) {
        remove_quietly(folder / draft_name);
    }
}

bool DefinitionsDraft::adopt_stored(const std::filesystem::path& folder) const {
    const std::filesystem::path path = definitions_path(folder, definitions->id);
    try {
        if (is_stored_ahead) {
            std::filesystem::rename(folder / draft_name, path);
        }
        return is_stored_ahead || read_whole_file(path) == text;
    } catch (const std::system_error&) {
        return false;
    }
}

std::filesystem::path definitions_path(const std::filesystem::path& folder, std::uint64_t id) {
    return folder / fmt::format("definitions-{:016x}.json", id);
}

std::vector<std::uint64_t> list_definitions(const std::filesystem::path& folder) {
    std::vector<std::pair<std::filesystem::file_time_type, std::uint64_t>> files;
    for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(folder)) {
        const std::string stem = file.path().stem();
        const auto id =
            static_cast<std::uint64_t>(accessors::parse_integer("0x" + stem.substr(stem.find('-') + 1)).value_or(0));
        if (std::error_code deleted; file.path() == definitions_path(folder, id)) {
            files.emplace_back(file.last_write_time(deleted), id);
        }
    }
    std::ranges::sort(files, std::greater());
    std::vector<std::uint64_t> ids(files.size());
    std::ranges::transform(files, ids.begin(), [](const auto& file) { return file.second; });
    return ids;
}

const SharedDefinitions& DefinitionVersions::find(std::uint64_t id) {
    constexpr std::size_t most_loaded = 4;
    if (const auto found = pinned_.find(id); found != pinned_.end()) {
        return found->second;
    }
    if (const auto found = loaded_.find(id); found != loaded_.end()) {
        return found->second;
    }
    if (loaded_.size() >= most_loaded) {
        loaded_.clear();
    }
    return loaded_[id] = load(folder_, id);
}

const SharedDefinitions& DefinitionVersions::find(const Record& record) {
    static const SharedDefinitions none;
    const SharedDefinitions& definitions = find(record.definitions);
    return definitions && record.packet_index < definitions->catalog->packets().size() ? definitions : none;
}

std::string type_name(const targets::Packet& packet) {
    return packet.kind == targets::PacketKind::command ? "c " + packet.full_name()
                                                       : telemetry_type(packet.target_name, packet.name);
}

std::string telemetry_type(std::string_view target, std::string_view packet) {
    return fmt::format("t {} {}", target, packet);
}

}  // namespace groundgate::gateway
