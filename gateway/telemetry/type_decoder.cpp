#include "gateway/telemetry/type_decoder.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "gateway/settings/limits.hpp"

namespace groundgate::gateway {

using targets::PacketDecoder;
using targets::StoredLimits;

namespace {

/// Most of the time goes on the elements of arrays, so this finds the size from which a packet may have too many.
std::size_t least_large_size(const targets::Packet& packet) {
    constexpr double most_elements = 128 << 10;
    constexpr double largest_small_packet = 512 << 10;
    constexpr double cost_of_users_code = 16;
    double fixed = 0;
    double per_byte = 0;
    for (const targets::Item& item : packet.items) {
        const accessors::Field& field = item.field;
        const double cost = item.read_conversion && item.read_conversion->is_users_code() ? cost_of_users_code : 1;
        if (item.accessor != targets::Accessor::binary) {
            const bool is_scalar = !field.array_bits && (field.is_number() || field.is_bytes());
            per_byte = std::max(per_byte, (is_scalar ? 1 : cost) * most_elements / least_large_document);
        } else if (item.record) {
            per_byte += cost_of_users_code * 8;
        } else if (field.array_bits && (field.is_open_ended() || item.variable_size)) {
            per_byte += cost * 8 / static_cast<double>(field.bit_size);
        } else if (field.array_bits) {
            fixed += cost * static_cast<double>(*field.array_bits) / static_cast<double>(field.bit_size);
        }
    }
    return static_cast<std::size_t>(
        std::clamp((most_elements - fixed) / std::max(per_byte, 0.001), 0.0, largest_small_packet));
}

/// A new decoder that carries on from the limits states of `earlier`, if there is one.
std::unique_ptr<PacketDecoder> successor_of(const std::unique_ptr<PacketDecoder>& earlier,
                                            const targets::Packet& packet, std::string_view limits_set) {
    auto decoder = std::make_unique<PacketDecoder>(packet, limits_set);
    if (earlier) {
        decoder->inherit_limits(*earlier);
    }
    return decoder;
}

}  // namespace

std::vector<std::string> left_out_of(const PacketDecoder& decoder) {
    std::vector<std::string> names;
    for (const targets::Item* item : decoder.left_out()) {
        names.push_back(item->name);
    }
    return names;
}

RecordReceipt::RecordReceipt(const Record& record)
    : receipt_{.time = record.received_time(), .count = record.count, .processed = &annex_} {
    if (!record.annex.empty()) {
        annex_ = accessors::parse_json(record.annex).value_or(accessors::Value());
    }
    if (record.is_judged) {
        receipt_.held_states = record.annex.empty() ? &annex_ : &annex_[held_states_key];
    }
}

void TypeDecoder::rebuild(const SharedDefinitions& definitions, const Record& record, const Settings& settings) {
    const targets::Packet& defined = definitions->packet(record);
    auto packet = with_limits_in_force(settings, defined);
    if (!packet) {
        packet = {definitions->catalog, &defined};
    }
    limits_set_ = active_limits_set(settings);
    stored_limits_ = definitions->catalog->find(defined.target_name)->stored_limits;
    // If there is no memory for these, the earlier decoder stays whole.
    auto live = successor_of(live_, *packet, limits_set_);
    stored_ = stored_ && stored_limits_ == StoredLimits::log ? successor_of(stored_, *packet, limits_set_) : nullptr;
    live_ = std::move(live);
    least_large_bytes_ = least_large_size(*packet);
    packet_ = std::move(packet);
    definitions_ = definitions;
    limits_version_ = settings.limits_version();
}

TypeDecoder TypeDecoder::fork() const {
    TypeDecoder other;
    other.definitions_ = definitions_;
    other.least_large_bytes_ = least_large_bytes_;
    other.limits_version_ = limits_version_;
    other.limits_set_ = limits_set_;
    other.packet_ = packet_;
    other.live_ = successor_of(live_, *packet_, limits_set_);
    return other;
}

PacketDecoder* TypeDecoder::checker_of(const Record& record) {
    if (record.stored && stored_limits_ == StoredLimits::log && !stored_) {
        stored_ = std::make_unique<PacketDecoder>(*packet_, limits_set_);
    }
    return !record.stored || stored_limits_ == StoredLimits::process ? live_.get() : stored_.get();
}

PacketDecoder& TypeDecoder::decode(const Record& record, targets::PacketBytes& bytes, std::size_t room) {
    PacketDecoder* checker = checker_of(record);
    PacketDecoder& decoder = checker != nullptr ? *checker : *live_;
    bytes.assign(record.bytes);
    const RecordReceipt receipt(record);
    decoder.decode_within(bytes, receipt.get(),
                          checker != nullptr ? PacketDecoder::LimitsUse::check : PacketDecoder::LimitsUse::ignore,
                          room);
    if (packet_->kind == targets::PacketKind::command) {
        for (const auto& [name, value] : receipt.annex().members()) {
            decoder.set_converted(name, value);
        }
    }
    return decoder;
}

void TypeDecoder::release_values() {
    live_ = successor_of(live_, *packet_, limits_set_);
    stored_ = stored_ ? successor_of(stored_, *packet_, limits_set_) : nullptr;
}

std::span<const targets::LimitsChange> TypeDecoder::check_limits(const Record& record, targets::PacketBytes& bytes) {
    PacketDecoder* checker = checker_of(record);
    if (checker == nullptr || !checker->has_limits()) {
        return {};
    }
    checker->check_limits(bytes, RecordReceipt(record).get());
    return checker->limits_changes();
}

accessors::Time packet_time_of(const targets::Packet& packet, const Record& record, targets::PacketBytes& bytes) {
    const RecordReceipt receipt(record);
    return targets::PacketReader(packet, bytes, &receipt.get()).packet_time();
}

}  // namespace groundgate::gateway
