#include "gateway/journal/outliving_operations.hpp"

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

void OutlivingOperations::add(const ArchiveName& name) {
    std::error_code missing;
    if (const std::uint64_t bytes = std::filesystem::file_size(name.path_in(folder_), missing); !missing) {
        by_segment_[name.segment] = {name, bytes};
        bytes_ += bytes;
    }
}

void OutlivingOperations::take_from_raw(std::uint64_t id, std::uint64_t size, const SharedDefinitions& at_hand,
                                        bool at_once) {
    const auto name = std::make_shared<std::optional<ArchiveName>>();
    const auto failure = std::make_shared<std::string>();
    const Callback job = [&disk = disk_, folder = folder_, id, at_hand, name, failure] {
        DefinitionVersions versions(folder, at_hand);
        *failure = failure_from([&] { *name = keep_only_operations(disk, folder, id, versions); });
    };
    const Callback then = [this, id, size, name, failure] {
        leaving_bytes_ -= size;
        by_segment_.erase(id);
        if (*name) {
            add(**name);
        } else if (!failure->empty()) {
            log_.warn(messages_, "journal: the commands, alarms and settings of {} are deleted with it: {}",
                      segment_path(folder_, id).string(), *failure);
        }
    };
    leaving_bytes_ += size;
    if (at_once) {
        job();
        then();
    } else {
        worker_.run(job, then);
        by_segment_[id] = {};
    }
}

void OutlivingOperations::trim(std::uint64_t budget, std::uint64_t expired) {
    for (auto oldest = by_segment_.begin();
         oldest != by_segment_.end() && oldest->second.name && (bytes_ > budget || oldest->first <= expired);
         oldest = by_segment_.erase(oldest)) {
        worker_.run([path = oldest->second.name->path_in(folder_)] { remove_quietly(path); });
        bytes_ -= oldest->second.bytes;
    }
}

std::uint64_t OutlivingOperations::oldest() const {
    return by_segment_.empty() ? std::numeric_limits<std::uint64_t>::max() : by_segment_.begin()->first;
}

}  // namespace groundgate::gateway
