#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "gateway/store/adjustments.hpp"
#include "gateway/store/store.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// Puts a plugin's definitions into Redis, and again whenever Redis turns out to have lost them.
class Installer {
public:
    struct Events {
        /// Before `on_installed`: how many of a packet Redis has counted.
        std::function<void(const targets::Packet&, std::uint64_t)> on_count;
        Callback on_installed;
    };

    Installer(Store& store, Adjustments& adjustments, Events events);

    /// Connects, afresh if need be. Definitions that Redis already has in this `version` stay as other tools have left
    /// them.
    void install(std::shared_ptr<const targets::Plugin> plugin, std::uint64_t version);

    /// To the server that holds the tables.
    Connection& connection() { return connection_; }
    AdjustmentWatcher& watcher() { return watcher_; }

private:
    void check_installed();
    void install_definitions();
    void install_the_rest();
    void read_counts(const targets::Target& target, targets::PacketKind kind);
    void send(Words words);
    /// Gives a hash exactly these fields, with no moment in which a reader finds it empty.
    void replace_hash(const std::string& key, const accessors::Object& fields);
    void install_target(const targets::Target& target);
    void install_item_indexes(const targets::Target& target);
    bool accept(Reply reply);

    Store& store_;
    Adjustments& adjustments_;
    Events events_;
    Connection connection_;
    AdjustmentWatcher watcher_;
    std::shared_ptr<const targets::Plugin> plugin_;
    std::string version_;
};

}  // namespace groundgate::gateway
