#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "gateway/store/store.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// Puts a plugin's definitions into Redis, and again whenever Redis turns out to have lost them.
class Installer {
public:
    struct Events {
        /// Before the first `on_installed`: how many of a packet Redis has counted in earlier runs.
        std::function<void(const targets::Packet&, std::uint64_t)> on_count;
        Callback on_installed;
    };

    /// `version` tells this run's definitions from any others that the same gateway has installed.
    Installer(Store& store, const targets::Plugin& plugin, std::string version, Events events);

    /// To the server that holds the tables.
    Connection& connection() { return connection_; }

private:
    void check_installed();
    void install();
    void read_counts(const targets::Target& target, targets::PacketKind kind);
    void send(Words words);
    /// Gives a hash exactly these fields, with no moment in which a reader finds it empty.
    void replace_hash(const std::string& key, const accessors::Object& fields);
    void install_target(const targets::Target& target);
    void install_item_indexes(const targets::Target& target);
    bool accept(Reply reply);

    Store& store_;
    const targets::Plugin& plugin_;
    std::string version_;
    Events events_;
    Connection connection_;
    bool has_counts_ = false;
};

}  // namespace groundgate::gateway
