#include "accessors/cbor.hpp"

#include <bit>
#include <cmath>

#include "accessors/json_path.hpp"
#include "accessors/path_index.hpp"
#include "accessors/query_search.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

enum Major : std::uint8_t { positive, negative, byte_string, text_string, array, map, tag, simple };
constexpr std::uint8_t indefinite = 31;

double from_half(std::uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 0x1F);
    const auto fraction = static_cast<double>(bits & 0x3FF);
    const double size = exponent == 0   ? std::ldexp(fraction, -24)
                        : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                        : fraction == 0 ? HUGE_VAL
                                        : NAN;
    return (bits & 0x8000) != 0 ? -size : size;
}

/// No length is trusted: nothing is reserved before its bytes have been seen.
class Reader {
public:
    explicit Reader(ByteView bytes, std::size_t most_values = max_cbor_values) : rest_(bytes), left_(most_values) {}

    std::string_view problem() const { return problem_; }
    bool is_exact() const { return is_exact_; }
    Major next_major() const { return Reader(rest_).read_untagged_head().major; }

    /// The bytes of the next value.
    ByteView take_value() {
        const ByteView start = rest_;
        skip(0);
        return start.substr(0, start.size() - rest_.size());
    }

    /// Checks a value as value() does, but keeps nothing of it.
    void skip(std::size_t depth) {
        const Head head = read_head(depth);
        if (head.major == byte_string || head.major == text_string) {
            for_each_chunk(head, [](ByteView) {});
        } else if (head.major == tag) {
            skip(depth + 1);
        }
        for (std::size_t count = 0; (head.major == array || head.major == map) && has_more(head, count); ++count) {
            if (head.major == map) {
                check_key();
                skip(depth + 1);
            }
            skip(depth + 1);
        }
    }

    /// If an array or a map, as `major` says, comes next: calls `visit` at the start of each element or key, for as
    /// long as it gives true. It must move past the element, or the key and its value.
    template <typename Visit>
    Walk walk(Major major, const Visit& visit) {
        const Head head = read_untagged_head();
        for (std::size_t count = 0; head.major == major && has_more(head, count); ++count) {
            if (!visit()) {
                return Walk::stopped;
            }
        }
        return head.major == major ? Walk::whole : Walk::no_array;
    }

    Value value_within(std::size_t most_values) {
        left_ = most_values;
        return value(0);
    }

    Value value(std::size_t depth) {
        if (left_-- == 0) {
            fail("it has too many values");
        }
        const Head head = read_head(depth);
        if (has_failed()) {
            return {};
        }
        switch (head.major) {
            case positive:
                return head.argument;
            case negative:
                return -1 - Integer{head.argument};
            case byte_string:
                return Blob{string(head)};
            case text_string:
                return string(head);
            case array:
                return elements(head, depth);
            case map:
                return members(head, depth);
            case tag:
                return tagged(head.argument, value(depth + 1));
            default:
                return simple_value(head);
        }
    }

private:
    struct Head {
        Major major = simple;
        std::uint8_t info = 0;
        std::uint64_t argument = 0;
    };

    bool has_failed() const { return !problem_.empty(); }
    void fail(std::string_view problem) { problem_ = has_failed() ? problem_ : problem; }

    ByteView take(std::uint64_t size) {
        if (size > rest_.size()) {
            fail("it is cut short");
            return {};
        }
        const ByteView taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    Head read_head(std::size_t depth = 0) {
        if (depth > max_json_depth) {
            fail("it nests too deeply");
            return {};
        }
        const ByteView first = take(1);
        if (first.empty()) {
            return {};
        }
        Head head{.major = static_cast<Major>(byte_at(first, 0) >> 5),
                  .info = static_cast<std::uint8_t>(byte_at(first, 0) & 31)};
        head.argument = head.info < 24 ? head.info : 0;
        if (head.info >= 24 && head.info < 28) {
            for (const char byte : take(1U << (head.info - 24))) {
                head.argument = head.argument << 8 | static_cast<std::uint8_t>(byte);
            }
        } else if (head.info >= 28 && (head.info != indefinite || head.major < byte_string || head.major > map)) {
            fail("it is malformed");
        }
        return head;
    }

    /// Passes over the tags that leave a value as it is.
    Head read_untagged_head() {
        Head head = read_head();
        while (head.major == tag && head.argument != 2 && head.argument != 3) {
            head = read_head();
        }
        return head;
    }

    void check_key() {
        if (const Major major = next_major(); major == array || major == map) {
            fail("a key is an array or a map");
        }
    }

    bool has_more(const Head& head, std::size_t count) {
        if (head.info == indefinite && rest_.starts_with('\xFF')) {
            take(1);
            return false;
        }
        return !has_failed() && (head.info == indefinite || count < head.argument);
    }

    template <typename Visit>
    void for_each_chunk(const Head& head, const Visit& visit) {
        visit(take(head.argument));
        while (head.info == indefinite && has_more(head, 0)) {
            const Head chunk = read_head();
            if (chunk.major != head.major || chunk.info == indefinite) {
                fail("it is malformed");
            }
            visit(take(chunk.argument));
        }
    }

    Bytes string(const Head& head) {
        Bytes content;
        for_each_chunk(head, [&content](ByteView chunk) { content += chunk; });
        return content;
    }

    Array elements(const Head& head, std::size_t depth) {
        Array result;
        while (has_more(head, result.size())) {
            result.push_back(value(depth + 1));
        }
        return result;
    }

    Object members(const Head& head, std::size_t depth) {
        Object result;
        while (has_more(head, result.size())) {
            check_key();
            const Value key = value(depth + 1);
            is_exact_ = is_exact_ && key.get_if<std::string>() != nullptr;
            result.push_back({has_failed() ? "" : plain_text(key), value(depth + 1)});
        }
        return result;
    }

    Value tagged(std::uint64_t number, Value content) {
        constexpr std::size_t longest_integer = 15;
        is_exact_ = false;
        if (number != 2 && number != 3) {
            return content;
        }
        if (content.get_if<Blob>() == nullptr || content.text().size() > longest_integer) {
            return {};
        }
        Integer size = 0;
        for (const char byte : content.text()) {
            size = size << 8 | static_cast<std::uint8_t>(byte);
        }
        return number == 2 ? size : -1 - size;
    }

    Value simple_value(const Head& head) {
        switch (head.info) {
            case 20:
                return false;
            case 21:
                return true;
            case 22:
                return {};
            case 25:
                return from_half(head.argument);
            case 26:
                return double{std::bit_cast<float>(static_cast<std::uint32_t>(head.argument))};
            case 27:
                return std::bit_cast<double>(head.argument);
            default:
                is_exact_ = false;
                return {};
        }
    }

    ByteView rest_;
    std::size_t left_;  ///< How many more values it may make.
    std::string_view problem_;
    bool is_exact_ = true;
};

/// For a PathIndex or a QuerySearch.
struct CborPlace {
    template <typename Visit>
    void for_each_member(const Visit& visit) const {
        Reader reader(bytes);
        reader.walk(map, [&] {
            const std::string key = plain_text(reader.value_within(max_cbor_values));
            return visit(key, {reader.take_value()});
        });
    }

    template <typename Visit>
    void for_each_child(const Visit& visit) const {
        Reader reader(bytes);
        reader.walk(array, [&] { return visit({reader.take_value()}); });
    }

    bool is_array() const { return Reader(bytes).next_major() == array; }
    std::size_t cost() const { return 1 + bytes.size() / 16; }

    std::optional<Value> scalar() const {
        const Major major = Reader(bytes).next_major();
        return major == array || major == map ? std::nullopt : std::optional(Reader(bytes).value(0));
    }

    ByteView bytes;
};

void append_head(Bytes& out, Major major, std::uint64_t argument, bool is_float = false) {
    const int size_code = is_float || argument >> 32 != 0 ? 3 : argument >> 16 != 0 ? 2 : argument >> 8 != 0 ? 1 : 0;
    const bool is_immediate = !is_float && argument < 24;
    out += static_cast<char>(major << 5 | (is_immediate ? static_cast<int>(argument) : 24 + size_code));
    for (int shift = 8 << size_code; !is_immediate && shift > 0; shift -= 8) {
        out += static_cast<char>(argument >> (shift - 8));
    }
}

void append_cbor(Bytes& out, const Value& value) {
    if (const auto* whole = value.get_if<Integer>()) {
        const Integer size = *whole < 0 ? -1 - *whole : *whole;
        if (size >> 64 != 0) {
            throw ValueError(quote_value(value) + " does not fit in a CBOR integer");
        }
        append_head(out, *whole < 0 ? negative : positive, static_cast<std::uint64_t>(size));
    } else if (const auto* real = value.get_if<double>()) {
        append_head(out, simple, std::bit_cast<std::uint64_t>(*real), true);
    } else if (value.get_if<Array>() != nullptr) {
        append_head(out, array, value.elements().size());
        for (const Value& element : value.elements()) {
            append_cbor(out, element);
        }
    } else if (value.get_if<Object>() != nullptr) {
        append_head(out, map, value.members().size());
        for (const auto& [key, member] : value.members()) {
            append_cbor(out, key);
            append_cbor(out, member);
        }
    } else if (value.is_null() || value.get_if<bool>() != nullptr) {
        append_head(out, simple, value.is_null() ? 22 : value.is_true() ? 21 : 20);
    } else {
        const std::string content = plain_text(value);
        append_head(out, value.get_if<Blob>() == nullptr && is_utf8(content) ? text_string : byte_string,
                    content.size());
        out += content;
    }
}

}  // namespace

CborDocument parse_cbor(ByteView bytes) {
    Reader reader(bytes);
    Value root = reader.value(0);
    return {.root = reader.problem().empty() ? std::move(root) : Value(),
            .problem = reader.problem(),
            .is_exact = reader.is_exact()};
}

struct CborView::Index {
    explicit Index(CborPlace document) : root(document), plain(document) {}

    std::optional<CborPlace> find(const JsonPath& path) {
        has_given_up = false;
        if (path.query() == nullptr) {
            return plain.find(path);
        }
        QuerySearch<CborPlace> search(root, 2 * root.bytes.size());  // A value can take half as many bytes as in JSON.
        const std::optional<CborPlace> found = search.first(*path.query());
        has_given_up = search.has_given_up();
        return found;
    }

    CborPlace root;
    PathIndex<CborPlace> plain;
    bool has_given_up = false;  ///< In the last search.
};

CborView::CborView(ByteView bytes) {
    Reader reader(bytes);
    reader.skip(0);
    problem_ = reader.problem();
    index_ = problem_.empty() ? std::make_unique<Index>(CborPlace{bytes}) : nullptr;
}

CborView::~CborView() = default;

bool CborView::read_within(const JsonPath& path, Value& out, std::size_t most_values) {
    const std::optional<CborPlace> place = index_ ? index_->find(path) : std::nullopt;
    Reader reader(place ? place->bytes : "", most_values);
    out = reader.value(0);
    if (!reader.problem().empty()) {
        out = {};
    }
    return place ? reader.problem().empty() : !index_ || !index_->has_given_up;
}

Walk CborView::for_each_element(const JsonPath& path, const ElementVisitor& visit, std::size_t most_values) {
    const std::optional<CborPlace> place = index_ ? index_->find(path) : std::nullopt;
    Reader reader(place ? place->bytes : "");
    return reader.walk(array, [&] {
        Value element = reader.value_within(most_values);
        return reader.problem().empty() && visit(element);
    });
}

Bytes to_cbor(const Value& value) {
    Bytes out;
    append_cbor(out, value);
    return out;
}

}  // namespace groundgate::accessors
