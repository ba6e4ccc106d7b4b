#include "accessors/json_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include <rapidjson/writer.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

bool needs_no_escape(std::string_view text) {
    static constexpr auto is_special = [] {
        std::array<std::uint8_t, 256> table{};
        for (std::size_t byte = 0; byte < table.size(); ++byte) {
            table[byte] = byte < ' ' || byte > '~' || byte == '"' || byte == '\\' ? 1 : 0;
        }
        return table;
    }();
    std::uint8_t found = 0;
    for (const char byte : text) {
        found |= is_special[static_cast<std::uint8_t>(byte)];
    }
    return found == 0;
}

/// As in `222,173`. An image has millions, so each is copied from a table.
void append_byte_list(std::string& out, ByteView bytes) {
    constexpr std::size_t longest = 4;
    static const auto texts = [] {
        std::array<std::array<char, longest>, 256> table{};
        for (std::size_t byte = 0; byte < table.size(); ++byte) {
            *std::to_chars(table[byte].begin(), table[byte].end() - 1, byte).ptr = ',';
        }
        return table;
    }();
    std::size_t size = out.size();
    out.resize(size + longest * bytes.size());
    for (const char byte : bytes) {
        const auto number = static_cast<std::uint8_t>(byte);
        std::memcpy(&out[size], texts[number].data(), longest);
        size += 2 + (number >= 10 ? 1 : 0) + (number >= 100 ? 1 : 0);
    }
    out.resize(size - (bytes.empty() ? 0 : 1));
}

/// RapidJSON's output stream concept, over a string.
struct StringOutput {
    using Ch = char;
    std::string& text;

    void Put(char character) { text += character; }  // NOLINT(readability-identifier-naming)
    void Flush() {}                                  // NOLINT(readability-identifier-naming)
};

/// Adds to RapidJSON what it gets wrong or lacks: UTF-8 checks, shortest floats, and values that JSON cannot hold.
class ValueWriter {
public:
    void write(std::string& out, const Value& value) {
        StringOutput output{out};
        out_ = &out;
        writer_.Reset(output);
        write(value);
    }

    void write_text(std::string& out, std::string_view text) {
        StringOutput output{out};
        out_ = &out;
        writer_.Reset(output);
        write_text(text);
    }

private:
    void write(const Value& value) {
        if (const auto* real = value.get_if<double>(); real != nullptr && !std::isfinite(*real)) {
            start_class("Float");
            writer_.String(std::isnan(*real) ? "NaN" : *real > 0 ? "Infinity" : "-Infinity");
            writer_.EndObject();
        } else if (value.is_number()) {
            const std::string& digits = plain(value);
            writer_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
        } else if (const auto* blob = value.get_if<Blob>()) {
            write_bytes(blob->bytes);
        } else if (const auto* text = value.get_if<std::string>()) {
            write_text(*text);
        } else if (value.get_if<Time>() != nullptr) {
            write_text(plain(value));
        } else if (const auto* flag = value.get_if<bool>()) {
            writer_.Bool(*flag);
        } else if (const auto* elements = value.get_if<Array>()) {
            writer_.StartArray();
            for (const Value& element : *elements) {
                write(element);
            }
            writer_.EndArray();
        } else if (const auto* members = value.get_if<Object>()) {
            write_object(*members);
        } else {
            writer_.Null();
        }
    }

    void write_object(const Object& members) {
        writer_.StartObject();
        for (const auto& [key, value] : members) {
            // A key has to be a string, so it has no form for bytes.
            is_utf8(key) ? write_text(key) : write_text(printable(key));
            write(value);
        }
        writer_.EndObject();
    }

    void write_text(std::string_view text) {
        if (needs_no_escape(text)) {
            // The writer takes a character at a time, so it is left only the comma or colon.
            writer_.RawValue("\"", 1, rapidjson::kStringType);
            out_->append(text) += '"';
        } else if (is_utf8(text)) {
            writer_.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
        } else {
            write_bytes(text);
        }
    }

    void write_bytes(ByteView bytes) {
        start_class("String");
        writer_.RawValue("[", 1, rapidjson::kArrayType);
        append_byte_list(*out_, bytes);
        *out_ += ']';
        writer_.EndObject();
    }

    void start_class(const char* name) {
        writer_.StartObject();
        writer_.Key("json_class");
        writer_.String(name);
        writer_.Key("raw");
    }

    const std::string& plain(const Value& value) {
        scratch_.clear();
        append_plain_text(scratch_, value);
        return scratch_;
    }

    rapidjson::Writer<StringOutput> writer_;
    std::string* out_ = nullptr;
    std::string scratch_;
};

/// Kept between calls, because a new RapidJSON writer allocates its stack.
ValueWriter& reused_writer() {
    thread_local ValueWriter writer;
    return writer;
}

/// Appends what `write` puts in a string.
template <typename Write>
void append_through_string(TextBuffer& out, const Write& write) {
    thread_local std::string text;
    text.clear();
    write(text);
    out += text;
    text.clear();
    shrink_if_large(text);
}

}  // namespace

void append_json(std::string& out, const Value& value) {
    // Nearly every telemetry value is one of the first four, and they need no writer.
    if (const auto* whole = value.get_if<Integer>()) {
        append_integer(out, *whole);
    } else if (const auto* real = value.get_if<double>(); real != nullptr && std::isfinite(*real)) {
        append_float(out, *real);
    } else if (const auto* text = value.get_if<std::string>()) {
        append_json_text(out, *text);
    } else if (const auto* time = value.get_if<Time>()) {
        append_time(out += '"', *time, TimeStyle::item);
        out += '"';
    } else {
        reused_writer().write(out, value);
    }
}

void append_json_text(std::string& out, std::string_view text) {
    if (needs_no_escape(text)) {
        out += '"';
        out += text;
        out += '"';
    } else {
        reused_writer().write_text(out, text);
    }
}

void append_other_json(TextBuffer& out, const Value& value) {
    if (const auto* real = value.get_if<double>(); real != nullptr && std::isfinite(*real)) {
        append_float(out, *real);
    } else if (const auto* text = value.get_if<std::string>()) {
        append_json_text(out, *text);
    } else if (const auto* time = value.get_if<Time>()) {
        append_time(out += '"', *time, TimeStyle::item);
        out += '"';
    } else {
        append_through_string(out, [&value](std::string& json) { append_json(json, value); });
    }
}

void append_json_text(TextBuffer& out, std::string_view text) {
    if (needs_no_escape(text)) {
        ((out += '"') += text) += '"';
    } else {
        append_through_string(out, [text](std::string& escaped) { reused_writer().write_text(escaped, text); });
    }
}

std::string to_json(const Value& value) {
    std::string text;
    append_json(text, value);
    return text;
}

}  // namespace groundgate::accessors
