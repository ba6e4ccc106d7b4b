#include <algorithm>
#include <cmath>

#include "accessors/cbor.hpp"
#include "accessors/coercion.hpp"
#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/content.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

/// Checks that an instrument could read `value` as ordinary JSON, and turns bytes that are text into text.
void prepare_for_json(Value& value) {
    if (const auto* real = value.get_if<double>(); real != nullptr && !std::isfinite(*real)) {
        throw ValueError(fmt::format("JSON has no way to write {}", quote_value(value)));
    }
    if (const auto* blob = value.get_if<Blob>(); blob != nullptr && accessors::is_utf8(blob->bytes)) {
        value = std::string(blob->bytes);
    } else if (value.get_if<Array>() != nullptr) {
        std::ranges::for_each(value.become<Array>(), prepare_for_json);
    } else if (value.get_if<Object>() != nullptr) {
        std::ranges::for_each(value.become<Object>(), prepare_for_json, &accessors::Member::value);
    }
}

bool has_declared_type(const Field& field, const Value& value) {
    if (field.array_bits) {
        return value.get_if<Array>() != nullptr && std::ranges::all_of(value.elements(), [&](const Value& element) {
                   return has_declared_type({.type = field.type}, element);
               });
    }
    switch (field.type) {
        case DataType::boolean:
            return value.get_if<bool>() != nullptr;
        case DataType::string:
            return value.to_bytes() && accessors::is_utf8(value.text());
        case DataType::array:
            return value.get_if<Array>() != nullptr;
        case DataType::object:
            return value.get_if<Object>() != nullptr;
        default:
            return !value.is_null() || field.type == DataType::any;
    }
}

Value as_declared(const Item& item, Value value) {
    const std::string as_given = quote_value(value);
    if (!coerce(item.field, value) || !has_declared_type(item.field, value)) {
        throw ValueError(fmt::format("{} cannot be written as {}{}", as_given,
                                     item.field.array_bits ? "an array of " : "", name_of(item.field.type)));
    }
    return value;
}

/// JSON or CBOR.
class TreeContent final : public Content {
public:
    TreeContent(bool is_json, std::optional<ByteView> bytes) : is_json_(is_json), untouched_(bytes) {
        if (bytes && is_json) {
            root_ = accessors::parse_json_or_throw(*bytes, "the template");
        } else if (bytes) {
            accessors::CborDocument document = accessors::parse_cbor(*bytes);
            if (!document.problem.empty()) {
                throw ValueError(fmt::format("the template is not CBOR: {}", document.problem));
            }
            root_ = std::move(document.root);
        }
    }

    void write(const Item& item, Value value) override {
        value = as_declared(item, std::move(value));
        if (is_json_) {
            prepare_for_json(value);
        }
        item.path_as<accessors::JsonPath>()->write(root_, std::move(value));
        untouched_.reset();
    }

    Bytes bytes() const override { return untouched_ ? *untouched_ : is_json_ ? to_json(root_) : to_cbor(root_); }

private:
    bool is_json_;
    std::optional<Bytes> untouched_;  ///< A template that nothing is written to goes out as it was written.
    Value root_ = Object{};
};

class MarkupContent final : public Content {
public:
    MarkupContent(Accessor accessor, ByteView bytes) : document_(bytes, markup_syntax(accessor)), untouched_(bytes) {
        if (!document_.problem().empty()) {
            throw ValueError(fmt::format("the template cannot be read: {}", document_.problem()));
        }
    }

    void write(const Item& item, Value value) override {
        document_.write(*item.path_as<accessors::XPath>(), plain_text(as_declared(item, std::move(value))));
        untouched_.reset();
    }

    Bytes bytes() const override { return untouched_ ? *untouched_ : document_.bytes(); }

private:
    accessors::MarkupDocument document_;
    std::optional<Bytes> untouched_;
};

class TextContent final : public Content {
public:
    TextContent(const accessors::TextTemplate& pattern, std::optional<ByteView> bytes)
        : pattern_(pattern),
          values_((bytes ? pattern.match(*bytes) : std::nullopt)
                      .value_or(std::vector<std::string>(pattern.names().size()))) {}

    void write(const Item& item, Value value) override {
        // An integer given for a FLOAT is written without a fraction: an instrument that accepts 5.0 accepts 5, but the
        // reverse may not hold.
        const bool stays_whole =
            item.field.type == DataType::floating && !item.field.array_bits && value.get_if<Integer>() != nullptr;
        const std::string text = plain_text(stays_whole ? value : as_declared(item, value));
        // An instrument would take what follows for another command, which nothing has checked.
        if (item.field.type != DataType::block && text.find_first_of("\r\n") != std::string::npos) {
            throw ValueError("a value in a text template cannot hold a line end");
        }
        for (std::size_t index = 0; index < values_.size(); ++index) {
            if (accessors::equal_ignoring_case(pattern_.names()[index], item.key_or_name())) {
                values_[index] = text;
            }
        }
    }

    Bytes bytes() const override { return pattern_.fill(values_); }
    bool reads_back() const override { return pattern_.match(bytes()) == values_; }

private:
    const accessors::TextTemplate& pattern_;
    std::vector<std::string> values_;
};

}  // namespace

std::unique_ptr<Content> make_document_content(Accessor accessor, std::optional<ByteView> bytes) {
    if (accessor == Accessor::json || accessor == Accessor::cbor) {
        return std::make_unique<TreeContent>(accessor == Accessor::json, bytes);
    }
    return std::make_unique<MarkupContent>(accessor, bytes.value_or(""));
}

std::unique_ptr<Content> make_document_content(const Packet& packet, std::optional<ByteView> bytes) {
    if (packet.accessor == Accessor::text) {
        return std::make_unique<TextContent>(*packet.text_template, bytes);
    }
    if (packet.accessor == Accessor::binary || packet.accessor == Accessor::unsupported) {
        throw ValueError("it " + packet.obstacle);
    }
    return make_document_content(packet.accessor, bytes);
}

}  // namespace groundgate::targets
