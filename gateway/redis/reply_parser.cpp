#include "gateway/redis/reply_parser.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <hiredis/hiredis.h>

namespace groundgate::gateway {
namespace {

std::pmr::polymorphic_allocator<> allocator_of(const redisReadTask* task) {
    return &static_cast<ReplyParser::Arena*>(task->privdata)->memory;
}

redisReply* add_reply(const redisReadTask* task, int type) {
    auto* reply = allocator_of(task).new_object<redisReply>();
    reply->type = type;
    if (task->parent != nullptr) {
        static_cast<redisReply*>(task->parent->obj)->element[task->idx] = reply;
    }
    return reply;
}

/// The types of their arguments differ between versions. Returning null makes the reader fail.
template <typename Functions>
Functions make_functions() {
    Functions functions{};
    functions.createString = [](const redisReadTask* task, char* text, std::size_t size) -> void* {
        redisReply* reply = add_reply(task, task->type);
        reply->str = allocator_of(task).allocate_object<char>(size + 1);
        reply->len = size;
        *std::copy_n(text, size, reply->str) = '\0';
        return reply;
    };
    functions.createArray = [](const redisReadTask* task, auto size) -> void* {
        constexpr std::size_t most_elements = std::size_t{1} << 26;
        if (std::cmp_greater(size, most_elements)) {
            return nullptr;
        }
        redisReply* reply = add_reply(task, REDIS_REPLY_ARRAY);
        reply->elements = size;
        reply->element = allocator_of(task).allocate_object<redisReply*>(reply->elements + 1);
        return reply;
    };
    functions.createInteger = [](const redisReadTask* task, long long number) -> void* {
        redisReply* reply = add_reply(task, REDIS_REPLY_INTEGER);
        reply->integer = number;
        return reply;
    };
    functions.createNil = [](const redisReadTask* task) -> void* { return add_reply(task, REDIS_REPLY_NIL); };
    functions.freeObject = [](void*) {};
    // These are of RESP3, which is never asked for.
    if constexpr (requires { functions.createBool; }) {
        functions.createBool = [](const redisReadTask*, int) -> void* { return nullptr; };
        functions.createDouble = [](const redisReadTask*, double, char*, std::size_t) -> void* { return nullptr; };
    }
    return functions;
}

}  // namespace

ReplyParser::ReplyParser() : reader_(nullptr, redisReaderFree) {
    reset();
}

void ReplyParser::reset() {
    static auto functions = make_functions<redisReplyObjectFunctions>();
    reader_.reset(redisReaderCreateWithFunctions(&functions));
    reader_->privdata = &arena_;
    has_given_reply_ = true;
    is_out_of_memory_ = false;
}

void ReplyParser::feed(std::string_view bytes) {
    fed_bytes_ += bytes.size();
    // The reader's own error code cannot tell this: it is "out of memory" too when our functions refuse a reply.
    is_out_of_memory_ = redisReaderFeed(reader_.get(), bytes.data(), bytes.size()) != REDIS_OK;
}

std::optional<Reply> ReplyParser::next() {
    if (std::exchange(has_given_reply_, false)) {
        arena_.memory.release();
        // hiredis would keep the room of a long reply until the next one.
        if (reader_->pos == reader_->len && std::exchange(fed_bytes_, 0) > accessors::max_idle_buffer_bytes) {
            reset();
            has_given_reply_ = false;
        }
    }
    void* reply = nullptr;
    try {
        has_given_reply_ = redisReaderGetReply(reader_.get(), &reply) == REDIS_OK && reply != nullptr;
    } catch (const std::bad_alloc&) {
        is_out_of_memory_ = true;
    }
    return has_given_reply_ ? std::optional(Reply(static_cast<const redisReply*>(reply))) : std::nullopt;
}

bool ReplyParser::has_failed() const {
    return is_out_of_memory_ || reader_->err != 0;
}

}  // namespace groundgate::gateway
