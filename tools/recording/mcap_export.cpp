#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "tools/recording/exporter.hpp"
#include "tools/recording/mcap_writer.hpp"

namespace groundgate::recording {
namespace {

using accessors::DataType;
using accessors::Object;
using accessors::Value;

Value of_type(std::string_view type) {
    return Object{{"type", type}};
}

Value array_of(Value element) {
    return Object{{"type", "array"}, {"items", std::move(element)}};
}

Value raw_schema(const targets::Item& item) {
    return of_type(item.field.is_integer()                 ? "integer"
                   : item.field.type == DataType::floating ? "number"
                   : item.field.type == DataType::boolean  ? "boolean"
                                                           : "string");
}

/// Code need not declare what it gives, and then a `sample` shows it. Without even that, a number is the likeliest.
Value converted_schema(const targets::Conversion& conversion, const Value& sample) {
    const std::string declared(conversion.describe()["converted_type"].text());
    const Value& one = sample.elements().empty() ? sample : sample.elements().front();
    const bool is_array = sample.get_if<accessors::Array>() != nullptr;
    if (declared.empty() ? one.is_number() || one.is_null() || (is_array && sample.elements().empty())
                         : declared == "FLOAT" || declared.ends_with("INT")) {
        return is_array ? array_of(of_type("number")) : of_type("number");
    }
    return of_type(declared.empty() && sample.get_if<bool>() != nullptr ? "boolean" : "string");
}

// A conversion's code may give a number for one packet and text for the next. A value that does not fit its key's type
// goes under a second key, with one of these suffixes.
constexpr std::string_view text_suffix = "__TEXT";
constexpr std::string_view number_suffix = "__NUMBER";

/// Viewers need each key to keep one simple type, so what has none becomes text.
Object properties_of(const targets::Packet& packet, const Value& first_values) {
    std::map<std::string_view, Value> samples;
    for (const auto& [key, value] : first_values.members()) {
        samples.emplace(key, value);
    }
    Object properties{{"RECEIVED_COUNT", of_type("integer")}};
    for (const targets::Item& item : packet.items) {
        if (item.hidden) {
            continue;
        }
        const auto add = [&](const std::string& key, Value schema) {
            schema.member("description") =
                item.units ? fmt::format("{} ({})", item.description, item.units->symbol) : item.description;
            properties.push_back({key, std::move(schema)});
        };
        const auto add_elements = [&](const std::string& key, const Value& schema) {
            add(key, item.field.array_bits && schema["items"].is_null() ? array_of(schema) : schema);
        };
        const auto add_converted = [&](const std::string& key) {
            const Value schema = converted_schema(*item.read_conversion, samples[key]);
            add_elements(key, schema);
            if (item.read_conversion->is_users_code() && !item.field.array_bits) {
                const bool is_text = schema["type"].text() == "string";
                add(key + std::string(is_text ? number_suffix : text_suffix), of_type(is_text ? "number" : "string"));
            }
        };
        if (item.is_derived() && item.read_conversion) {
            add_converted(item.name);
        } else {
            add_elements(item.name, raw_schema(item));
        }
        if (!item.states.empty()) {
            add_elements(item.name + "__C", of_type("string"));
        } else if (item.read_conversion && !item.is_derived()) {
            add_converted(item.name + "__C");
        }
        if (item.limits.enabled) {
            add(item.name + "__L", of_type("string"));
        }
    }
    return properties;
}

/// Null for a value that the type cannot hold, NaN among them.
Value conformed(const Value& value, const Value& schema) {
    const std::string_view type = schema["type"].text();
    if (type == "array" && value.get_if<accessors::Array>() != nullptr) {
        accessors::Array elements;
        for (const Value& element : value.elements()) {
            elements.push_back(conformed(element, schema["items"]));
        }
        return elements;
    }
    if (type == "string" && !value.is_null()) {
        return value.get_if<accessors::Blob>() != nullptr ? "0x" + accessors::to_hex(value.text()) : plain_text(value);
    }
    const bool fits = type == "boolean" ? value.get_if<bool>() != nullptr
                                        : type != "array" && std::isfinite(value.to_double().value_or(NAN));
    return fits ? value : Value();
}

class McapExporter final : public Exporter {
public:
    explicit McapExporter(Output output) : writer_(std::move(output)) {}

    void write(const DecodedPacket& decoded) override {
        const Value values = accessors::parse_json_or_throw(decoded.json_data, "a decoded packet");
        const Channel& channel = channel_of(decoded, values);
        Object message;
        const auto put = [&](const std::string& key, const Value& value) {
            const auto property = channel.properties.find(key);
            Value fitted = property != channel.properties.end() ? conformed(value, property->second) : Value();
            if (fitted.is_null()) {
                return false;
            }
            message.push_back({key, std::move(fitted)});
            return true;
        };
        for (const auto& [key, value] : values.members()) {
            const bool fits = put(key, value);
            if (value.is_number() || !fits) {
                put(key + std::string(value.is_number() ? number_suffix : text_suffix), value);
            }
        }
        const auto since_1970 = [](accessors::Time time) { return std::max<std::int64_t>(time.nanoseconds, 0); };
        writer_.add_message(channel.id, static_cast<std::uint32_t>(decoded.record.count),
                            since_1970(decoded.record.received_time()), since_1970(decoded.packet_time),
                            accessors::to_json(std::move(message)));
    }

    void finish() override { writer_.finish(); }

private:
    struct Channel {
        std::uint16_t id = 0;
        std::map<std::string, Value, std::less<>> properties;
    };

    const Channel& channel_of(const DecodedPacket& decoded, const Value& values) {
        const Channel*& known = by_version_[{decoded.definitions.id, decoded.record.packet_index}];
        if (known != nullptr) {
            return *known;
        }
        const targets::Packet& packet = decoded.packet;
        const Object properties = properties_of(packet, values);
        const std::string schema =
            accessors::to_json(Object{{"title", packet.full_name()}, {"type", "object"}, {"properties", properties}});
        Channel& channel = by_schema_[schema];
        if (channel.id == 0) {
            // Foxglove refuses a topic that has two schemas, so each later one gets a topic of its own.
            const int version = ++versions_[packet.full_name()];
            const std::string name = version == 1 ? packet.name : fmt::format("{}__V{}", packet.name, version);
            channel.id = writer_.add_channel(fmt::format("/{}/{}", packet.target_name, name),
                                             fmt::format("{}.{}", packet.target_name, name), schema);
            for (const auto& [key, property] : properties) {
                channel.properties.emplace(key, property);
            }
        }
        return *(known = &channel);
    }

    McapWriter writer_;
    std::map<std::string, Channel> by_schema_;
    std::map<std::pair<std::uint64_t, std::uint32_t>, const Channel*> by_version_;
    std::map<std::string, int> versions_;
};

}  // namespace

std::unique_ptr<Exporter> make_mcap_exporter(Output output) {
    return std::make_unique<McapExporter>(std::move(output));
}

}  // namespace groundgate::recording
