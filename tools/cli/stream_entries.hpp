#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "accessors/value.hpp"
#include "gateway/redis/blocking_client.hpp"

namespace groundgate::tools {

/// A view into the reply to an XREAD.
struct StreamEntry {
    std::string_view stream;
    std::string_view id;
    const accessors::Array* fields;  ///< Names and values by turns.

    /// Empty if there is none.
    std::string_view field(std::string_view name) const {
        for (std::size_t index = 0; index + 1 < fields->size(); index += 2) {
            if ((*fields)[index].text() == name) {
                return (*fields)[index + 1].text();
            }
        }
        return "";
    }
};

/// Where to read from, for only what comes after now.
inline std::string newest_id(gateway::BlockingClient& client, std::string_view stream) {
    const accessors::Value newest = client.call({"XREVRANGE", stream, "+", "-", "COUNT", "1"});
    return std::string(newest.elements().empty() ? "0-0" : newest.elements().front().elements().at(0).text());
}

inline std::vector<StreamEntry> entries_of(const accessors::Value& reply) {
    std::vector<StreamEntry> entries;
    for (const accessors::Value& stream : reply.elements()) {
        for (const accessors::Value& entry : stream.elements().at(1).elements()) {
            entries.push_back({.stream = stream.elements().at(0).text(),
                               .id = entry.elements().at(0).text(),
                               .fields = &entry.elements().at(1).elements()});
        }
    }
    return entries;
}

}  // namespace groundgate::tools
