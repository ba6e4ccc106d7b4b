#pragma once

#include <span>
#include <string>
#include <vector>

#include "targets/model/catalog.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {

/// Whether a link with these root containers reads the packet. They only narrow the telemetry of XTCE.
bool is_under_a_root(const Packet& packet, std::span<const std::string> roots);

/// Tells which of a target's packets some bytes are, with one hash look-up for each distinct layout of ID items.
class Identifier {
public:
    /// A RESPONSE without ID items matches anything, so where replies are paired with commands it must be left out.
    enum class Replies { included, left_out };

    explicit Identifier(const PacketList& packets, Replies replies = Replies::included);
    /// If there are any `roots`, the only containers of XTCE that count are those and what is derived from them.
    Identifier(const PacketList& packets, Replies replies, std::span<const std::string> roots);

    /// Null if none matches.
    const Packet* identify(PacketBytes& bytes);
    /// Which of two packets that have the same ID values it gives.
    bool prefers_later() const { return prefers_later_; }

    struct Mismatch {
        double closeness = -1;  ///< For choosing among targets. Higher is nearer.
        std::string reason;
    };
    /// Why identify() found nothing. This tries every packet, so it is not for each of a flood.
    Mismatch explain(PacketBytes& bytes) const;
    /// Appends all the ID values that the bytes have.
    void append_identity(std::string& key, PacketBytes& bytes) const;

private:
    struct Layout {
        std::vector<const Item*> items;  ///< As the first packet that has this layout defines them.
        std::vector<Value> values;
        std::size_t first_position;
        NameIndex positions;  ///< By the key made of the ID values.
    };

    std::vector<const Packet*> packets_;
    std::vector<Layout> layouts_;
    /// For each packet, the next that has the same ID values, for when its criteria fail.
    std::vector<std::size_t> next_alike_;
    /// Packets from here on are hidden by a catch-all, or there are none.
    std::size_t reachable_ = 0;
    const Packet* catch_all_ = nullptr;
    bool prefers_later_ = false;
    std::string key_;
};

/// Tries several targets in order, as an interface does with those that it maps.
class IdentifierChain {
public:
    void add(Identifier& identifier) { identifiers_.push_back(&identifier); }

    const Packet* identify(PacketBytes& bytes) const;
    /// The ID values seen, and the definition that they come nearest to.
    std::string explain(PacketBytes& bytes) const;
    /// The same for packets with the same ID values. It costs no more than identify().
    std::string identity_of(PacketBytes& bytes) const;

private:
    std::vector<Identifier*> identifiers_;
};

}  // namespace groundgate::targets
