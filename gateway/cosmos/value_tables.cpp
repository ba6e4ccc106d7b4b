#include "gateway/cosmos/value_tables.hpp"

#include "accessors/value_text.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

void ValueTables::render(const std::function<bool(const CurrentPacket&)>& is_due) {
    current_values_.take_changes([this, &is_due](CurrentPacket& packet) {
        const bool is_taken = !is_due || is_due(packet);
        if (is_taken) {
            render_packet(packet);
        }
        return is_taken;
    });
    for (TableWriter::Cell* lost : tables_.take_lost_values()) {
        Cells& cells = *std::ranges::find(cells_, lost, &Cells::values);
        // A server closes the connection on a value that is over its limit, and would do so every time.
        if (lost->unanswered_large_writes >= 2) {
            lost->unanswered_large_writes = 0;
            cells.small_until = Clock::now() + std::chrono::minutes(1);
            worker_.note_failure(cells.packet->target + " " + cells.packet->name,
                                 "Redis does not take its current values", "the large ones are left out there");
        }
        render_values(cells);
    }
    decode_next();
}

void ValueTables::render_packet(CurrentPacket& packet) {
    cells_.resize(std::max(cells_.size(), packet.number + 1));
    Cells& cells = cells_[packet.number];
    if (cells.packet == nullptr) {
        cells.packet = &packet;
        cells.count = &tables_.cell(keys_.counts(packet.kind, packet.target), packet.name);
        cells.values = &tables_.cell(keys_.current_values(packet.target), packet.name);
    }
    if (packet.count > 0) {
        accessors::append_integer(tables_.rewrite(*cells.count), packet.count);
    }
    if (cells.version != packet.version()) {
        render_values(cells);
    }
    for (const std::string& item : packet.take_changed_states()) {
        tables_.rewrite(tables_.cell(keys_.current_limits(), Keys::item_field(packet.target, packet.name, item))) =
            name_of(packet.states().at(item));
    }
}

void ValueTables::render_values(Cells& cells) {
    CurrentPacket& packet = *cells.packet;
    if (cells.needs_worker()) {
        if (!std::exchange(cells.is_waiting, true)) {
            waiting_.push_back(&cells);
        }
        return;
    }
    cells.version = packet.version();
    const std::string failure = failure_from([&] {
        if (const std::string_view json = packet.json(); !json.empty()) {
            tables_.rewrite(*cells.values) = json;
        }
    });
    if (!failure.empty()) {
        tables_.rewrite(*cells.values);
        worker_.note_failure(packet.target + " " + packet.name, failure, "it has no current values in Redis");
    }
}

void ValueTables::decode_next() {
    for (; !waiting_.empty() && !waiting_.front()->needs_worker(); waiting_.pop_front()) {
        waiting_.front()->is_waiting = false;
        render_values(*waiting_.front());
    }
    if (waiting_.empty() || is_decoding_ || !tables_.has_room_for_large_value()) {
        return;
    }
    Cells& cells = *waiting_.front();
    waiting_.pop_front();
    cells.is_waiting = false;
    is_decoding_ = true;
    const bool is_small = cells.is_kept_small();
    const std::size_t room = is_small ? surely_taken_bytes / 2
                                      : std::min<std::uint64_t>(targets::max_decoded_bytes, memory_.largest_value());
    const std::shared_ptr<LargePacket> packet = cells.packet->large();
    const auto values = std::make_shared<LargePacket::Values>();
    worker_.run(
        &packet->record(), [packet, values, room] { *values = packet->decode(room); },
        [this, &cells, packet, values, is_small, room, version = cells.packet->version()](const std::string& failure) {
            is_decoding_ = false;
            if (!failure.empty()) {
                worker_.note_failure(packet->definition().full_name(), failure, "it has no current values in Redis");
            } else if (room == targets::max_decoded_bytes) {
                worker_.note_too_large(packet->record(), packet->definition(), values->left_out);
            }
            // A small packet may have overtaken it.
            if (version >= cells.version) {
                cells.version = version;
                // With no room for the values, none are better than older ones.
                const bool fits = !is_small || values->json.size() <= surely_taken_bytes;
                tables_.rewrite(*cells.values) = fits ? std::move(values->json) : "";
            }
            wake_();
        });
}

}  // namespace groundgate::gateway
