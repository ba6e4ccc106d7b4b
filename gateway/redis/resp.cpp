#include "gateway/redis/resp.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>
#include <hiredis/hiredis.h>

namespace groundgate::gateway {
namespace {

void append_header(std::string& out, char kind, std::size_t size) {
    std::array<char, 24> header{kind};
    char* end = std::to_chars(header.data() + 1, header.data() + 21, size).ptr;
    *end++ = '\r';
    *end++ = '\n';
    out.append(header.data(), end - header.data());
}

}  // namespace

void append_word_count(accessors::TextBuffer& out, std::size_t count) {
    (out += '*').append_integer(static_cast<std::int64_t>(count));
    out += "\r\n";
}

void append_word(accessors::TextBuffer& out, std::string_view word) {
    (out += '$').append_integer(static_cast<std::int64_t>(word.size()));
    ((out += "\r\n") += word) += "\r\n";
}

[[gnu::flatten]] void append_word(accessors::TextBuffer& out, std::int64_t number) {
    const fmt::format_int digits(number);
    append_word(out, {digits.data(), digits.size()});
}

void append_word(std::string& out, std::string_view word) {
    append_header(out, '$', word.size());
    out += word;
    out += '\r';
    out += '\n';
}

void append_words(std::string& out, Words words) {
    for (const std::string_view word : words) {
        append_word(out, word);
    }
}

void append_request(std::string& out, std::span<const std::string_view> words) {
    append_header(out, '*', words.size());
    for (const std::string_view word : words) {
        append_word(out, word);
    }
}

void append_request(std::string& out, Words words) {
    append_request(out, std::span(words.begin(), words.size()));
}

std::string request(Words words) {
    std::string out;
    append_request(out, words);
    return out;
}

bool Reply::is_nil() const {
    return reply_ == nullptr || reply_->type == REDIS_REPLY_NIL;
}

bool Reply::is_error() const {
    return reply_ != nullptr && reply_->type == REDIS_REPLY_ERROR;
}

bool Reply::is_passing_error() const {
    constexpr std::array<std::string_view, 10> codes{"OOM",         "LOADING",    "READONLY",   "MISCONF",
                                                     "BUSY",        "MASTERDOWN", "NOREPLICAS", "EXECABORT",
                                                     "CLUSTERDOWN", "UNBLOCKED"};
    return is_error() && std::ranges::count(codes, text().substr(0, text().find(' '))) > 0;
}

std::string_view Reply::text() const {
    return reply_ != nullptr && reply_->str != nullptr ? std::string_view(reply_->str, reply_->len) : "";
}

std::int64_t Reply::integer() const {
    return reply_ != nullptr && reply_->type == REDIS_REPLY_INTEGER ? reply_->integer : 0;
}

std::size_t Reply::size() const {
    return reply_ != nullptr && reply_->type == REDIS_REPLY_ARRAY ? reply_->elements : 0;
}

Reply Reply::operator[](std::size_t index) const {
    return Reply(index < size() ? reply_->element[index] : nullptr);
}

[[gnu::flatten]] Reply Reply::field(std::string_view name) const {
    for (std::size_t index = 0; index < size(); index += 2) {
        if ((*this)[index].text() == name) {
            return (*this)[index + 1];
        }
    }
    return Reply();
}

accessors::Value Reply::to_value() const {
    if (is_nil()) {
        return {};
    }
    if (reply_->type != REDIS_REPLY_ARRAY) {
        return reply_->type == REDIS_REPLY_INTEGER ? accessors::Value(integer()) : accessors::Value(text());
    }
    accessors::Array elements;
    for (std::size_t index = 0; index < size(); ++index) {
        elements.push_back((*this)[index].to_value());
    }
    return elements;
}

}  // namespace groundgate::gateway
