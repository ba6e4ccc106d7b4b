#include "targets/xtce/placer.hpp"

#include <algorithm>
#include <utility>

#include "targets/xtce/criteria.hpp"
#include "targets/xtce/sizes.hpp"

namespace groundgate::targets::xtce {

void Placer::note(const Unsupported& reason, std::string_view consequence) {
    layout_.draft.library().reports.report(reason, is_command_ ? "the commands that have it are refused" : consequence);
    last_problem_ = reason;
    if (!layout_.first_problem) {
        layout_.first_problem = reason;
    }
}

void Placer::lose_place(const Unsupported& reason) {
    note(reason, "it and what follows it are null");
    cursor_.reset();
    is_anchored_ = false;
    layout_.has_known_end = false;
}

void Placer::locate(const Element& entry, const Origin& origin) {
    const Element location = entry["LocationInContainerInBits"];
    if (!location) {
        return;
    }
    const Amount offset = amount_of(layout_.draft, location);
    const std::string from = location.attribute("referenceLocation").value_or("previousEntry");
    const bool is_from_start =
        from == "containerStart" && offset.fixed >= 0 && (origin.is_fixed || origin.moves_before == moves_);
    const bool is_from_end =
        from == "containerEnd" && offset.fixed >= 0 && origin.is_whole_packet && entry.tag() != "ContainerRefEntry";
    if (offset.length || (from != "previousEntry" && !is_from_start && !is_from_end)) {
        throw Unsupported(location, offset.length ? "a dynamic location" : fmt::format("this use of {}", from));
    }
    if (is_from_end) {
        end_gap_ = offset.fixed;
        return;
    }
    const std::optional<std::int64_t> base = is_from_start ? origin.cursor : cursor_;
    if (base && *base >= 0 && *base + offset.fixed < 0) {
        throw Unsupported(location, "a location before the packet");
    }
    is_anchored_ = is_anchored_ || (is_from_start && origin.is_fixed);
    cursor_ = base ? std::optional(*base + offset.fixed) : std::nullopt;
}

void Placer::check_room(const Item& item) const {
    constexpr std::size_t most_items = 100'000;
    if (layout_.draft.leaves().size() >= most_items ||
        std::abs(cursor_.value_or(0)) + item.field.total_bits() > most_bits) {
        throw ConfigError(item.where, "a packet has at most {} items and {} bytes", most_items,
                          accessors::max_packet_bytes);
    }
}

void Placer::place(Leaf leaf, bool is_readable) {
    Item& item = leaf.item;
    const Field& field = item.field;
    check_room(item);
    namer_.name(leaf);
    if (const auto gap = std::exchange(end_gap_, std::nullopt)) {
        const bool is_simple = field.total_bits() > 0 && leaf.path.empty();
        before_trailer_ = counts_from_end_ ? before_trailer_ : cursor_;
        Library& library = layout_.draft.library();
        cursor_ = -*gap - (library.speaks(XtceDialect::cosmos) ? 0 : field.total_bits());
        counts_from_end_ = true;
        if (*gap >= field.total_bits()) {
            library.note_disagreement(leaf.owner, "whether containerEnd is the distance to an entry's start",
                                      "it is taken to its end, as the standard has it");
        }
        if (!is_simple || *cursor_ + field.total_bits() > 0) {
            lose_place(Unsupported(leaf.owner, "containerEnd for anything but one value of fixed size"));
        }
    } else if (counts_from_end_ && !is_anchored_ && cursor_ &&
               (item.variable_size || *cursor_ + field.total_bits() > 0)) {
        lose_place(Unsupported(leaf.owner, "an entry beyond the container's end"));
    }
    if (cursor_ && is_readable) {
        order_bits(leaf, *cursor_);
    }
    if (cursor_) {
        advance(leaf, *cursor_, leaf.owner);
    }
    if (!cursor_ || !is_readable) {
        make_unreadable(leaf);
    }
    layout_.draft.add(std::move(leaf));
}

/// Applies the dialect's bit order to a little-endian number. Tools differ on one that is not whole, aligned bytes.
void Placer::order_bits(Leaf& leaf, std::int64_t start) {
    Library& library = layout_.draft.library();
    Field field = leaf.item.field;
    if (field.order != ByteOrder::little_endian || !field.is_number() || field.bit_size > 64) {
        return;
    }
    const bool is_in_bytes = start % 8 == 0 && field.bit_size % 8 == 0;
    field.bit_offset = start;
    field.counts_from_lowest_bit = library.speaks(XtceDialect::yamcs) && !is_in_bytes;
    if (library.speaks(XtceDialect::cosmos) && field.coding == accessors::Coding::packed) {
        field.coding = accessors::Coding::cosmos;
    }
    if (const auto problem = layout_problem(field)) {
        lose_place(Unsupported(leaf.encoding.element(), fmt::format("this little-endian field ({})", *problem)));
    } else if (!is_in_bytes) {
        library.note_disagreement(leaf.encoding.element(), "little-endian fields that are not whole bytes",
                                  "bits are counted from the highest");
    }
    leaf.item.field = field;
}

void Placer::advance(Leaf& leaf, std::int64_t start, const Element& entry) {
    Item& item = leaf.item;
    const std::int64_t end = start + item.field.total_bits();
    item.field.bit_offset = item.is_derived() ? 0 : start;
    cursor_ = end;
    if (std::exchange(is_anchored_, false)) {
        item.is_anchored = moves_ > 0;
        last_anchor_ = moves_;
        counts_from_end_ = false;
    }
    leaf.condition = layout_.draft.condition;
    if (!leaf.condition.empty()) {
        item.presence = {.condition = compile(entry, leaf.condition), .bits = end - last_end_};
    }
    if (is_command_ && (item.is_anchored || item.presence)) {
        note(Unsupported(entry, "in a command, IncludeCondition or a location after a dynamic size"), "");
    }
    last_end_ = counts_from_end_ ? last_end_ : end;
    moves_ += item.variable_size ? 1 : 0;
    leaf.has_fixed_place = moves_ == 0 && !item.presence;
}

/// Adds a hidden item. With a derived field it takes no room, and only carries a condition or a location.
void Placer::place_hidden(const Element& entry, const Field& field) {
    Leaf leaf;
    leaf.item.name = layout_.draft.hidden_name();
    leaf.item.where = entry.where();
    leaf.item.field = field;
    leaf.item.hidden = true;
    check_room(leaf.item);
    advance(leaf, cursor_.value_or(0), entry);
    if (!leaf.item.is_derived() || leaf.item.presence || leaf.item.is_anchored) {
        layout_.draft.add(std::move(leaf));
    }
}

void Placer::settle(const Element& entry) {
    if (cursor_ && (is_anchored_ || (!counts_from_end_ && *cursor_ != last_end_))) {
        place_hidden(entry, {.type = DataType::derived});
    }
}

void Placer::require(const Element& entry, const std::string& condition) {
    // A condition that gives null, rather than false, leaves the rest of the packet without a place.
    const std::string outer = layout_.draft.condition;
    layout_.draft.condition = fmt::format("{}({} || nil)", outer.empty() ? "" : outer + " && ", condition);
    if (cursor_) {
        place_hidden(entry, {.type = DataType::derived});
    }
    layout_.draft.condition = outer;
}

void Placer::end_entry(const Element& entry, bool had_place, bool is_conditional) {
    if (std::exchange(end_gap_, std::nullopt)) {
        lose_place(Unsupported(entry, "containerEnd for an entry with no value"));
    }
    settle(entry);
    if (is_conditional) {
        ++moves_;
        // The entry's location may have made the cursor known again. But that does not hold in a packet that lacks the
        // entry, so the cursor stays unknown.
        cursor_ = had_place ? cursor_ : std::nullopt;
    }
}

void Placer::end_inclusion(const Element& container, const Origin& origin, std::int64_t furthest, const Element& size) {
    if (!cursor_ || !origin.cursor || (!size && *cursor_ >= furthest)) {
        return;
    }
    const bool is_rigid = moves_ == origin.moves_before;
    if (!size && is_rigid) {
        cursor_ = furthest;
        settle(container);
        return;
    }
    const std::int64_t end = size["FixedValue"] ? *origin.cursor + size["FixedValue"].integer() : 0;
    if (size.parent().parent() != container || counts_from_end_ || end <= 0 || end < furthest ||
        (!is_rigid && !origin.is_fixed)) {
        lose_place(Unsupported(size ? size : container, "an included container whose end cannot be told"));
        return;
    }
    // Its last bit becomes an item, so that the packet's length counts the padding.
    cursor_ = end - 1;
    is_anchored_ = origin.is_fixed;
    place_hidden(container, {.bit_size = 1, .coding = accessors::Coding::packed});
}

void Placer::leave_trailer() {
    if (std::exchange(counts_from_end_, false)) {
        cursor_ = before_trailer_;
    }
}

/// Turns the leaf into an item that is always null. If its offset is known, a hidden item still occupies its bits,
/// since the offsets of later items may depend on them.
void Placer::make_unreadable(Leaf& leaf) {
    if (cursor_) {
        Leaf filler{.item = leaf.item};
        filler.item.name += ".BITS";
        filler.item.field = {.bit_offset = leaf.item.field.bit_offset,
                             .bit_size = leaf.item.field.total_bits(),
                             .type = DataType::block,
                             .coding = accessors::Coding::packed};
        filler.item.hidden = true;
        filler.item.aliases.clear();
        layout_.draft.add(std::move(filler));
    }
    leaf.item = {.name = leaf.item.name,
                 .where = leaf.item.where,
                 .field = {.type = DataType::derived},
                 .read_conversion =
                     last_problem_ ? null_conversion(*last_problem_) : std::make_shared<UnsupportedConversion>("XTCE"),
                 .description = leaf.item.description,
                 .aliases = leaf.item.aliases};
    leaf.record.reset();
}

}  // namespace groundgate::targets::xtce
