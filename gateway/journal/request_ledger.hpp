#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "gateway/redis/resp.hpp"

namespace groundgate::gateway {

struct RequestName {
    std::string stream;
    StreamId id;

    auto operator<=>(const RequestName&) const = default;
};

/// What the journal holds of a request: that its writing has begun, or its outcome.
struct RequestNote {
    RequestName name;
    std::string target;  ///< Or the interface, for a directive.
    std::string user;
    std::string text;
    std::optional<std::string> result;  ///< As in its ack. Nothing if it has only begun.

    static RequestNote from_json(const accessors::Value& json);
    std::string to_json() const;
};

/// The latest requests in the journal, for answering one that is met again after a fault.
class RequestLedger {
public:
    enum class Knowledge {
        none,       ///< It is newer than any that the journal has.
        forgotten,  ///< It is not, and is too old to be remembered.
        begun,
        answered,
    };

    struct Recollection {
        Knowledge knowledge;
        std::string result;
    };

    void note(const RequestName& name, const std::optional<std::string>& result);
    Recollection recall(const RequestName& name) const;

    /// The newest ID of each stream.
    std::map<std::string, StreamId>& newest() { return newest_; }
    const std::map<std::string, StreamId>& newest() const { return newest_; }

private:
    using Results = std::map<RequestName, std::optional<std::string>>;

    Results results_;
    std::deque<Results::iterator> by_age_;
    std::size_t result_bytes_ = 0;
    std::map<std::string, StreamId> newest_;
};

}  // namespace groundgate::gateway
