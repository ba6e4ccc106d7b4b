#include "targets/packets/packet_decoder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

std::string key_if(bool present, const Item& item, std::string_view suffix) {
    return present && !item.hidden ? "," + accessors::to_json(item.name + std::string(suffix)) + ":" : "";
}

/// Whether its states' names, its units and a number in its format can all go into JSON with no escapes.
bool has_plain_words(const Item& item) {
    const auto is_plain = [](const std::string& text) { return accessors::to_json(text) == '"' + text + '"'; };
    return std::ranges::all_of(item.states, is_plain, &State::name) && (!item.units || is_plain(item.units->symbol)) &&
           (!item.format || (is_plain(item.format->text()) && !item.format->gives_character()));
}

constexpr std::size_t small_item_bytes = 1024;

bool may_be_large(const Value& value) {
    return !value.is_number() && value.get_if<Time>() == nullptr &&
           (value.text().size() > small_item_bytes / 8 || !value.elements().empty() || !value.members().empty());
}

/// A limits state must not depend on the room that is left. But an array has none, so a long one need not be read.
std::size_t room_to_read(const Item& item, std::size_t room) {
    return item.limits.enabled && !item.field.array_bits ? max_decoded_bytes : room;
}

Value value_in(const accessors::TextBuffer& json) {
    return accessors::parse_json(json.view()).value_or(Value());
}

}  // namespace

AlarmLevel ItemLimits::level() const {
    if (levels == nullptr || !is_alarm(sample)) {
        return AlarmLevel::none;
    }
    const State* named = item->state_of(*value);
    const auto position = static_cast<std::size_t>(named != nullptr ? named - item->states.data() : -1);
    const AlarmLevel own = position < levels->of_states.size() ? levels->of_states[position]
                                                               : levels->of_number(value->to_double().value_or(NAN));
    // The limits that an operator has set have only colours.
    return (own >= AlarmLevel::critical) == is_red(sample) ? own : AlarmLevel::none;
}

std::string LimitsChange::message() const {
    const State* state = item->state_of(*value);
    const std::string text =
        fmt::format("{} = {} is {}", item->name, state != nullptr ? state->name : quote_value(*value),
                    after == LimitsState::none ? "without a colour" : name_of(after));
    return bands == nullptr ? text : fmt::format("{} ({})", text, bands->describe(after));
}

PacketDecoder::PacketDecoder(const Packet& packet, std::string_view limits_set) : packet_(packet) {
    const bool is_command = packet.kind == PacketKind::command;
    slots_.reserve(packet.items.size());
    for (const Item& item : packet.items) {
        has_limits_ = has_limits_ || item.limits.enabled;
        Slot& slot = slots_.emplace_back(Slot{.item = &item, .key = key_if(true, item, "")});
        if (item.accessor == Accessor::binary && !packet.has_variable_sizes) {
            slot.reader = accessors::NumberReader(item.field);
        }
        const bool has_converted = !item.states.empty() || (item.read_conversion && !item.is_derived()) ||
                                   (is_command && item.write_conversion);
        const bool has_formatted = item.format || (item.units && !is_command);
        if (has_converted || has_formatted || item.limits.enabled) {
            presentations_.push_back({.slot = &slot,
                                      .bands = item.limits.bands(limits_set),
                                      .converted_key = key_if(has_converted, item, "__C"),
                                      .formatted_key = key_if(has_formatted, item, "__F"),
                                      .limits_key = key_if(item.limits.enabled, item, "__L"),
                                      .has_plain_words = has_plain_words(item)});
        }
        if (item.name == "PACKET_TIME") {
            time_slot_ = &slot;
        }
    }
}

void PacketDecoder::inherit_limits(const PacketDecoder& earlier) {
    for (const Presentation& old : earlier.presentations_) {
        const Item* item = old.slot->item->limits.enabled ? packet_.find(old.slot->item->name) : nullptr;
        if (item != nullptr && item->limits.enabled) {
            std::ranges::lower_bound(presentations_, &slots_[item - packet_.items.data()], {}, &Presentation::slot)
                ->monitor = old.monitor;
        }
    }
}

std::size_t PacketDecoder::presentation_of(std::string_view item_name) const {
    const Item* item = packet_.find(item_name);
    const Slot* slot = item != nullptr ? &slots_[item - packet_.items.data()] : nullptr;
    const auto found = std::ranges::lower_bound(presentations_, slot, {}, &Presentation::slot);
    return found != presentations_.end() && found->slot == slot ? found - presentations_.begin()
                                                                : presentations_.size();
}

LimitsState PacketDecoder::limits_state(std::string_view item_name) const {
    const std::size_t index = presentation_of(item_name);
    return index < presentations_.size() ? presentations_[index].monitor.state() : LimitsState::none;
}

Object PacketDecoder::held_states() const {
    Object held;
    for (std::size_t index = 0; holds_states_ && index < presentations_.size(); ++index) {
        if (const Presentation& own = presentations_[index]; own.monitor.state() != own.sample) {
            held.push_back({own.slot->item->name, name_of(own.monitor.state())});
        }
    }
    return held;
}

ItemValues PacketDecoder::values_of(std::string_view item_name) {
    const Item* item = packet_.find(item_name);
    if (item == nullptr || item->hidden) {
        const Value formatted = receipt_items_.formatted(item_name);
        ItemValues values{.raw = receipt_items_.raw(item_name)};
        values.formatted = formatted.is_null() ? std::nullopt : std::optional(formatted);
        return values;
    }
    const Slot& slot = slots_[item - packet_.items.data()];
    ItemValues values{.raw = slot.is_in_text ? value_in(slot.text->raw) : slot.raw};
    if (const std::size_t index = presentation_of(item_name); index < presentations_.size()) {
        const Presentation& own = presentations_[index];
        if (!own.converted_key.empty()) {
            values.converted =
                own.is_in_text() ? value_in(slot.text->converted) : Presenter::converted(*item, *own.converted);
        }
        if (!own.formatted_key.empty()) {
            values.formatted =
                own.is_in_text() ? value_in(slot.text->formatted) : presenter_.formatted(*item, *own.converted);
        }
        values.limits_state = shows_limits_ ? own.monitor.state() : LimitsState::none;
    }
    return values;
}

std::size_t PacketDecoder::text_size_of(std::string_view item_name) const {
    const Item* item = packet_.find(item_name);
    const Slot* slot = item != nullptr ? &slots_[item - packet_.items.data()] : nullptr;
    return slot != nullptr && slot->is_left_out  ? std::numeric_limits<std::size_t>::max()
           : slot != nullptr && slot->is_in_text ? slot->text->size()
                                                 : 0;
}

ItemLimits PacketDecoder::limits_of(std::string_view item_name) const {
    const std::size_t index = presentation_of(item_name);
    const bool has_any = index < presentations_.size() && presentations_[index].slot->item->limits.enabled;
    return has_any ? presentations_[index].limits() : ItemLimits();
}

void PacketDecoder::start_checks(const Receipt& receipt) {
    alarms_.clear();
    holds_states_ = false;
    if (receipt.held_states == nullptr) {
        return;
    }
    for (const auto& [name, state] : receipt.held_states->members()) {
        if (const std::size_t index = presentation_of(name); index < presentations_.size()) {
            presentations_[index].recorded = limits_state_named(state.text());
        }
    }
}

void PacketDecoder::check_limits(PacketBytes& bytes, const Receipt& receipt) {
    const PacketReader reader(packet_, bytes, &receipt);
    changes_.clear();
    start_checks(receipt);
    for (Presentation& presentation : presentations_) {
        if (const Item& item = *presentation.slot->item; item.limits.enabled) {
            reader.read_within(item, presentation.slot->raw, room_to_read(item, small_item_bytes));
            presentation.converted = &reader.convert(item, presentation.slot->raw, presentation.storage);
            check_limits(presentation, reader, receipt);
        }
    }
}

void PacketDecoder::decode_within(PacketBytes& bytes, const Receipt& receipt, LimitsUse limits, std::size_t room) {
    room_ = room;
    large_.clear();
    left_out_.clear();
    shows_limits_ = limits != LimitsUse::ignore;
    const PacketReader reader(packet_, bytes, &receipt);
    const ByteView view = bytes.view();
    for (Slot& slot : slots_) {
        if (!slot.reader.read(view, slot.raw)) {
            read_slot(slot, reader);
        }
    }
    changes_.clear();
    if (limits == LimitsUse::check) {
        start_checks(receipt);
    }
    for (Presentation& presentation : presentations_) {
        const Slot& slot = *presentation.slot;
        presentation.converted =
            slot.item->read_conversion ? &reader.convert(*slot.item, slot.raw, presentation.storage) : &slot.raw;
        if (reader.has_problem()) {
            note_problem(*presentation.slot->item, reader);
        }
        if (limits == LimitsUse::check && presentation.slot->item->limits.enabled) {
            check_limits(presentation, reader, receipt);
        }
    }
    Value storage;
    const Time* own_time =
        time_slot_ != nullptr ? reader.convert(*time_slot_->item, time_slot_->raw, storage).get_if<Time>() : nullptr;
    packet_time_ = own_time != nullptr ? *own_time : receipt.time;
    receipt_items_.set(packet_time_, receipt);
    for (Slot* slot : large_) {
        move_to_text(*slot);
    }
}

void PacketDecoder::read_slot(Slot& slot, const PacketReader& reader) {
    const Item& item = *slot.item;
    slot.is_in_text = slot.is_left_out = false;
    const bool may_be_array = item.field.array_bits || (!item.field.is_number() && !item.field.is_bytes());
    const accessors::Walk walk = !may_be_array || item.is_derived() ? accessors::Walk::no_array
                                 : item.hidden && item.field.array_bits
                                     ? accessors::Walk::whole
                                     : text_of(slot).write_elements(reader, room_for_item());
    if (walk != accessors::Walk::no_array) {
        slot.raw = {};
        note_text(slot, walk == accessors::Walk::whole);
    } else if (!reader.read_within(item, slot.raw, room_to_read(item, room_for_item()))) {
        note_text(slot, false);
    } else if (may_be_large(slot.raw)) {
        large_.push_back(&slot);
    }
    if (reader.has_problem()) {
        note_problem(item, reader);
    }
}

void PacketDecoder::move_to_text(Slot& slot) {
    const std::size_t index = presentation_of(slot.item->name);
    Presentation* own = index < presentations_.size() ? &presentations_[index] : nullptr;
    const Value& converted = own != nullptr ? *own->converted : slot.raw;
    // A change of the limits state points to its value.
    if (slot.item->limits.enabled && slot.raw.text().size() <= small_item_bytes) {
        return;
    }
    note_text(slot, slot.item->hidden || text_of(slot).write(slot.raw, converted, room_for_item()));
    // A conversion may have made something small of it, which may be shown though the rest is left out.
    const bool is_checked =
        slot.item->limits.enabled && converted.elements().empty() && converted.text().size() <= small_item_bytes;
    if (own != nullptr && may_be_large(converted) && !is_checked) {
        own->converted = &(own->storage = Value());
    }
    // Ordinary sizes keep their storage for the next packet.
    if (slot.is_left_out || slot.raw.text().size() > accessors::max_idle_buffer_bytes / 8 || slot.raw.text().empty()) {
        slot.raw = {};
    }
}

ItemText& PacketDecoder::text_of(Slot& slot) {
    if (!slot.text) {
        const std::size_t index = presentation_of(slot.item->name);
        const Presentation* own = index < presentations_.size() ? &presentations_[index] : nullptr;
        slot.text = std::make_unique<ItemText>(
            *slot.item, ItemText::Forms{.converted = own != nullptr && !own->converted_key.empty(),
                                        .formatted = own != nullptr && !own->formatted_key.empty()});
    }
    return *slot.text;
}

std::size_t PacketDecoder::room_for_item() const {
    return std::max(room_, small_item_bytes);
}

void PacketDecoder::note_text(Slot& slot, bool fits) {
    if (slot.item->hidden) {
        return;
    }
    (fits ? slot.is_in_text : slot.is_left_out) = true;
    if (fits) {
        room_ -= std::min(room_, slot.text->size());
    } else {
        left_out_.push_back(slot.item);
    }
}

void PacketDecoder::note_problem(const Item& item, const PacketReader& reader) {
    if (const std::string problem = reader.take_problem(); failed_.insert(&item).second) {
        new_problems_.push_back(item.where.prefix(
            fmt::format("the conversion of {} {} gives null: {}", packet_.full_name(), item.name, problem)));
    }
}

void PacketDecoder::set_converted(std::string_view item_name, const Value& value) {
    if (const std::size_t index = presentation_of(item_name); index < presentations_.size()) {
        presentations_[index].converted = &(presentations_[index].storage = value);
    }
}

const LimitsContext* PacketDecoder::context_in_force(const Presentation& presentation, const PacketReader& reader) {
    // Contexts belong to the default set, so the limits that an operator gives another set come first.
    if (presentation.bands != nullptr && presentation.bands->set != default_limits_set) {
        return nullptr;
    }
    for (const LimitsContext& context : presentation.slot->item->limits_contexts) {
        const bool holds = context.condition->convert({}, reader).is_true();
        reader.take_problem();  // A context whose values are missing does not hold, and is no fault of a conversion.
        if (holds) {
            return &context;
        }
    }
    return nullptr;
}

void PacketDecoder::check_limits(Presentation& presentation, const PacketReader& reader, const Receipt& receipt) {
    const Item& item = *presentation.slot->item;
    const Value& value = *presentation.converted;
    const LimitsContext* context = item.limits_contexts.empty() ? nullptr : context_in_force(presentation, reader);
    const Limits& limits = context != nullptr ? context->limits : item.limits;
    const LimitsBands* bands = context != nullptr ? limits.bands(default_limits_set) : presentation.bands;
    const LimitsState before = presentation.monitor.state();
    const auto observe = [&](LimitsState sample, std::int64_t persistence) {
        presentation.sample = sample;
        limits.conformance > 0 ? presentation.monitor.observe_alarm(sample, persistence, limits.conformance)
                               : presentation.monitor.observe(sample, persistence);
    };
    presentation.sample = LimitsState::none;
    if (bands != nullptr && value.is_number()) {
        observe(bands->classify(value), limits.persistence);
    } else if (!item.states.empty() && !value.is_null() && value.get_if<Array>() == nullptr) {
        const State* state = item.state_of(value);
        const auto position = static_cast<std::size_t>(state != nullptr ? state - item.states.data() : -1);
        observe(context != nullptr && position < context->colors.size() ? context->colors[position]
                : state != nullptr                                      ? state->color
                                                                        : LimitsState::none,
                packet_.is_from_xtce ? limits.persistence : 1);
    } else if (!item.limits_contexts.empty() && value.is_number()) {
        presentation.monitor.restore(LimitsState::none);  // No limits hold just now.
    }
    if (receipt.held_states != nullptr) {
        presentation.monitor.restore(std::exchange(presentation.recorded, std::nullopt).value_or(presentation.sample));
    }
    holds_states_ = holds_states_ || presentation.monitor.state() != presentation.sample;
    presentation.levels = (context != nullptr ? context->levels : item.levels).get();
    if (presentation.monitor.state() != LimitsState::green && is_alarm(presentation.monitor.state())) {
        alarms_.push_back(presentation.limits());
    }
    if (presentation.monitor.state() != before) {
        changes_.push_back(
            {.item = &item, .bands = bands, .before = before, .after = presentation.monitor.state(), .value = &value});
    }
}

[[gnu::always_inline]] inline void PacketDecoder::Slot::append_raw(accessors::TextBuffer& out) const {
    if (is_in_text) {
        out += text->raw.view();
    } else {
        accessors::append_json(out, raw);
    }
}

void PacketDecoder::append_converted(accessors::TextBuffer& out, const Presentation& presentation) {
    const Item& item = *presentation.slot->item;
    const Value& value = *presentation.converted;
    if (presentation.is_in_text()) {
        out += presentation.slot->text->converted.view();
    } else if (const State* state = value.is_number() && !item.states.empty() ? item.state_of(value) : nullptr;
               state != nullptr && presentation.has_plain_words) {
        ((out += '"') += state->name) += '"';
    } else {
        presenter_.append_converted(out, item, value);
    }
}

void PacketDecoder::append_formatted(accessors::TextBuffer& out, const Presentation& presentation) {
    const Item& item = *presentation.slot->item;
    const Value& value = *presentation.converted;
    if (presentation.is_in_text()) {
        out += presentation.slot->text->formatted.view();
    } else if (presentation.has_plain_words && value.is_number() && item.states.empty()) {
        presenter_.append_formatted_text(out += '"', item, value);
        out += '"';
    } else {
        presenter_.append_formatted(out, item, value);
    }
}

void PacketDecoder::append_json(std::string& out) {
    thread_local accessors::TextBuffer json;
    json.clear();
    append_json(json);
    out += json.view();
    json.reset();
}

void PacketDecoder::append_json(accessors::TextBuffer& out) {
    receipt_items_.append_raw(out += '{');
    for (const Slot& slot : slots_) {
        if (!slot.key.empty()) {
            slot.append_raw(out += slot.key);
        }
    }
    receipt_items_.append_formatted(out);
    for (const Presentation& presentation : presentations_) {
        if (!presentation.converted_key.empty()) {
            append_converted(out += presentation.converted_key, presentation);
        }
        if (!presentation.formatted_key.empty()) {
            append_formatted(out += presentation.formatted_key, presentation);
        }
        if (!presentation.limits_key.empty() && shows_state_of(presentation)) {
            (((out += presentation.limits_key) += '"') += name_of(presentation.monitor.state())) += '"';
        }
    }
    out += '}';
}

const std::vector<std::string_view>& PacketDecoder::column_keys() {
    if (!column_keys_.empty()) {
        return column_keys_;
    }
    std::vector<std::string_view> keys{R"(,"PACKET_TIMESECONDS":)", R"(,"RECEIVED_TIMESECONDS":)"};
    for (const Slot& slot : slots_) {
        keys.emplace_back(has_column(slot) ? std::string_view(slot.key) : "");
    }
    for (const Presentation& presentation : presentations_) {
        keys.insert(keys.end(), {presentation.converted_key, presentation.limits_key});
    }
    std::erase(keys, "");
    return column_keys_ = std::move(keys);
}

std::size_t PacketDecoder::append_columns(std::span<accessors::TextBuffer> columns) {
    accessors::TextBuffer* next = columns.data();
    std::size_t added = 0;
    const auto add_cell = [&](const auto& append_value) {
        accessors::TextBuffer& out = *next++;
        added -= out.view().size();
        append_value(out);
        added += (out += ',').view().size();
    };
    add_cell([this](accessors::TextBuffer& out) { out += receipt_items_.packet_seconds(); });
    add_cell([this](accessors::TextBuffer& out) { out += receipt_items_.received_seconds(); });
    for (const Slot& slot : slots_) {
        if (has_column(slot)) {
            add_cell([&slot](accessors::TextBuffer& out) { slot.append_raw(out); });
        }
    }
    for (const Presentation& presentation : presentations_) {
        if (!presentation.converted_key.empty()) {
            add_cell([&](accessors::TextBuffer& out) { append_converted(out, presentation); });
        }
        if (!presentation.limits_key.empty()) {
            add_cell([&](accessors::TextBuffer& out) {
                if (shows_state_of(presentation)) {
                    ((out += '"') += name_of(presentation.monitor.state())) += '"';
                } else {
                    out += "null";
                }
            });
        }
    }
    return added;
}

ExpectedSize::ExpectedSize(const Packet& packet) : packet_(&packet) {
    if (packet.accessor != Accessor::binary || packet.items.empty()) {
        return;
    }
    smallest_ = packet.allow_short ? 0 : packet.defined_bytes();
    const auto is_open_ended = [](const Item& item) { return item.field.is_open_ended() && !item.variable_size; };
    if (packet.tail_bits == 0 && !packet.has_open_end && std::ranges::none_of(packet.items, is_open_ended)) {
        largest_ = packet.defined_bytes();
    }
}

bool ExpectedSize::allows_variable(PacketBytes& bytes) const {
    const std::optional<std::int64_t> extra = PacketReader(*packet_, bytes).extra_bits();
    const auto size = static_cast<std::int64_t>(bytes.view().size());
    const std::int64_t wanted = (packet_->head_bits + packet_->tail_bits + extra.value_or(0) + 7) / 8;
    return ((extra && size >= wanted) || packet_->allow_short) &&
           (size <= wanted || largest_ == accessors::max_packet_bytes);
}

std::string ExpectedSize::problem(PacketBytes& bytes) const {
    return packet_->has_variable_sizes
               ? fmt::format("has a length of {} bytes, which its length items do not state", bytes.view().size())
               : fmt::format("has a length of {} bytes, but is defined with {}", bytes.view().size(),
                             packet_->defined_bytes());
}

}  // namespace groundgate::targets
