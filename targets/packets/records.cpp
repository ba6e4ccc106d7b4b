#include "targets/packets/records.hpp"

#include <algorithm>

#include "targets/packets/item_text.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

/// Of the one that `bytes` start with. A record of no bytes is none, since there would be no end to them.
std::optional<std::size_t> size_of_first(const Packet& record, ByteView bytes) {
    std::optional<std::int64_t> extra = 0;
    if (record.has_variable_sizes) {
        PacketBytes content;
        content.assign(bytes);
        extra = PacketReader(record, content).extra_bits();
    }
    const std::int64_t bits = extra ? record.head_bits + *extra : 0;
    return bits > 0 && bits % 8 == 0 && bits / 8 <= std::ssize(bytes) ? std::optional<std::size_t>(bits / 8)
                                                                      : std::nullopt;
}

std::size_t count_values(const Value& value) {
    std::size_t count = 1;
    for (const Value& element : value.elements()) {
        count += count_values(element);
    }
    for (const accessors::Member& member : value.members()) {
        count += count_values(member.value);
    }
    return count;
}

/// A record that has been read, for the conversions of its items.
class RecordValues final : public ItemSource {
public:
    RecordValues(const Packet& record, const Value& values) : record_(record), values_(values) {}

    Value read(const ItemInput& input) const override {
        if (input.index >= record_.items.size()) {
            return {};
        }
        const Item& item = record_.items[input.index];
        return input.converted ? converted(item, values_[item.name]) : values_[item.name];
    }

    Value converted(const Item& item, const Value& raw) const {
        if (!item.read_conversion || item.is_derived() || raw.is_null()) {
            return Presenter::converted(item, raw);
        }
        if (raw.get_if<Array>() == nullptr) {
            return Presenter::converted(item, item.read_conversion->convert(raw, *this));
        }
        Array results;
        for (const Value& element : raw.elements()) {
            results.push_back(Presenter::converted(item, item.read_conversion->convert(element, *this)));
        }
        return results;
    }

private:
    const Packet& record_;
    const Value& values_;
};

class RecordConversion final : public Conversion {
public:
    explicit RecordConversion(std::shared_ptr<const Packet> record) : record_(std::move(record)) {}

    Value convert(const Value& value, const ItemSource& /*packet*/) const override {
        const RecordValues values(*record_, value);
        if (const Item* only = record_->find(whole_record_name)) {
            return values.converted(*only, value);
        }
        Object results;
        for (const auto& [name, raw] : value.members()) {
            const Item* item = record_->find(name);
            results.push_back({name, item != nullptr ? values.converted(*item, raw) : Value()});
        }
        return results;
    }
    Value describe() const override { return Object{{"class", "RecordConversion"}}; }

private:
    std::shared_ptr<const Packet> record_;
};

}  // namespace

std::optional<std::size_t> size_of_records(const Packet& record, ByteView bytes, std::int64_t count) {
    std::size_t total = 0;
    for (std::int64_t index = 0; index < count && count <= max_records; ++index) {
        const std::optional<std::size_t> size = size_of_first(record, bytes.substr(total));
        if (!size) {
            return std::nullopt;
        }
        total += *size;
    }
    return count >= 0 && count <= max_records ? std::optional(total) : std::nullopt;
}

bool for_each_record(const Packet& record, ByteView bytes, const std::function<bool(ByteView)>& visit) {
    while (const std::optional<std::size_t> size = size_of_first(record, bytes)) {
        if (!visit(bytes.substr(0, *size))) {
            return false;
        }
        bytes.remove_prefix(*size);
    }
    return true;
}

std::optional<Value> read_record(const Packet& record, ByteView bytes, std::size_t& values_left) {
    PacketBytes content;
    content.assign(bytes);
    const PacketReader reader(record, content);
    Object members;
    for (const Item& item : record.items) {
        if (item.hidden || (item.presence && !reader.place_of(item))) {
            continue;
        }
        Value value;
        if (!reader.read_within(item, value, 2 * values_left) || count_values(value) > values_left) {
            return std::nullopt;
        }
        values_left -= count_values(value);
        if (item.name == whole_record_name) {
            return value;
        }
        members.push_back({item.name, std::move(value)});
    }
    return members;
}

std::shared_ptr<Conversion> conversion_of_records(std::shared_ptr<const Packet> record) {
    const bool converts = std::ranges::any_of(record->items, [](const Item& item) {
        return !item.states.empty() || (item.read_conversion && !item.is_derived());
    });
    return converts ? std::make_shared<RecordConversion>(std::move(record)) : nullptr;
}

}  // namespace groundgate::targets
