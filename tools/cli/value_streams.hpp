#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gateway/redis/blocking_client.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {

/// Follows some of a target's packets in their DECOM and their PACKED streams alike, from now on. A reload or a restart
/// can move a packet from one to the other.
class ValueStreams {
public:
    /// `values` are as `json_data` has them. Those of a packed packet lack the `__F` keys.
    using Visitor = std::function<void(const std::string& packet, accessors::Value values, bool is_stored)>;

    ValueStreams(const RedisPlace& place, std::string target, const std::vector<std::string>& packets);

    /// False if nothing new came in that time. Follow with either of the next two.
    bool await(gateway::Duration patience);
    /// Visits some of the new packets, the oldest first.
    void read(StoredDefinitions& definitions, const Visitor& visit);
    /// Passes over them all.
    void skip();

private:
    /// As XREAD, with at most `count` entries of each stream.
    accessors::Value read_new(std::size_t count, gateway::Duration patience);

    gateway::BlockingClient client_;
    std::string target_;
    std::map<std::string, std::string, std::less<>> offsets_;  ///< By stream.
    accessors::Value firsts_;                                  ///< The first new entry of each stream that has any.
};

}  // namespace groundgate::tools
