#include "targets/packets/item_text.hpp"

#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

/// Writes `value` by `append_one`, element by element if it is an array, and with a state's name for its value.
template <typename AppendOne>
void append_elements(accessors::TextBuffer& out, const Item& item, const Value& value, const AppendOne& append_one) {
    if (const auto* elements = value.get_if<Array>()) {
        out += '[';
        for (const Value& element : *elements) {
            out += &element == elements->data() ? "" : ",";
            append_elements(out, item, element, append_one);
        }
        out += ']';
    } else if (const State* state = item.states.empty() ? nullptr : item.state_of(value)) {
        accessors::append_json_text(out, state->name);
    } else if (value.is_null()) {
        out += "null";
    } else {
        append_one(value);
    }
}

/// The same, as a value.
template <typename ShowOne>
Value shown_elements(const Item& item, const Value& value, const ShowOne& show_one) {
    if (const auto* elements = value.get_if<Array>()) {
        Array shown;
        shown.reserve(elements->size());
        for (const Value& element : *elements) {
            shown.push_back(shown_elements(item, element, show_one));
        }
        return shown;
    }
    const State* state = item.state_of(value);
    return state != nullptr ? Value(state->name) : value.is_null() ? Value() : show_one(value);
}

/// Its JSON is no shorter than this. That spares writing much that would not fit.
std::size_t least_json_size(const Value& value) {
    std::size_t size = value.text().size();
    if (value.get_if<Blob>() != nullptr) {
        for (const char byte : value.text()) {
            const auto number = static_cast<std::uint8_t>(byte);
            size += 1 + (number >= 10 ? 1 : 0) + (number >= 100 ? 1 : 0);
        }
    }
    return size;
}

}  // namespace

void Presenter::append_converted(accessors::TextBuffer& out, const Item& item, const Value& value) {
    append_elements(out, item, value, [&out](const Value& element) { accessors::append_json(out, element); });
}

void Presenter::append_formatted(accessors::TextBuffer& out, const Item& item, const Value& value) {
    append_elements(out, item, value,
                    [&](const Value& element) { accessors::append_json_text(out, format(item, element)); });
}

Value Presenter::converted(const Item& item, const Value& value) {
    return shown_elements(item, value, [](const Value& element) { return element; });
}

Value Presenter::formatted(const Item& item, const Value& value) {
    return shown_elements(item, value, [&](const Value& element) { return Value(format(item, element)); });
}

void Presenter::append_formatted_text(accessors::TextBuffer& out, const Item& item, const Value& value) {
    if (item.format) {
        plain_.clear();
        item.format->append(plain_, value);
        out += plain_;
    } else if (value.get_if<Integer>() != nullptr) {
        accessors::append_json(out, value);
    } else if (const auto* real = value.get_if<double>()) {
        accessors::append_float(out, *real);
    } else {
        plain_.clear();
        append_plain_text(plain_, value);
        out += plain_;
    }
    if (item.units) {
        (out += ' ') += item.units->symbol;
    }
}

std::string_view Presenter::format(const Item& item, const Value& value) {
    text_.clear();
    append_formatted_text(text_, item, value);
    return text_.view();
}

accessors::Walk ItemText::write_elements(const PacketReader& reader, std::size_t room) {
    clear();
    has_filled_room_ = false;
    char separator = '[';
    const auto add = [&](const Value& element) {
        append_to_each(std::exchange(separator, ','));
        if (item_.read_conversion && (forms_.converted || forms_.formatted)) {
            append(element, item_.read_conversion->convert(element, reader));
        } else {
            append(element, element);
        }
        has_filled_room_ = size() >= room;
        return !has_filled_room_;
    };
    const accessors::Walk walk = reader.for_each_element(item_, std::cref(add), room);
    if (walk != accessors::Walk::whole) {
        clear();
        return walk;
    }
    if (separator == '[') {
        append_to_each('[');
    }
    append_to_each(']');
    return walk;
}

bool ItemText::write(const Value& raw_value, const Value& converted_value, std::size_t room) {
    clear();
    const Value& first = forms_.raw ? raw_value : converted_value;
    if (first.text().size() > room || least_json_size(first) > room) {
        return false;
    }
    append(raw_value, converted_value);
    if (size() > room) {
        clear();
    }
    return size() > 0;
}

bool ItemText::read(const PacketReader& reader, std::size_t room) {
    const accessors::Walk walk = write_elements(reader, room);
    if (walk == accessors::Walk::whole || has_filled_room_) {
        return !has_filled_room_;
    }
    Value value;
    Value storage;
    const bool is_read = walk == accessors::Walk::no_array && reader.read_within(item_, value, room);
    const bool is_past_own_limit = item_.accessor != Accessor::binary && room >= 2 * accessors::max_held_values;
    return (is_read || is_past_own_limit) && write(value, reader.convert(item_, value, storage), room);
}

void ItemText::clear() {
    raw.reset();
    converted.reset();
    formatted.reset();
}

void ItemText::append_to_each(char mark) {
    if (forms_.raw) {
        raw += mark;
    }
    if (forms_.converted) {
        converted += mark;
    }
    if (forms_.formatted) {
        formatted += mark;
    }
}

void ItemText::append(const Value& raw_value, const Value& converted_value) {
    if (forms_.raw) {
        accessors::append_json(raw, raw_value);
    }
    if (forms_.converted) {
        presenter_.append_converted(converted, item_, converted_value);
    }
    if (forms_.formatted) {
        presenter_.append_formatted(formatted, item_, converted_value);
    }
}

}  // namespace groundgate::targets
