#include "gateway/archive/chosen_items.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Value;
using targets::ItemName;
using targets::Packet;

bool may_be_in(const ItemName& name, const Packet& packet) {
    return (name.target.empty() || name.target == packet.target_name) &&
           (name.packet.empty() || name.packet == packet.name);
}

std::int64_t most_elements_of(const targets::Item& item) {
    const accessors::Field& field = item.field;
    const bool is_fixed = item.accessor == targets::Accessor::binary && !item.variable_size && !item.record &&
                          field.array_bits > 0 && field.bit_size > 0;
    return is_fixed                                 ? *field.array_bits / field.bit_size
           : field.array_bits || !field.is_number() ? std::int64_t{accessors::max_packet_bytes} * 8
                                                    : 0;
}

std::optional<ChosenItems::Source> find_source(const Packet& packet, std::string_view name) {
    const auto source_of = [&packet](const targets::Item* item, std::optional<std::size_t> element) {
        return ChosenItems::Source{.item = item,
                                   .index = static_cast<std::size_t>(item - packet.items.data()),
                                   .element = element,
                                   .units = item->units ? item->units->symbol : ""};
    };
    if (const targets::Item* item = packet.resolve(name)) {
        return source_of(item, std::nullopt);
    }
    if (const auto index = packet.receipt_index(name)) {
        return ChosenItems::Source{.index = *index};
    }
    const std::size_t bracket = name.rfind('[');
    if (bracket == std::string_view::npos || !name.ends_with(']')) {
        return std::nullopt;
    }
    const targets::Item* array = packet.resolve(name.substr(0, bracket));
    const auto element = accessors::parse_integer(name.substr(bracket + 1, name.size() - bracket - 2));
    const bool is_element = array != nullptr && element && *element >= 0 && *element < most_elements_of(*array);
    return is_element ? std::optional(source_of(array, static_cast<std::size_t>(*element))) : std::nullopt;
}

}  // namespace

ItemName parse_item_name(std::string_view text) {
    std::vector<std::string> words = accessors::split_words(accessors::to_upper(text));
    if (words.empty() || words.size() > 3) {
        throw std::runtime_error(
            fmt::format("'{}' is not an item; write ITEM or \"TARGET PACKET ITEM\"", accessors::printable(text)));
    }
    words.insert(words.begin(), 3 - words.size(), "");
    return {words[0], words[1], words[2]};
}

ChosenItems::ChosenItems(std::vector<ItemName> names, bool is_raw) : names_(std::move(names)), is_raw_(is_raw) {
    if (names_.size() > most_items) {
        throw std::runtime_error(fmt::format("there may be at most {} items", most_items));
    }
}

void ChosenItems::check_names(History& history, const Selection& selection) const {
    if (const std::vector<std::string> messages = unknown_names(history, selection); !messages.empty()) {
        throw std::runtime_error(messages.front());
    }
}

std::vector<std::string> ChosenItems::unknown_names(History& history, const Selection& selection) const {
    std::vector<std::string> messages;
    for (const ItemName& name : names_) {
        bool is_found = false;
        std::string hint;
        history.for_each_catalog([&](const targets::Catalog& catalog) {
            for (const Packet* packet : catalog.packets()) {
                if (selection.has_packet(*packet) && may_be_in(name, *packet) && !is_found) {
                    is_found = find_source(*packet, name.item).has_value();
                    hint = hint.empty() && !is_found ? targets::did_you_mean_one_of(name.item, packet->items) : hint;
                }
            }
            return !is_found;
        });
        if (!is_found) {
            messages.push_back(fmt::format("no {}packet has the item '{}'{}",
                                           selection.target.empty() && selection.packet.empty() ? "" : "chosen ",
                                           accessors::printable(accessors::trim(name.text())), hint));
        }
    }
    return messages;
}

Search ChosenItems::search_in(const Selection& selection) const {
    return {.selection = selection, .wants = [this](const Packet& packet) { return !sources_in(packet).empty(); }};
}

std::vector<ChosenItems::Source> ChosenItems::sources_in(const Packet& packet) const {
    std::vector<Source> sources;
    for (std::size_t choice = 0; choice < names_.size(); ++choice) {
        if (auto source = may_be_in(names_[choice], packet) ? find_source(packet, names_[choice].item) : std::nullopt) {
            source->choice = choice;
            source->units = is_raw_ ? "" : source->units;
            sources.push_back(std::move(*source));
        }
    }
    return sources;
}

Value ChosenItems::read(const Source& source, const targets::PacketReader& reader) const {
    Value value = reader.read({.index = source.index});
    if (source.item != nullptr && source.item->read_conversion && !is_raw_) {
        Value storage;
        if (&reader.convert(*source.item, value, storage) == &storage) {
            value = std::move(storage);
        }
    }
    return !source.element                             ? std::move(value)
           : *source.element < value.elements().size() ? value.elements()[*source.element]
                                                       : Value();
}

bool has_bad_crc(const Record& record) {
    return record.extra.find("bad_crc") != std::string_view::npos &&
           accessors::parse_json(record.extra).value_or(Value())["bad_crc"].is_true();
}

Value describe_sample(const ChosenItems& items, const Sample& sample) {
    Value values = accessors::Object();
    Value units = accessors::Object();
    for (const auto& [source, value] : sample.readings) {
        values.member(items.label(source.choice)) = value;
        units.member(items.label(source.choice)) = source.units;
    }
    const Record& record = sample.found.record;
    return accessors::Object{{"target_name", sample.found.packet().target_name},
                             {"packet_name", sample.found.packet().name},
                             {"time", sample.packet_time.nanoseconds},
                             {"received_time", record.received_time().nanoseconds},
                             {"stored", record.stored},
                             {"values", std::move(values)},
                             {"units", std::move(units)}};
}

void read_samples(History& history, const ChosenItems& items, Search search,
                  const std::function<bool(const Sample&)>& visit) {
    struct Plan {
        SharedDefinitions definitions;
        std::vector<ChosenItems::Source> sources;
    };
    ByPacketType<Plan> plans;
    targets::PacketBytes bytes;
    std::vector<Sample::Reading> readings;
    search.on_packet = [&](const FoundPacket& found) {
        Plan& plan = plans.get(*found.definitions, found.record.packet_index, [](const Packet&) { return Plan(); });
        if (plan.definitions != found.definitions) {
            plan = {found.definitions, items.sources_in(found.packet())};
        }
        bytes.assign(found.record.bytes);
        const RecordReceipt receipt(found.record);
        const targets::PacketReader reader(found.packet(), bytes, &receipt.get());
        readings.clear();
        for (const ChosenItems::Source& source : plan.sources) {
            Value value = has_bad_crc(found.record) ? Value() : items.read(source, reader);
            const targets::State* state =
                source.item != nullptr && !items.is_raw() && value.get_if<accessors::Array>() == nullptr
                    ? source.item->state_of(value)
                    : nullptr;
            readings.push_back({source, state != nullptr ? Value(state->name) : std::move(value)});
        }
        return visit({found, reader.packet_time(), readings});
    };
    history.run(search);
}

}  // namespace groundgate::gateway
