#pragma once

#include "gateway/commanding/operations.hpp"
#include "gateway/interfaces/qualities.hpp"

namespace groundgate::gateway {

/// What operators ask about alarms, events and queues, in JSON. The console and the command line both come here.
/// docs/http.md has the shapes. A request that cannot be met throws std::runtime_error.
class OperationsRequests {
public:
    OperationsRequests(const SharedDefinitions& definitions, JournalWriter& journal, Operations& operations,
                       const Qualities& qualities)
        : definitions_(definitions), journal_(journal), operations_(operations), qualities_(qualities) {}

    /// Those that need attention come first, and among them the gravest.
    accessors::Array list_alarms(Now now) const;
    accessors::Value change_alarms(const accessors::Value& request, const std::string& user, Now now);

    accessors::Array list_queues(Now now) const;
    accessors::Value change_queue(const accessors::Value& request, const std::string& user, Now now);
    /// Of the request, only `not_before` and `expires` are read.
    accessors::Value add_to_queue(const CommandOrder& order, const accessors::Value& request, Now now);

    /// Those of this run whose number is above `after`, oldest first.
    accessors::Array list_events(std::uint64_t after) const;

    /// `done` gets an empty text once the changes so far would survive a power cut, or else a message for whoever made
    /// them.
    void when_stored(std::function<void(const std::string& problem)> done);

    /// Adds `alarms`, `queues`, `events` and the counts of interlocks.
    void summarise(accessors::Value& status) const;

private:
    CommandOrder order_in(const accessors::Value& request, const std::string& user) const;

    const SharedDefinitions& definitions_;
    JournalWriter& journal_;
    Operations& operations_;
    const Qualities& qualities_;
};

}  // namespace groundgate::gateway
