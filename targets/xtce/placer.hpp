#pragma once

#include "targets/xtce/layout.hpp"
#include "targets/xtce/namer.hpp"

namespace groundgate::targets::xtce {

/// Gives each leaf its bit offset, as entries are read in order.
class Placer {
public:
    static constexpr auto most_bits = static_cast<std::int64_t>(accessors::max_packet_bytes) * 8;

    /// The start of a container.
    struct Origin {
        std::optional<std::int64_t> cursor;
        int moves_before;
        bool is_fixed;  ///< Nothing before it can move it.
        bool is_whole_packet;
    };

    Placer(Layout& layout, Namer& namer, bool is_command) : layout_(layout), namer_(namer), is_command_(is_command) {}

    std::optional<std::int64_t> cursor() const { return cursor_; }
    Origin origin(bool is_whole_packet) const { return {cursor_, moves_, moves_ == last_anchor_, is_whole_packet}; }

    /// Moves to an entry's location, if it has one. Throws Unsupported.
    void locate(const Element& entry, const Origin& origin);
    /// Throws ConfigError.
    void place(Leaf leaf, bool is_readable);
    /// Makes a change of location take effect, by a hidden item, even if the next leaf turns out to be absent.
    void settle(const Element& entry);
    /// `had_place` says whether the cursor was known before the entry's location was applied.
    void end_entry(const Element& entry, bool had_place, bool is_conditional);
    /// In a packet of which `condition` is not true, nothing after this point has a place.
    void require(const Element& entry, const std::string& condition);
    /// Moves past an included container, whose `size` may be none.
    void end_inclusion(const Element& container, const Origin& origin, std::int64_t furthest, const Element& size);
    /// A base may end in a trailer, and what is derived from it goes before that.
    void leave_trailer();

    /// Reports `reason`, and keeps it as the explanation for the next leaf that cannot be read. A command is refused.
    void note(const Unsupported& reason, std::string_view consequence);
    /// The same, where the offsets of the leaves that follow can no longer be known.
    void lose_place(const Unsupported& reason);

private:
    void check_room(const Item& item) const;
    void place_hidden(const Element& entry, const Field& field);
    void advance(Leaf& leaf, std::int64_t start, const Element& entry);
    void order_bits(Leaf& leaf, std::int64_t start);
    void make_unreadable(Leaf& leaf);

    Layout& layout_;
    Namer& namer_;
    bool is_command_;
    std::optional<Unsupported> last_problem_;
    /// Where the next leaf starts if every condition holds and every dynamic size is 0. Nothing once that is lost.
    std::optional<std::int64_t> cursor_ = 0;
    std::int64_t last_end_ = 0;
    int moves_ = 0;        ///< The dynamic sizes and the finished conditional entries so far, which move what follows.
    int last_anchor_ = 0;  ///< How many of those came before the last fixed location.
    bool is_anchored_ = false;
    bool counts_from_end_ = false;
    std::optional<std::int64_t> before_trailer_;
    std::optional<std::int64_t> end_gap_;  ///< From the end of the next leaf to that of the packet.
};

}  // namespace groundgate::targets::xtce
