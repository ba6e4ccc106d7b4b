#include "targets/packets/packet_bytes.hpp"

#include <algorithm>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

/// A fraction is not cut to fit an integer.
Value reading_for(const Field& field, std::string_view text) {
    Value number = accessors::parse_reading(text);
    return field.is_integer() && !(number == Value(accessors::to_integer(number).value_or(0))) ? Value() : number;
}

/// Numbers with commas between them, as an instrument gives a trace. Null if any is no number.
bool read_list(const Field& field, std::string_view text, Value& out, std::size_t most_values) {
    Array numbers;
    out = {};
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        if (numbers.size() == most_values ||
            numbers.emplace_back(reading_for(field, text.substr(start, end - start))).is_null()) {
            return numbers.size() < most_values;
        }
        start = end + 1;
    }
    out = std::move(numbers);
    return true;
}

}  // namespace

bool PacketBytes::looks_like(Accessor accessor) const {
    const auto* first = std::ranges::find_if_not(bytes_, accessors::is_space);
    const char opener = first != bytes_.end() ? *first : ' ';
    const bool is_json = opener == '{' || opener == '[';
    return accessor == Accessor::json                                ? is_json
           : accessor == Accessor::xml || accessor == Accessor::html ? opener == '<'
                                                                     : !is_json;
}

PacketBytes& PacketBytes::part(ByteView bytes) {
    std::unique_ptr<PacketBytes>& known = others().parts[{bytes.data(), bytes.size()}];
    if (!known) {
        known = std::make_unique<PacketBytes>();
        known->assign(bytes);
    }
    return *known;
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

accessors::CborView& PacketBytes::cbor() {
    auto& document = others().cbor;
    return document ? *document : document.emplace(bytes_);
}

const accessors::MarkupDocument& PacketBytes::markup(Accessor accessor) {
    auto& document = others().markup[accessor == Accessor::html ? 1 : 0];
    return document ? *document : document.emplace(bytes_, markup_syntax(accessor));
}

std::optional<Value> PacketBytes::find_in_markup(const Item& item, const accessors::XPath& path) {
    constexpr std::size_t long_text = std::size_t{64} << 10;
    constexpr std::size_t longest_kept_value = 4096;
    if (const auto known = others().found.find(&path); known != others().found.end()) {
        return known->second;
    }
    std::optional<Value> value = markup(item.accessor).read(path);
    if (!markup(item.accessor).read_problem().empty()) {
        value.reset();
    }
    if (bytes_.size() >= long_text && (!value || value->text().size() <= longest_kept_value)) {
        others().found.emplace(&path, value);
    }
    return value;
}

const std::optional<std::vector<std::string>>& PacketBytes::match(const accessors::TextTemplate& pattern) {
    if (others().matched != &pattern) {
        others().matches = pattern.match(bytes_);
        others().matched = &pattern;
    }
    return others().matches;
}

std::string PacketBytes::problem_as(const Packet& packet) {
    const auto unless_fine = [](std::string_view kind, std::string_view problem) {
        return problem.empty() ? "" : fmt::format("not {} ({})", kind, problem);
    };
    switch (packet.accessor) {
        case Accessor::json:
            return is_json() ? "" : unless_fine("JSON", json_.problem());
        case Accessor::cbor:
            return unless_fine("CBOR", cbor().problem());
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
    if (!match(*packet.text_template)) {
        return "not like its TEMPLATE";
    }
    Value value;
    for (const Item& item : packet.items) {
        if (!item.is_derived() && packet.text_template->position_of(item.key_or_name())) {
            read_within(item, value, accessors::max_held_values);
            if (value.is_null()) {
                return fmt::format("not like its TEMPLATE ({} is no {})", item.name, name_of(item.field.type));
            }
        }
    }
    return "";
}

bool PacketBytes::read_within(const Item& item, Value& out, std::size_t most_values) {
    if (item.accessor == Accessor::binary) {
        read_binary(item.field, bytes_, out);
        return true;
    }
    const bool fits = read_document(item, out, most_values);
    // Text that is to be read as JSON can have too many values too.
    const bool is_long_text = out.text().size() > accessors::max_held_values;
    return coerce(item.field, out) ? fits : !is_long_text;
}

accessors::Walk PacketBytes::for_each_element(const Item& item, const accessors::ElementVisitor& visit,
                                              std::size_t most_values) {
    if (!item.field.array_bits && (item.field.is_number() || item.field.is_bytes())) {
        return accessors::Walk::no_array;
    }
    const Field element_field{.type = item.field.array_bits ? item.field.type : DataType::derived};
    const auto coerce_and_visit = [&](Value& element) {
        coerce(element_field, element);
        return visit(element);
    };
    if (const auto* path = json_path_of(item)) {
        return json_.for_each_element(*path, std::cref(coerce_and_visit), most_values);
    }
    const auto* path = item.accessor == Accessor::cbor ? item.path_as<accessors::JsonPath>() : nullptr;
    return path != nullptr ? cbor().for_each_element(*path, std::cref(coerce_and_visit), most_values)
                           : accessors::Walk::no_array;
}

const accessors::JsonPath* PacketBytes::json_path_of(const Item& item) {
    const auto* path = item.accessor == Accessor::json ? item.path_as<accessors::JsonPath>() : nullptr;
    // The look spares binary packets the parser, in a target that has both kinds.
    return path != nullptr && (path->steps().empty() || looks_like(Accessor::json)) && is_json() ? path : nullptr;
}

bool PacketBytes::read_document(const Item& item, Value& out, std::size_t most_values) {
    if (const auto* steps = json_path_of(item)) {
        return json_.read_within(*steps, out, most_values);
    }
    if (const auto* steps = item.path_as<accessors::JsonPath>(); steps != nullptr && item.accessor == Accessor::cbor) {
        return cbor().read_within(*steps, out, most_values);
    }
    if (const auto* path = item.path_as<accessors::XPath>()) {
        const std::optional<Value> found = find_in_markup(item, *path);
        out = found.value_or(Value());
        return found.has_value();
    }
    if (const auto* pattern = item.path_as<accessors::TextTemplate>()) {
        const auto position = pattern->position_of(item.key_or_name());
        const auto& values = match(*pattern);
        out = position && values ? Value((*values)[*position]) : Value();
        if (item.field.is_number() && !item.field.array_bits) {
            out = reading_for(item.field, out.text());
        } else if (item.field.is_number() && !out.is_null() && !accessors::trim(out.text()).starts_with('[')) {
            return read_list(item.field, std::string(out.text()), out, most_values);
        }
    } else {
        out = {};
    }
    return true;
}

}  // namespace groundgate::targets
