#pragma once

#include <string>

#include "accessors/text_buffer.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {

/// Shows converted values: with a state's name for its value, and an array element by element.
class Presenter {
public:
    void append_converted(accessors::TextBuffer& out, const Item& item, const Value& value);
    void append_formatted(accessors::TextBuffer& out, const Item& item, const Value& value);
    /// For one value that has no state: the text itself, which is not JSON.
    void append_formatted_text(accessors::TextBuffer& out, const Item& item, const Value& value);

    static Value converted(const Item& item, const Value& value);
    Value formatted(const Item& item, const Value& value);

private:
    /// Valid until the next call.
    std::string_view format(const Item& item, const Value& value);

    std::string plain_;
    accessors::TextBuffer text_;
};

/// An item's values as JSON, for one that may be too large to hold as Values. An array goes straight from the packet
/// into the text, one element at a time.
class ItemText {
public:
    struct Forms {
        bool raw = true;
        bool converted = false;
        bool formatted = false;
    };

    ItemText(const Item& item, Forms forms) : item_(item), forms_(forms) {}

    // Each of these stops, and leaves the texts empty, if together they would be longer than `room`.
    accessors::Walk write_elements(const PacketReader& reader, std::size_t room);
    bool write(const Value& raw_value, const Value& converted_value, std::size_t room);
    /// By whichever of those two fits the item. A document's item that is past a limit of its own is null.
    bool read(const PacketReader& reader, std::size_t room);

    void clear();
    std::size_t size() const { return raw.view().size() + converted.view().size() + formatted.view().size(); }

    accessors::TextBuffer raw;
    accessors::TextBuffer converted;
    accessors::TextBuffer formatted;

private:
    void append_to_each(char mark);
    void append(const Value& raw_value, const Value& converted_value);

    const Item& item_;
    Forms forms_;
    Presenter presenter_;
    bool has_filled_room_ = false;
};

}  // namespace groundgate::targets
