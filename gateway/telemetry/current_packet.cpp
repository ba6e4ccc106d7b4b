#include "gateway/telemetry/current_packet.hpp"

#include <algorithm>
#include <array>

namespace groundgate::gateway {

using accessors::Value;
using targets::LimitsState;
using targets::PacketDecoder;

CurrentPacket::CurrentPacket(const targets::Packet& packet, std::size_t type_number)
    : kind(packet.kind), target(packet.target_name), name(packet.name), number(type_number) {}

const PacketDecoder* CurrentPacket::take(const SharedDefinitions& definitions, const Record& record,
                                         const Settings& settings, targets::PacketBytes& bytes) {
    if (!record.stored) {
        forget_values();
    } else if (can_have_values() && record_ && !live_only_) {
        live_only_ = decoder_.fork();
        is_decoded_ = false;
    }
    if (can_have_values() && decoder_.prepare(definitions, record, settings)) {
        for (const auto& [item, state] : states_) {
            set_state(item, decoder_.live().limits_state(item));
        }
    }
    if (!record.stored) {
        keep(record);
    }
    PacketDecoder* checker = can_have_values() ? decoder_.checker_of(record) : nullptr;
    if (!record.stored && is_large()) {
        // A document is parsed already, which it will not be later.
        decoder_.live().decode_within(bytes, RecordReceipt(record).get(), PacketDecoder::LimitsUse::check, 0);
        std::ranges::move(decoder_.live().take_new_problems(), std::back_inserter(problems_));
        is_decoded_ = true;
    } else if (checker != nullptr) {
        decoder_.check_limits(record, bytes);
    }
    if (checker == nullptr || !checker->has_limits()) {
        return nullptr;
    }
    for (const targets::LimitsChange& change : checker->limits_changes()) {
        if (checker == &decoder_.live()) {
            set_state(change.item->name, change.after);
        }
    }
    return checker;
}

void CurrentPacket::forget_values() {
    ++version_;
    record_.reset();
    large_record_.reset();
    live_only_.reset();
    is_decoded_ = false;
    json_.clear();
    accessors::shrink_if_large(json_);
    if (!assigned_.is_null()) {
        assigned_ = Value();
    }
}

void CurrentPacket::keep(const Record& record) {
    Record kept = record;
    kept.extra = {};
    if (can_have_values() && decoder_.is_large(record)) {
        large_record_ = std::make_shared<const OwnedRecord>(kept);
        kept = large_record_->get();
    } else {
        kept.shared_bytes = nullptr;
        kept.bytes = bytes_ = can_have_values() ? record.bytes : "";
        kept.annex = annex_ = record.annex;
    }
    record_ = kept;
}

void CurrentPacket::set_state(const std::string& item, LimitsState state) {
    if (std::exchange(states_[item], state) != state) {
        changed_states_.insert(item);
    }
}

void CurrentPacket::clear() {
    forget_values();
    decoder_ = TypeDecoder();
    states_.clear();
    changed_states_.clear();
}

void CurrentPacket::assign(const std::string& item, const accessors::Object& values_by_suffix) {
    for (const auto& [suffix, value] : values_by_suffix) {
        assigned_.member(item + suffix) = value;
    }
    ++version_;
    json_.clear();
}

PacketDecoder& CurrentPacket::decoded() {
    PacketDecoder& decoder = (live_only_ ? *live_only_ : decoder_).live();
    if (!is_decoded_) {
        thread_local targets::PacketBytes bytes;
        bytes.assign(record_->bytes);
        decoder.decode_within(bytes, RecordReceipt(*record_).get(), PacketDecoder::LimitsUse::show,
                              is_large() ? 0 : targets::max_decoded_bytes);
        bytes.reset();
        is_decoded_ = true;
        std::ranges::move(decoder.take_new_problems(), std::back_inserter(problems_));
    }
    return decoder;
}

std::shared_ptr<LargePacket> CurrentPacket::large() {
    return std::make_shared<LargePacket>(is_large() ? large_record_ : std::make_shared<const OwnedRecord>(*record_),
                                         (live_only_ ? *live_only_ : decoder_).fork(), assigned_);
}

bool CurrentPacket::has_more_json_than(const std::string& item_name, std::string_view type, std::size_t bytes) {
    if (!record_ || !can_have_values() || decoded().text_size_of(item_name) <= bytes) {
        return false;
    }
    // A form that the item does not have is made from the one before it.
    const auto has_assigned = [&](const char* suffix) { return !assigned_[item_name + suffix].is_null(); };
    const targets::Item& own = *live_decoder().packet().find(item_name);
    if (type == "FORMATTED" && (own.format || own.units || has_assigned("__F"))) {
        return !has_assigned("__F");
    }
    if (type != "RAW" && (!own.states.empty() || (own.read_conversion && !own.is_derived()) || has_assigned("__C"))) {
        return !has_assigned("__C");
    }
    return !has_assigned("");
}

LimitsState CurrentPacket::limits_state(const std::string& item_name) {
    const targets::Item* item = record_ && can_have_values() ? live_decoder().packet().find(item_name) : nullptr;
    return item != nullptr && !item->hidden ? decoded().limits_state(item_name) : LimitsState::none;
}

bool CurrentPacket::is_readable(const std::string& item_name) {
    if (reception_.has_bad_crc) {
        return false;
    }
    // Making values of an array or a large item would take long, and neither is null.
    if (record_ && can_have_values() && decoded().text_size_of(item_name) > 0) {
        return true;
    }
    const targets::ItemValues values = item(item_name);
    return !values.converted.value_or(values.raw).is_null();
}

bool CurrentPacket::is_assigned(const std::string& item_name) const {
    return reception_.origin == Origin::injection ||
           std::ranges::any_of(assigned_.members(), [&item_name](const accessors::Member& member) {
               return member.key == item_name || member.key == item_name + "__C" || member.key == item_name + "__F";
           });
}

accessors::Time CurrentPacket::packet_time() {
    return can_have_values() ? decoded().packet_time() : record_->received_time();
}

targets::ItemValues CurrentPacket::item(const std::string& item_name) {
    targets::ItemValues values = record_ && can_have_values() ? decoded().values_of(item_name) : targets::ItemValues();
    for (const auto& [key, value] : assigned_.members()) {
        if (key == item_name) {
            values.raw = value;
        } else if (key == item_name + "__C") {
            values.converted = value;
        } else if (key == item_name + "__F") {
            values.formatted = value;
        }
    }
    return values;
}

std::string_view CurrentPacket::json() {
    if (!json_.empty()) {
        return json_;
    }
    if (record_ && can_have_values()) {
        decoded().append_json(json_);
    }
    apply_assigned(json_, assigned_);
    return json_;
}

}  // namespace groundgate::gateway
