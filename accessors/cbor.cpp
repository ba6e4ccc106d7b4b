#include "accessors/cbor.hpp"

#include <bit>
#include <cmath>

#include "accessors/json_path.hpp"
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
    Reader(ByteView bytes, CborDocument& document) : rest_(bytes), document_(document) {}

    Value value(std::size_t depth) {
        if (depth > max_json_depth || ++values_ > max_cbor_values) {
            fail(depth > max_json_depth ? "it nests too deeply" : "it has too many values");
        }
        const Head head = read_head();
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

    bool has_failed() const { return !document_.problem.empty(); }
    void fail(std::string_view problem) { document_.problem = has_failed() ? document_.problem : problem; }

    ByteView take(std::uint64_t size) {
        if (size > rest_.size()) {
            fail("it is cut short");
            return {};
        }
        const ByteView taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    Head read_head() {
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

    bool has_more(const Head& head, std::size_t count) {
        if (head.info == indefinite && rest_.starts_with('\xFF')) {
            take(1);
            return false;
        }
        return !has_failed() && (head.info == indefinite || count < head.argument);
    }

    Bytes string(const Head& head) {
        Bytes content(take(head.argument));
        while (head.info == indefinite && has_more(head, 0)) {
            const Head chunk = read_head();
            if (chunk.major != head.major || chunk.info == indefinite) {
                fail("it is malformed");
            }
            content += take(chunk.argument);
        }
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
            const Value key = value(depth + 1);
            if (key.get_if<Array>() != nullptr || key.get_if<Object>() != nullptr) {
                fail("a key is an array or a map");
            }
            document_.is_exact = document_.is_exact && key.get_if<std::string>() != nullptr;
            result.push_back({has_failed() ? "" : plain_text(key), value(depth + 1)});
        }
        return result;
    }

    Value tagged(std::uint64_t number, Value content) {
        constexpr std::size_t longest_integer = 15;
        document_.is_exact = false;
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
                document_.is_exact = false;
                return {};
        }
    }

    ByteView rest_;
    CborDocument& document_;
    std::size_t values_ = 0;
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
    CborDocument document;
    Value root = Reader(bytes, document).value(0);
    if (document.problem.empty()) {
        document.root = std::move(root);
    }
    return document;
}

Bytes to_cbor(const Value& value) {
    Bytes out;
    append_cbor(out, value);
    return out;
}

}  // namespace groundgate::accessors
