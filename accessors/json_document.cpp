#include "accessors/json_document.hpp"

#include <array>
#include <limits>
#include <new>
#include <utility>

#include <fmt/core.h>
#include <simdjson.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

constexpr std::array<std::pair<std::string_view, double>, 3> non_finite_words{{
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
}};

/// The size of the number that starts `text`, and whether it is an integer that may not fit in 64 bits.
std::pair<std::size_t, bool> scan_number(std::string_view text) {
    constexpr std::size_t safe_digits = 18;
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789+-.eE"));
    return {number.size(), number.size() > safe_digits && number.find_first_of(".eE") == std::string_view::npos};
}

/// `text` with what simdjson refuses, bare non-finite floats and very long integers, in `json_class` objects.
std::string wrap_awkward_numbers(std::string_view text) {
    std::string result;
    bool in_string = false;
    while (!text.empty()) {
        std::size_t taken = in_string && text.front() == '\\' ? 2 : 1;
        in_string = in_string != (text.front() == '"');
        std::string_view kind;
        if (!in_string && (is_digit(text.front()) || text.front() == '-')) {
            const auto [size, is_long] = scan_number(text);
            taken = size;
            kind = is_long ? "Integer" : "";
        }
        for (const auto& [word, number] : non_finite_words) {
            if (!in_string && text.starts_with(word)) {
                kind = "Float";
                taken = word.size();
            }
        }
        const std::string_view token = text.substr(0, taken);
        result += kind.empty() ? std::string(token) : fmt::format(R"({{"json_class":"{}","raw":"{}"}})", kind, token);
        text.remove_prefix(token.size());
    }
    return result;
}

/// Replaces a `json_class` object with the value that it stands for.
void unwrap(Value& object) {
    const std::string_view kind = object["json_class"].text();
    const Value& raw = object["raw"];
    if (kind == "Float") {
        for (const auto& [word, number] : non_finite_words) {
            if (raw.text() == word) {
                object = number;
                return;
            }
        }
    } else if (kind == "Integer") {
        object = parse_number(raw.text());
    } else if (kind == "String" && raw.get_if<Array>() != nullptr) {
        Blob blob;
        for (const Value& byte : raw.elements()) {
            if (byte.get_if<Integer>() == nullptr || byte.integer() < 0 || byte.integer() > 255) {
                return;
            }
            blob.bytes += static_cast<char>(byte.integer());
        }
        object = std::move(blob);
    }
}

void convert(element source, Value& out);

void convert_array(simdjson::dom::array source, Value& out) {
    auto& elements = out.become<Array>();
    std::size_t count = 0;
    for (const element child : source) {
        convert(child, count < elements.size() ? elements[count] : elements.emplace_back());
        ++count;
    }
    elements.resize(count);
}

void convert_object(simdjson::dom::object source, Value& out) {
    auto& members = out.become<Object>();
    members.clear();
    for (const auto [key, child] : source) {
        convert(child, members.emplace_back(Member{std::string(key), {}}).value);
    }
    if (members.size() == 2) {
        unwrap(out);
    }
}

void convert(element source, Value& out) {
    switch (source.type()) {
        case element_type::INT64:
            out.become<Integer>() = source.get_int64().value_unsafe();
            break;
        case element_type::UINT64:
            out.become<Integer>() = source.get_uint64().value_unsafe();
            break;
        case element_type::DOUBLE:
            out.become<double>() = source.get_double().value_unsafe();
            break;
        case element_type::STRING:
            out.become<std::string>() = source.get_string().value_unsafe();
            break;
        case element_type::BOOL:
            out.become<bool>() = source.get_bool().value_unsafe();
            break;
        case element_type::ARRAY:
            convert_array(source.get_array().value_unsafe(), out);
            break;
        case element_type::OBJECT:
            convert_object(source.get_object().value_unsafe(), out);
            break;
        default:
            out = {};
    }
}

bool is_number_error(simdjson::error_code error) {
    // Later versions have a code of their own for long integers.
    return error == simdjson::NUMBER_ERROR || std::string_view(simdjson::error_message(error)).starts_with("BIGINT");
}

JsonDocument& scratch_document() {
    thread_local JsonDocument document;
    return document;
}

}  // namespace

struct JsonDocument::Parser {
    simdjson::dom::parser dom;
    element root;
    simdjson::error_code error = simdjson::EMPTY;
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>()) {
    constexpr std::size_t first_capacity = 1024;
    if (parser_->dom.allocate(first_capacity, max_json_depth + 1) != simdjson::SUCCESS) {
        throw std::bad_alloc();
    }
}

JsonDocument::~JsonDocument() = default;

bool JsonDocument::parse(ByteView text) {
    const auto attempt = [this](std::string_view json) {
        parser_->error =
            json.empty() ? simdjson::EMPTY : parser_->dom.parse(json.data(), json.size()).get(parser_->root);
        return parser_->error == simdjson::SUCCESS;
    };
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    if (attempt(text)) {
        return true;
    }
    const bool has_bare_words = text.find("NaN") != ByteView::npos || text.find("Infinity") != ByteView::npos;
    return (has_bare_words || is_number_error(parser_->error)) && attempt(wrap_awkward_numbers(text));
}

std::string_view JsonDocument::problem() const {
    switch (parser_->error) {
        case simdjson::SUCCESS:
            return "";
        case simdjson::EMPTY:
            return "it is empty";
        case simdjson::UTF8_ERROR:
            return "it is not UTF-8";
        case simdjson::DEPTH_ERROR:
            return "it nests too deeply";
        case simdjson::NUMBER_ERROR:
            return "a number is malformed or too large for a double";
        default:
            return "it is malformed or cut short";
    }
}

void JsonDocument::read(const JsonPath& path, Value& out) const {
    element place = parser_->root;
    simdjson::error_code error = parser_->error;
    for (auto step = path.steps().begin(); error == simdjson::SUCCESS && step != path.steps().end(); ++step) {
        const auto* name = std::get_if<std::string>(&*step);
        error = (name != nullptr ? place.at_key(*name) : place.at(std::get<std::size_t>(*step))).get(place);
    }
    if (error == simdjson::SUCCESS) {
        convert(place, out);
    } else {
        out = {};
    }
}

Value JsonDocument::root() const {
    Value value;
    if (parser_->error == simdjson::SUCCESS) {
        convert(parser_->root, value);
    }
    return value;
}

std::optional<Value> parse_json(std::string_view text) {
    JsonDocument& document = scratch_document();
    return document.parse(text) ? std::optional(document.root()) : std::nullopt;
}

Value parse_json_or_throw(std::string_view text, std::string_view what) {
    JsonDocument& document = scratch_document();
    if (!document.parse(text)) {
        throw ValueError(std::string(what).append(" is not JSON: ").append(document.problem()));
    }
    return document.root();
}

}  // namespace groundgate::accessors
