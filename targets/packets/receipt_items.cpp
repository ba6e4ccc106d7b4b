#include "targets/packets/receipt_items.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "accessors/value_text.hpp"

namespace groundgate::targets {

void ReceiptItems::TimeText::set(Time new_time) {
    if (new_time.nanoseconds == time.nanoseconds && seconds_size > 0) {
        return;
    }
    time = new_time;
    formatted_text.clear();

    // A double tells microseconds apart, so these digits are the float's, at a fraction of the cost.
    constexpr std::int64_t million = 1'000'000;
    const std::int64_t microseconds =
        std::chrono::floor<std::chrono::microseconds>(std::chrono::nanoseconds(time.nanoseconds)).count();
    fixed_seconds.clear();
    (fixed_seconds += microseconds < 0 ? "-" : "").append_integer(std::abs(microseconds) / million);
    fixed_seconds.append_at_most(7, [fraction = std::abs(microseconds) % million](char* out) {
        std::to_chars(out, out + 7, million + fraction);
        *out = '.';
        return out + 7;
    });
    const std::string_view fixed = fixed_seconds.view();
    seconds_size = std::max(fixed.find_last_not_of('0') + 1, fixed.size() - 5);
}

std::string_view ReceiptItems::TimeText::formatted() const {
    if (formatted_text.view().empty()) {
        append_time(formatted_text, time, accessors::TimeStyle::formatted);
    }
    return formatted_text.view();
}

void ReceiptItems::set(Time packet_time, const Receipt& receipt) {
    packet_time_.set(packet_time);
    received_time_.set(receipt.time);
    count_ = receipt.count;
}

Value ReceiptItems::raw(std::string_view name) const {
    const TimeText& time = name.starts_with("PACKET_") ? packet_time_ : received_time_;
    if (name == "PACKET_TIMESECONDS" || name == "RECEIVED_TIMESECONDS") {
        return accessors::parse_number(time.seconds());
    }
    if (name == "PACKET_TIMEFORMATTED" || name == "RECEIVED_TIMEFORMATTED") {
        return time.formatted();
    }
    return name == "RECEIVED_COUNT" ? Value(count_) : Value();
}

Value ReceiptItems::formatted(std::string_view name) const {
    return name == "PACKET_TIMESECONDS"     ? Value(packet_time_.fixed_seconds.view())
           : name == "RECEIVED_TIMESECONDS" ? Value(received_time_.fixed_seconds.view())
                                            : Value();
}

void ReceiptItems::append_raw(accessors::TextBuffer& out) const {
    (out += R"("PACKET_TIMESECONDS":)") += packet_time_.seconds();
    (out += R"(,"PACKET_TIMEFORMATTED":")") += packet_time_.formatted();
    (out += R"(","RECEIVED_TIMESECONDS":)") += received_time_.seconds();
    (out += R"(,"RECEIVED_TIMEFORMATTED":")") += received_time_.formatted();
    (out += R"(","RECEIVED_COUNT":)").append_integer(static_cast<std::int64_t>(count_));
}

void ReceiptItems::append_formatted(accessors::TextBuffer& out) const {
    (out += R"(,"PACKET_TIMESECONDS__F":")") += packet_time_.fixed_seconds.view();
    ((out += R"(","RECEIVED_TIMESECONDS__F":")") += received_time_.fixed_seconds.view()) += '"';
}

}  // namespace groundgate::targets
