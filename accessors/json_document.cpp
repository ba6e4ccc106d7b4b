#include "accessors/json_document.hpp"

#include <array>
#include <limits>
#include <new>
#include <utility>

#include <fmt/core.h>
#include <simdjson.h>

#include "accessors/path_index.hpp"
#include "accessors/query_search.hpp"
#include "accessors/text.hpp"
#include "accessors/text_buffer.hpp"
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

/// Makes Values of simdjson's elements, until it has made as many as it may.
class Converter {
public:
    explicit Converter(std::size_t most_values = std::numeric_limits<std::size_t>::max()) : left_(most_values) {}

    /// False if it ran out. `out` is then incomplete.
    bool convert(element source, Value& out) {
        if (left_ == 0) {
            return false;
        }
        --left_;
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
                return convert_array(source.get_array().value_unsafe(), out);
            case element_type::OBJECT:
                return convert_object(source.get_object().value_unsafe(), out);
            default:
                out = {};
        }
        return true;
    }

private:
    bool convert_array(simdjson::dom::array source, Value& out) {
        auto& elements = out.become<Array>();
        std::size_t count = 0;
        for (const element child : source) {
            if (!convert(child, count < elements.size() ? elements[count] : elements.emplace_back())) {
                return false;
            }
            ++count;
        }
        elements.resize(count);
        return true;
    }

    bool convert_object(simdjson::dom::object source, Value& out) {
        if (source.size() == 2 && unwrap(source, out)) {
            return true;
        }
        auto& members = out.become<Object>();
        members.clear();
        for (const auto [key, child] : source) {
            if (!convert(child, members.emplace_back(Member{std::string(key), {}}).value)) {
                return false;
            }
        }
        return true;
    }

    /// For a `json_class` object: the value that it stands for.
    static bool unwrap(simdjson::dom::object source, Value& out) {
        const auto text_at = [source](std::string_view key) {
            std::string_view text;
            return source[key].get(text) == simdjson::SUCCESS ? text : "";
        };
        const std::string_view kind = text_at("json_class");
        if (kind == "Integer") {
            out = parse_number(text_at("raw"));
            return true;
        }
        for (const auto& [word, number] : non_finite_words) {
            if (kind == "Float" && text_at("raw") == word) {
                out = number;
                return true;
            }
        }
        simdjson::dom::array bytes;
        if (kind != "String" || source["raw"].get(bytes) != simdjson::SUCCESS) {
            return false;
        }
        Blob blob;
        for (const element child : bytes) {
            std::uint64_t byte = 0;
            if (child.get(byte) != simdjson::SUCCESS || byte > 255) {
                return false;
            }
            blob.bytes += static_cast<char>(byte);
        }
        out = std::move(blob);
        return true;
    }

    std::size_t left_;
};

/// For a PathIndex or a QuerySearch.
struct JsonPlace {
    template <typename Visit>
    void for_each_member(const Visit& visit) const {
        if (simdjson::dom::object members; value.get(members) == simdjson::SUCCESS) {
            for (auto member = members.begin(); member != members.end() && visit(member.key(), {member.value()});) {
                ++member;
            }
        }
    }

    template <typename Visit>
    void for_each_child(const Visit& visit) const {
        if (simdjson::dom::array children; value.get(children) == simdjson::SUCCESS) {
            for (auto child = children.begin(); child != children.end() && visit({*child});) {
                ++child;
            }
        }
    }

    bool is_array() const { return value.is_array(); }
    static std::size_t cost() { return 1; }

    /// An object that stands for a number or for bytes is one too.
    std::optional<Value> scalar() const {
        Value result;
        const bool is_one = !is_array() && Converter(1).convert(value, result) && result.get_if<Object>() == nullptr;
        return is_one ? std::optional(std::move(result)) : std::nullopt;
    }

    element value;
};

bool is_number_error(simdjson::error_code error) {
    // Later versions have a code of their own for long integers.
    return error == simdjson::NUMBER_ERROR || std::string_view(simdjson::error_message(error)).starts_with("BIGINT");
}

/// A thread's own parser, for one text.
class ScratchDocument {
public:
    ScratchDocument() = default;
    ScratchDocument(const ScratchDocument&) = delete;
    ScratchDocument& operator=(const ScratchDocument&) = delete;
    ~ScratchDocument() { document_.reset(); }

    JsonDocument* operator->() { return &document_; }

private:
    static JsonDocument& of_this_thread() {
        thread_local JsonDocument document;
        return document;
    }

    JsonDocument& document_ = of_this_thread();
};

}  // namespace

struct JsonDocument::Parser {
    [[gnu::flatten]] std::optional<element> find(const JsonPath& path) {
        has_given_up = false;
        if (error != simdjson::SUCCESS) {
            return std::nullopt;
        }
        if (path.query() != nullptr) {
            return search(*path.query());
        }
        if (index) {
            return look_up(path);
        }
        element place = root;
        for (const JsonPath::Step& step : path.steps()) {
            const auto* name = std::get_if<std::string>(&step);
            if ((name != nullptr ? place.at_key(*name) : place.at(std::get<std::size_t>(step))).get(place) !=
                simdjson::SUCCESS) {
                return std::nullopt;
            }
        }
        return place;
    }

    [[gnu::noinline]] std::optional<element> look_up(const JsonPath& path) {
        const std::optional<JsonPlace> found = index->find(path);
        return found ? std::optional(found->value) : std::nullopt;
    }

    [[gnu::noinline]] std::optional<element> search(const JsonQuery& query) {
        QuerySearch<JsonPlace> search({root}, text_size);
        const std::optional<JsonPlace> found = search.first(query);
        has_given_up = search.has_given_up();
        return found ? std::optional(found->value) : std::nullopt;
    }

    simdjson::dom::parser dom;
    std::size_t text_size = 0;
    bool has_given_up = false;  ///< In the last search.
    element root;
    simdjson::error_code error = simdjson::EMPTY;
    std::optional<PathIndex<JsonPlace>> index;  ///< In a short text, searching is quicker.
};

JsonDocument::JsonDocument() : parser_(std::make_unique<Parser>()) {}

JsonDocument::~JsonDocument() = default;

void JsonDocument::reset() {
    // The parser's buffers are 14 times the size of the text.
    constexpr std::size_t largest_kept_text = max_idle_buffer_bytes / 8;
    parser_->index.reset();
    parser_->error = simdjson::EMPTY;
    if (parser_->dom.capacity() > largest_kept_text) {
        parser_->dom = simdjson::dom::parser();
    }
}

bool JsonDocument::parse(ByteView text) {
    constexpr std::size_t first_capacity = 1024;
    constexpr std::size_t least_indexed_text = 8192;
    parser_->index.reset();
    if (parser_->dom.capacity() == 0 &&
        parser_->dom.allocate(first_capacity, max_json_depth + 1) != simdjson::SUCCESS) {
        throw std::bad_alloc();
    }
    const auto attempt = [this](std::string_view json) {
        parser_->error =
            json.empty() ? simdjson::EMPTY : parser_->dom.parse(json.data(), json.size()).get(parser_->root);
        if (parser_->error == simdjson::MEMALLOC) {
            parser_->dom = simdjson::dom::parser();
            throw std::bad_alloc();
        }
        if (parser_->error == simdjson::SUCCESS && json.size() >= least_indexed_text) {
            parser_->index.emplace(JsonPlace{parser_->root});
        }
        return parser_->error == simdjson::SUCCESS;
    };
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    parser_->text_size = text.size();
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
    read_within(path, out, std::numeric_limits<std::size_t>::max());
}

bool JsonDocument::read_within(const JsonPath& path, Value& out, std::size_t most_values) const {
    const std::optional<element> place = parser_->find(path);
    if (place && Converter(most_values).convert(*place, out)) {
        return true;
    }
    out = {};
    return !place && !parser_->has_given_up;
}

Walk JsonDocument::for_each_element(const JsonPath& path, const ElementVisitor& visit, std::size_t most_values) const {
    const std::optional<element> place = parser_->find(path);
    if (!place || !place->is_array()) {
        return Walk::no_array;
    }
    Value value;
    bool goes_on = true;
    JsonPlace{*place}.for_each_child(
        [&](JsonPlace child) { return goes_on = Converter(most_values).convert(child.value, value) && visit(value); });
    return goes_on ? Walk::whole : Walk::stopped;
}

Value JsonDocument::root() const {
    Value value;
    if (parser_->error == simdjson::SUCCESS) {
        Converter().convert(parser_->root, value);
    }
    return value;
}

std::optional<Value> parse_json(std::string_view text) {
    ScratchDocument document;
    return document->parse(text) ? std::optional(document->root()) : std::nullopt;
}

std::optional<Value> parse_json_within(std::string_view text, std::size_t most_values) {
    static const JsonPath root("$");
    ScratchDocument document;
    Value value;
    return document->parse(text) && document->read_within(root, value, most_values) ? std::optional(std::move(value))
                                                                                    : std::nullopt;
}

Value parse_json_or_throw(std::string_view text, std::string_view what) {
    ScratchDocument document;
    if (!document->parse(text)) {
        throw ValueError(std::string(what).append(" is not JSON: ").append(document->problem()));
    }
    return document->root();
}

}  // namespace groundgate::accessors
