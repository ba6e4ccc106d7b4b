#include "gateway/cosmos/transaction.hpp"

#include <algorithm>

namespace groundgate::gateway {

void Transaction::note_entry(std::size_t addition, std::size_t offset, std::size_t value_bytes) {
    Addition& own = additions[addition];
    const std::uint64_t cost = Retention::entry_cost(value_bytes);
    if (const std::size_t size = entries.view().size() - offset; size > surely_taken_bytes) {
        large_entries.push_back(
            {.offset = offset, .size = size, .cost = cost, .addition = addition, .entry_before = own.last_entry});
    }
    own.bytes += cost;
    ++own.count;
    own.last_entry = entry_count++;
}

std::size_t Transaction::largest_entry_size() const {
    return large_entries.empty() ? 0 : std::ranges::max(large_entries, {}, &LargeEntry::size).size;
}

std::string Transaction::drop_largest_entry() {
    const auto place = std::ranges::max_element(large_entries, {}, &LargeEntry::size);
    const LargeEntry dropped = *place;
    large_entries.erase(place);
    entries.erase(dropped.offset, dropped.size);
    --entry_count;

    Addition& own = additions[dropped.addition];
    std::string key = own.stream->key;
    const std::size_t number = std::exchange(own.last_entry, dropped.entry_before);
    own.bytes -= dropped.cost;
    const bool was_alone = --own.count == 0;
    if (was_alone) {
        additions.erase(additions.begin() + static_cast<std::ptrdiff_t>(dropped.addition));
    }
    for (Addition& addition : additions) {
        addition.last_entry -= addition.last_entry > number ? 1 : 0;
    }
    for (LargeEntry& other : large_entries) {
        other.offset -= other.offset > dropped.offset ? dropped.size : 0;
        other.addition -= was_alone && other.addition > dropped.addition ? 1 : 0;
    }
    return key;
}

}  // namespace groundgate::gateway
