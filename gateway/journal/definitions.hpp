#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gateway/journal/record.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// One version of all that gives a record its meaning.
struct Definitions {
    std::uint64_t id = 0;  ///< The hash of their text.
    std::shared_ptr<const targets::Catalog> catalog;
    std::vector<std::string> links;

    const targets::Packet& packet(const Record& record) const { return *catalog->packets()[record.packet_index]; }
    std::string_view link(const Record& record) const {
        return record.link < links.size() ? std::string_view(links[record.link]) : "";
    }
};
using SharedDefinitions = std::shared_ptr<const Definitions>;

/// Definitions, and the text that the journal keeps of them.
struct DefinitionsDraft {
    explicit DefinitionsDraft(const targets::Plugin& plugin);

    /// Large definitions take long to write, so this does it ahead, on any thread, under a name of no version. If the
    /// disk fails, that is left for the journal to find.
    void store_ahead(const std::filesystem::path& folder);
    /// Whether the folder has their file, from store_ahead() or from before.
    bool adopt_stored(const std::filesystem::path& folder) const;

    SharedDefinitions definitions;
    std::string text;
    bool is_stored_ahead = false;
};

std::filesystem::path definitions_path(const std::filesystem::path& folder, std::uint64_t id);
/// The IDs of those that have a file there, the newest first.
std::vector<std::uint64_t> list_definitions(const std::filesystem::path& folder);

/// The versions of the definitions in a journal's folder. The last few that were used stay in memory.
class DefinitionVersions {
public:
    explicit DefinitionVersions(std::filesystem::path folder, const SharedDefinitions& at_hand = nullptr)
        : folder_(std::move(folder)) {
        if (at_hand) {
            pin(at_hand);
        }
    }

    /// Keeps a version in memory, whether or not its file could be written.
    void pin(const SharedDefinitions& definitions) { pinned_[definitions->id] = definitions; }

    /// Lets go of the pinned versions other than this one, which must all be on disk, and returns them.
    std::map<std::uint64_t, SharedDefinitions> pin_only(std::uint64_t id) {
        auto others = std::exchange(pinned_, {});
        pinned_.insert(others.extract(id));
        return others;
    }
    std::size_t pinned() const { return pinned_.size(); }

    /// Null if their file is missing or damaged.
    const SharedDefinitions& find(std::uint64_t id);
    /// Null also if they have no such packet. Valid until the next call.
    const SharedDefinitions& find(const Record& record);

private:
    std::filesystem::path folder_;
    std::map<std::uint64_t, SharedDefinitions> pinned_;
    std::map<std::uint64_t, SharedDefinitions> loaded_;
};

/// What is the same for a packet type in every version: `t TARGET PACKET`, or `c ...` for a command.
std::string type_name(const targets::Packet& packet);
/// The same for telemetry that is known only by its names.
std::string telemetry_type(std::string_view target, std::string_view packet);

/// Something for each packet type that outlasts changes of the definitions. A look-up by name is rare.
template <typename T>
class ByPacketType {
public:
    /// Calls `make` for a type that is new. The reference stays valid.
    template <typename Make>
    T& get(const Definitions& definitions, std::uint32_t packet_index, const Make& make) {
        T* known = definitions.id == indexed_id_ && !by_index_.empty() ? by_index_[packet_index] : nullptr;
        return known != nullptr ? *known : index(definitions, packet_index, make);
    }

    /// By type_name(). Entries may be added, but not removed.
    std::map<std::string, T>& all() { return by_name_; }
    const std::map<std::string, T>& all() const { return by_name_; }

private:
    /// Kept apart from get(), which runs several times for each packet and has to stay small.
    template <typename Make>
    [[gnu::noinline]] T& index(const Definitions& definitions, std::uint32_t packet_index, const Make& make) {
        if (definitions.id != indexed_id_ || by_index_.empty()) {
            indexed_id_ = definitions.id;
            by_index_.assign(definitions.catalog->packets().size(), nullptr);
        }
        const targets::Packet& packet = *definitions.catalog->packets()[packet_index];
        const auto found = by_name_.find(type_name(packet));
        T& entry = (found != by_name_.end() ? found : by_name_.emplace(type_name(packet), make(packet)).first)->second;
        by_index_[packet_index] = &entry;
        return entry;
    }

    std::map<std::string, T> by_name_;
    std::uint64_t indexed_id_ = 0;
    std::vector<T*> by_index_;
};

}  // namespace groundgate::gateway
