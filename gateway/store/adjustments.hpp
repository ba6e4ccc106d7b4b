#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "gateway/store/store.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::gateway {

/// What other tools have changed through Redis, over what the plugin's files say.
class Adjustments {
public:
    /// Rises with each change to limits.
    std::uint64_t generation() const { return generation_; }
    const std::string& limits_set() const { return limits_set_; }
    const std::set<std::string>& limits_sets() const { return limits_sets_; }
    /// Of `TARGET__PACKET__ITEM`. Null if there are none, as for the next.
    const accessors::Value& limits_settings(const std::string& field) const;
    /// What readers are to see in place of some of its values.
    const accessors::Value& overrides(const targets::Packet& packet) const;
    /// A copy of the packet with its limits as they now are, or null if nothing of it was changed.
    std::shared_ptr<const targets::Packet> adjusted(const targets::Packet& packet) const;
    /// Those that another tool has disabled.
    const std::set<std::string>& disabled_commands(const std::string& target) const;

    // Each takes the reply to an HGETALL.
    void read_definitions(const targets::Target& target, targets::PacketKind kind, Reply fields);
    void read_limits_settings(Reply fields);
    void read_limits_sets(Reply fields);
    void read_overrides(const std::string& target, Reply fields);

private:
    /// JSON for update_limits(), by `TARGET__PACKET__ITEM`.
    using Changes = std::map<std::string, accessors::Value>;

    std::uint64_t generation_ = 0;
    std::string limits_set_{targets::default_limits_set};
    std::map<std::string, Changes> in_definitions_;  ///< By target.
    Changes in_settings_;
    std::set<std::string> limits_sets_{limits_set_};
    std::map<std::string, accessors::Value> overrides_;      ///< By target, and in that by packet.
    std::map<std::string, std::set<std::string>> disabled_;  ///< By target.
};

/// Keeps the adjustments current. Redis tells it when a key that it has read changes, so it does not poll.
class AdjustmentWatcher {
public:
    /// It reads through `tables`.
    AdjustmentWatcher(Store& store, Connection& tables, Adjustments& adjustments);

    /// For when `tables` has connected, and has the definitions of `catalog`. Calls `done` once all is read.
    void start(const std::shared_ptr<const targets::Catalog>& catalog, Callback done);

    using Adjusted = std::function<void(std::string_view error)>;
    /// Runs `requests` as one, reads `keys` again, and then calls `done`, unless the connection is lost. False if it
    /// already is.
    bool adjust(const std::vector<std::string>& requests, const std::vector<std::string>& keys, Adjusted done);

private:
    Connection::Options notice_options();
    void read_all();
    void read(const std::string& key);
    void on_notice(Reply message);

    Store& store_;
    Connection& tables_;
    Adjustments& adjustments_;
    Connection notices_;
    std::int64_t notices_id_ = 0;
    std::map<std::string, ReplyHandler> readers_;  ///< By key.
    Timer poll_timer_;                             ///< For a server that does not track keys.
};

}  // namespace groundgate::gateway
