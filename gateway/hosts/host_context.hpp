#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gateway/io/log.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::gateway {

/// Any thread may call it.
using HostLog = std::function<void(Level, const std::string&)>;

/// How one piece of work for plugin code is faring, through all the children that have done it. Any thread may use it.
class HostStatus {
public:
    HostStatus(std::string name, HostLog log) : name_(std::move(name)), log_(std::move(log)) {}

    /// `id` is 0 while no child is running.
    void note_process(int id);
    /// This does not log it, since only the caller knows what the consequences are.
    void note_failure(const std::string& problem);
    /// Logs a line under its name, unless there have been too many.
    void say(Level level, std::string_view text);
    accessors::Value describe() const;

private:
    std::string name_;
    HostLog log_;
    mutable std::mutex mutex_;
    int process_ = 0;
    std::uint64_t starts_ = 0;
    std::uint64_t failures_ = 0;
    std::string last_failure_;
    accessors::Time failed_at_;
    Throttle remarks_{50, std::chrono::milliseconds(200)};
    Throttle errors_{10};  ///< Throttled apart from other lines, so that a talkative plugin cannot hide its errors.
};

/// What the children of one gateway, or of one subcommand, may use of it.
class HostContext {
public:
    /// An object with `value` or `error`.
    using Reply = std::function<void(accessors::Value)>;

    explicit HostContext(HostLog log) : log_(std::move(log)) {}

    /// It is listed for as long as it lasts. Any thread may call this.
    std::shared_ptr<HostStatus> add_status(std::string name);
    accessors::Array describe();

    std::string scope = "DEFAULT";
    // These two are only for the event loop's thread.
    std::function<const targets::Catalog&()> catalog;
    /// Answers `cmd` and `tlm`, in the name of `user`.
    std::function<void(const accessors::Value& request, const std::string& user, const Reply&)> serve =
        [](const accessors::Value&, const std::string&, const Reply& reply) {
            reply(accessors::Object{{"error", "cmd and tlm need a running gateway"}});
        };

private:
    HostLog log_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<const HostStatus>> statuses_;
};

}  // namespace groundgate::gateway
