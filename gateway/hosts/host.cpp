#include "gateway/hosts/host.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using accessors::Value;

namespace {

constexpr std::size_t longest_error = 1000;
/// Limits the memory for one message, since each JSON value takes 48 bytes once it is parsed.
constexpr std::size_t most_message_values = std::size_t{2} << 20;
constexpr std::size_t slice_bytes = std::size_t{64} << 10;

}  // namespace

Host::Host(const Launch& launch, std::shared_ptr<HostStatus> status, Handler on_call)
    : status_(std::move(status)), on_call_(std::move(on_call)) {
    failure_ = failure_from([&] { process_ = std::make_unique<ChildProcess>(launch); });
    has_ended_ = !process_;
    status_->note_process(process_ ? process_->id() : 0);
}

std::int64_t Host::call(Value message, Limit limit, Handler on_answer) {
    message.member("id") = ++last_id_;
    calls_.emplace(last_id_, Call{std::string(message["call"].text()), Clock::now(), limit, std::move(on_answer)});
    if (limit.is_strict && !has_ended_) {
        process_->kill_at(Clock::now() + limit.time + limit.last_words);
    }
    tell(message);
    return last_id_;
}

void Host::answer(const Value& call_id, Value answer) {
    if (!call_id.is_null()) {
        answer.member("answer") = call_id;
        tell(answer);
    }
}

void Host::tell(const Value& message) {
    if (unsent_.size() - sent_ > most_message_bytes) {
        end("it does not read what it is sent");
    }
    if (!has_ended_) {
        accessors::append_json(unsent_, message);
        unsent_ += '\n';
        flush();
    }
}

void Host::flush() {
    if (has_ended_ || unsent_.empty()) {
        return;
    }
    const ssize_t size = ::send(process_->channel(), unsent_.data() + sent_, unsent_.size() - sent_, MSG_NOSIGNAL);
    // If the child has gone, the bytes are dropped. receive() notices that, once it has read the child's last messages.
    sent_ = size >= 0 ? sent_ + size : errno == EAGAIN || errno == EINTR ? sent_ : unsent_.size();
    if (sent_ > unsent_.size() / 2) {
        unsent_.erase(0, std::exchange(sent_, 0));
        accessors::shrink_if_large(unsent_);
    }
}

void Host::receive() {
    if (has_ended_) {
        return;
    }
    std::array<char, slice_bytes> slice;
    const ssize_t size = ::read(process_->channel(), slice.data(), slice.size());
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) {
        end_as_gone();
    }
    received_.append(slice.data(), std::max<ssize_t>(size, 0));
    // A handler may make a call and wait for it, which comes back here.
    while (!has_ended_ && (searched_ = received_.find('\n', searched_)) != std::string::npos) {
        const std::size_t start = std::exchange(dispatched_, ++searched_);
        dispatch(std::string_view(received_).substr(start, searched_ - start));
    }
    received_.erase(0, std::exchange(dispatched_, 0));
    accessors::shrink_if_large(received_);
    searched_ = received_.size();
    if (received_.size() > most_message_bytes) {
        end(fmt::format("it sent a line of over {} MiB", most_message_bytes >> 20));
    }
}

void Host::dispatch(std::string_view line) {
    const Value message = accessors::parse_json_within(line, most_message_values).value_or(Value());
    const std::string_view name = message["call"].text();
    if (!message["answer"].is_null()) {
        if (auto call = calls_.extract(message["answer"].integer()); call && overdue_.empty()) {
            if (call.mapped().limit.is_strict) {
                process_->kill_at(std::nullopt);
            }
            call.mapped().on_answer(message);
        }
    } else if (name == "log") {
        const std::string_view level = message["level"].text();
        if (level == "failure") {
            status_->note_failure(accessors::printable(message["text"].text(), longest_error));
        }
        status_->say(level == "error" || level == "failure" ? Level::error
                     : level == "warn"                      ? Level::warn
                                                            : Level::info,
                     message["text"].text());
    } else if (name == "failed") {
        end(overdue_.empty() ? error_in(message) : fmt::format("{}: {}", error_in(message), overdue_));
    } else if (name.empty()) {
        end(fmt::format("it sent what is no message, '{}'; a program may print only to standard error",
                        accessors::printable(accessors::trim(line), 80)));
    } else if (overdue_.empty()) {
        on_call_(message);
    }
}

bool Host::read_printed() {
    constexpr std::size_t longest_line = 4096;
    std::array<char, slice_bytes> slice;
    const ssize_t size = process_ && can_print_ ? ::read(process_->standard_error(), slice.data(), slice.size()) : 0;
    can_print_ = size != 0;
    printed_.append(slice.data(), std::max<ssize_t>(size, 0));
    printed_ += !can_print_ || printed_.size() - (printed_.rfind('\n') + 1) > longest_line ? "\n" : "";
    std::size_t start = 0;
    for (std::size_t end = 0; (end = printed_.find('\n', start)) != std::string::npos; start = end + 1) {
        if (const std::string_view line = accessors::trim(std::string_view(printed_).substr(start, end - start));
            !line.empty()) {
            status_->say(Level::info, last_printed_ = line);
        }
    }
    printed_.erase(0, start);
    return can_print_;
}

Instant Host::deadline_of(const Call& call) const {
    return !call.limit.counts_from_progress ? call.made_at + call.limit.time
           : is_held_back_                  ? Instant::max()
                                            : std::max(call.made_at, progress_at_) + call.limit.time;
}

std::optional<Instant> Host::deadline() const {
    Instant first = overdue_.empty() ? Instant::max() : kill_at_;
    for (const auto& [id, call] : calls_) {
        first = overdue_.empty() ? std::min(first, deadline_of(call)) : first;
    }
    return has_ended_ || first == Instant::max() ? std::nullopt : std::optional(first);
}

void Host::enforce_limits(Instant now) {
    if (deadline().value_or(Instant::max()) > now) {
        return;
    }
    // The gateway itself may have been stalled, and the answer be waiting.
    receive();
    if (!overdue_.empty()) {
        end(overdue_);
    }
    for (auto call = calls_.begin(); !has_ended_ && overdue_.empty() && call != calls_.end(); ++call) {
        if (deadline_of(call->second) <= now) {
            overdue_ = fmt::format("{} took over {:.2g} s", call->second.name, to_seconds(call->second.limit.time));
            kill_at_ = deadline_of(call->second) + call->second.limit.last_words;
            process_->signal(SIGALRM);
        }
    }
}

void Host::hold_back(bool is_held_back) {
    if (std::exchange(is_held_back_, is_held_back) && !is_held_back) {
        note_progress(Clock::now());
    }
}

bool Host::exchange_until(const std::function<bool()>& is_done, Instant deadline) {
    bool is_last = false;
    while (!has_ended_ && !is_done() && !is_last) {
        const Instant now = Clock::now();
        is_last = now >= deadline;
        const Instant wake_at =
            std::clamp(std::min(deadline, this->deadline().value_or(deadline)), now, now + host_load_time);
        std::array<pollfd, 2> waits{
            {{.fd = process_->channel(), .events = static_cast<short>(POLLIN | (has_unsent() ? POLLOUT : 0))},
             {.fd = can_print_ ? process_->standard_error() : -1, .events = POLLIN}}};
        ::poll(waits.data(), waits.size(),
               static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wake_at - now).count()));
        flush();
        if (waits[1].revents != 0) {
            read_printed();
        }
        if (waits[0].revents != 0) {
            receive();
        }
        enforce_limits(Clock::now());
    }
    return is_done();
}

void Host::end_as_gone() {
    const std::string ending = process_->kill();
    read_printed();
    end(!overdue_.empty()
            ? overdue_
            : fmt::format("its process {}{}{}", ending, last_printed_.empty() ? "" : "; it last printed: ",
                          accessors::printable(last_printed_, longest_error)));
}

void Host::end(std::string_view reason) {
    if (!std::exchange(has_ended_, true)) {
        failure_ = reason;
        process_->kill();
        status_->note_process(0);
    }
}

Value answer_from(const std::function<Value()>& work) {
    Value answer;
    if (const std::string failure = failure_from([&] { answer = accessors::Object{{"value", work()}}; });
        !failure.empty()) {
        answer = accessors::Object{{"error", failure}};
    }
    return answer;
}

accessors::Bytes bytes_in(const Value& message, std::string_view key) {
    auto bytes =
        message[key].get_if<std::string>() != nullptr ? accessors::from_hex(message[key].text()) : std::nullopt;
    if (!bytes || bytes->size() > accessors::max_packet_bytes) {
        throw std::runtime_error(
            fmt::format("'{}' must be at most {} bytes, in hexadecimal", key, accessors::max_packet_bytes));
    }
    return std::move(*bytes);
}

std::vector<std::string> words_in(const Value& list) {
    std::vector<std::string> words(list.elements().size());
    std::ranges::transform(list.elements(), words.begin(), &Value::text);
    return words;
}

std::string error_in(const Value& answer) {
    const Value& error = answer["error"];
    const std::string text = error.is_null() ? "" : accessors::printable(plain_text(error), longest_error);
    return text.empty() && !error.is_null() ? "it gave an error with no words" : text;
}

}  // namespace groundgate::gateway
