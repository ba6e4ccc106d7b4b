#include "targets/packets/packet_bytes.hpp"

#include <algorithm>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {

bool PacketBytes::looks_like(Accessor accessor) const {
    const auto* first = std::ranges::find_if_not(bytes_, accessors::is_space);
    const char opener = first != bytes_.end() ? *first : ' ';
    const bool is_json = opener == '{' || opener == '[';
    return accessor == Accessor::json                                ? is_json
           : accessor == Accessor::xml || accessor == Accessor::html ? opener == '<'
                                                                     : !is_json;
}

bool PacketBytes::is_json() {
    if (!is_json_) {
        is_json_ = json_.parse(bytes_);
    }
    return *is_json_;
}

PacketBytes::OtherDocuments& PacketBytes::others() {
    if (!others_) {
        others_ = std::make_unique<OtherDocuments>();
    }
    return *others_;
}

const accessors::CborDocument& PacketBytes::cbor() {
    auto& document = others().cbor;
    return document ? *document : document.emplace(accessors::parse_cbor(bytes_));
}

const accessors::MarkupDocument& PacketBytes::markup(Accessor accessor) {
    auto& document = others().markup[accessor == Accessor::html ? 1 : 0];
    return document ? *document : document.emplace(bytes_, markup_syntax(accessor));
}

std::string PacketBytes::problem_as(const Packet& packet) {
    const auto unless_fine = [](std::string_view kind, std::string_view problem) {
        return problem.empty() ? "" : fmt::format("not {} ({})", kind, problem);
    };
    switch (packet.accessor) {
        case Accessor::json:
            return is_json() ? "" : unless_fine("JSON", json_.problem());
        case Accessor::cbor:
            return unless_fine("CBOR", cbor().problem);
        case Accessor::xml:
            return unless_fine("XML", markup(packet.accessor).problem());
        case Accessor::html:
            return unless_fine("HTML", markup(packet.accessor).problem());
        case Accessor::text:
            return text_problem(packet);
        default:
            return "";
    }
}

std::string PacketBytes::text_problem(const Packet& packet) {
    if (!packet.text_template->match(bytes_)) {
        return "not like its TEMPLATE";
    }
    Value value;
    for (const Item& item : packet.items) {
        if (!item.is_derived() && packet.text_template->position_of(item.key_or_name())) {
            read(item, value);
            if (value.is_null()) {
                return fmt::format("not like its TEMPLATE ({} is no {})", item.name, name_of(item.field.type));
            }
        }
    }
    return "";
}

void PacketBytes::read(const Item& item, Value& out) {
    if (item.accessor == Accessor::binary) {
        read_binary(item.field, bytes_, out);
    } else {
        read_document(item, out);
        coerce(item.field, out);
    }
}

void PacketBytes::read_document(const Item& item, Value& out) {
    const auto* steps = item.path_as<accessors::JsonPath>();
    // The look spares binary packets the parser, in a target that has both kinds.
    if (steps != nullptr && item.accessor == Accessor::json && (steps->steps().empty() || looks_like(Accessor::json)) &&
        is_json()) {
        json_.read(*steps, out);
    } else if (steps != nullptr && item.accessor == Accessor::cbor) {
        out = steps->find(cbor().root);
    } else if (const auto* path = item.path_as<accessors::XPath>()) {
        out = markup(item.accessor).read(*path);
    } else if (const auto* pattern = item.path_as<accessors::TextTemplate>()) {
        const auto position = pattern->position_of(item.key_or_name());
        auto values = position ? pattern->match(bytes_) : std::nullopt;
        out = values ? Value(std::move((*values)[*position])) : Value();
        if (item.field.is_number() && !item.field.array_bits) {
            out = accessors::parse_reading(out.text());
            // A fraction is not cut to fit an integer.
            out = item.field.is_integer() && !(out == Value(accessors::to_integer(out).value_or(0))) ? Value() : out;
        }
    } else {
        out = {};
    }
}

}  // namespace groundgate::targets
