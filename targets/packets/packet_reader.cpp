#include "targets/packets/packet_reader.hpp"

#include <algorithm>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {

bool PacketBytes::looks_like_json() const {
    const auto* first = std::ranges::find_if_not(bytes_, accessors::is_space);
    return first != bytes_.end() && (*first == '{' || *first == '[');
}

bool PacketBytes::is_json() {
    if (!is_json_) {
        is_json_ = document_.parse(bytes_);
    }
    return *is_json_;
}

std::string_view PacketBytes::json_problem() {
    return is_json() ? "" : document_.problem();
}

void PacketBytes::read(const Item& item, Value& out) {
    if (!item.path) {
        read_binary(item.field, bytes_, out);
    } else if ((item.path->steps().empty() || looks_like_json()) && is_json()) {
        // The look spares binary packets the parser, in a target that has both kinds.
        document_.read(*item.path, out);
        coerce(item.field, out);
    } else {
        out = {};
    }
}

void PacketReader::read_raw(const Item& item, Value& out) const {
    if (!item.is_derived()) {
        bytes_.read(item, out);
    } else {
        out = item.read_conversion ? item.read_conversion->convert({}, *this) : Value();
    }
}

const Value& PacketReader::convert(const Item& item, const Value& raw, Value& storage) const {
    if (!item.read_conversion || item.is_derived() || raw.is_null()) {
        return raw;  // NOLINT(bugprone-return-const-ref-from-parameter): copying would allocate.
    }
    if (const auto* elements = raw.get_if<Array>()) {
        auto& results = storage.become<Array>();
        results.resize(elements->size());
        for (std::size_t index = 0; index < results.size(); ++index) {
            results[index] = item.read_conversion->convert((*elements)[index], *this);
        }
        return storage;
    }
    return storage = item.read_conversion->convert(raw, *this);
}

Value PacketReader::read(const ItemInput& input) const {
    const Item& item = packet_.items[input.index];
    Value raw;
    read_raw(item, raw);
    if (!input.converted) {
        return raw;
    }
    Value storage;
    const Value& converted = convert(item, raw, storage);
    const State* state = item.state_of(converted);
    return state != nullptr ? Value(state->name) : converted;
}

}  // namespace groundgate::targets
