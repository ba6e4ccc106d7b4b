#include "gateway/hosts/read_conversions.hpp"

#include <algorithm>

#include "gateway/hosts/packet_calls.hpp"
#include "targets/conversions/hosted.hpp"

namespace groundgate::gateway {

using accessors::Array;
using accessors::Object;
using accessors::Value;
using targets::Item;

/// One packet. Each conversion runs once, when its item is first read, so they may read each other in any order.
class ReadConversions::Run final : public targets::ReadRunner {
public:
    Run(ReadConversions& owner, const targets::Catalog& catalog, const targets::Packet& packet,
        accessors::ByteView bytes, const targets::Receipt& receipt, bool is_stored)
        : owner_(owner), catalog_(catalog), packet_(packet), receipt_(receipt), is_stored_(is_stored) {
        bytes_.assign(bytes);
        receipt_.runner = this;
    }

    Value finish(targets::ProcessorMemory& memory) {
        receipt_.processed = &memory.results();
        Value results = memory.update(packet_, bytes_, receipt_);
        const targets::PacketReader reader(packet_, bytes_, &receipt_);
        Object converted;
        for (const Item& item : packet_.items) {
            if (as_hosted(item.read_conversion) != nullptr) {
                reader.read({.converted = true, .index = static_cast<std::size_t>(&item - packet_.items.data())});
                converted.push_back({item.name, converted_[&item].value_or(Value())});
            }
        }
        results.member(targets::converted_key) = std::move(converted);
        return results;
    }

    Value convert(const Item& item, const Value& raw) override {
        const auto [entry, is_new] = converted_.try_emplace(&item);
        if (!is_new && !entry->second) {
            throw std::runtime_error(fmt::format("the conversion of {} depends on itself", item.name));
        }
        const targets::PluginClass& own = *as_hosted(item.read_conversion)->code();
        if (is_new && item.field.array_bits && raw.get_if<Array>() != nullptr) {
            Array results;
            std::ranges::transform(raw.elements(), std::back_inserter(results),
                                   [&](const Value& element) { return call("convert", own, element, item.scope()); });
            entry->second = std::move(results);
        } else if (is_new) {
            entry->second = call("convert", own, raw, item.scope());
        }
        return entry->second.value_or(Value());
    }

    Value process(const targets::PluginClass& processor) override {
        Value results = call("process", processor, {}, "");
        return results.get_if<Object>() != nullptr ? results : Value();
    }

private:
    Value call(std::string_view name, const targets::PluginClass& own, const Value& value, std::string_view scope) {
        const auto describe_packet = [this] {
            Value message = packet_message(packet_, bytes_.view(), &receipt_);
            message.member("stored") = is_stored_;
            return message;
        };
        try {
            return owner_.hosts_.call(
                own,
                {name, fmt::format("{} {} {}", object_key(own), scope, is_stored_), value, describe_packet, number_},
                [this, scope](const Value& question) { return serve(question, scope); });
        } catch (const std::runtime_error&) {
            return {};  // The status and the log have it.
        }
    }

    Value serve(const Value& question, std::string_view scope) {
        const std::string_view name = question["call"].text();
        if (name == "get_item" && question["current"].is_true()) {
            return item_for(in_scope(question, packet_, scope), packet_,
                            targets::PacketReader(packet_, bytes_, &receipt_));
        }
        if (name == "set_item" && question["current"].is_true()) {
            throw std::runtime_error("a packet that has been received cannot be changed; change a copy");
        }
        return name == "tlm" ? owner_.read_telemetry_(question) : answer_about_packets(question, &catalog_);
    }

    ReadConversions& owner_;
    const targets::Catalog& catalog_;
    const targets::Packet& packet_;
    targets::PacketBytes bytes_;
    targets::Receipt receipt_;
    bool is_stored_;
    std::uint64_t number_ = ++owner_.packets_;
    std::map<const Item*, std::optional<Value>> converted_;  ///< Nothing while it is under way.
};

Value ReadConversions::run(const targets::Catalog& catalog, const targets::Packet& packet, accessors::ByteView bytes,
                           targets::Receipt receipt, bool is_stored) {
    return Run(*this, catalog, packet, bytes, receipt, is_stored).finish(memories_[{packet.full_name(), is_stored}]);
}

Value ReadConversions::no_results(const targets::Packet& packet) {
    Value results = Object{{std::string(targets::converted_key), Object()}};
    for (const targets::Processor& processor : packet.processors) {
        results.member(processor.name) = false;
    }
    return results;
}

}  // namespace groundgate::gateway
