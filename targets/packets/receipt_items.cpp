#include "targets/packets/receipt_items.hpp"

#include <algorithm>
#include <chrono>

#include "accessors/value_text.hpp"

namespace groundgate::targets {

void ReceiptItems::TimeText::set(Time new_time) {
    if (new_time.nanoseconds == time.nanoseconds && !formatted.empty()) {
        return;
    }
    time = new_time;
    formatted.clear();
    append_time(formatted, time, accessors::TimeStyle::formatted);

    // A double tells microseconds apart, so these digits are the float's, at a fraction of the cost.
    constexpr std::int64_t million = 1'000'000;
    const std::int64_t microseconds =
        std::chrono::floor<std::chrono::microseconds>(std::chrono::nanoseconds(time.nanoseconds)).count();
    fixed_seconds = microseconds < 0 ? "-" : "";
    accessors::append_integer(fixed_seconds, std::abs(microseconds) / million);
    const std::size_t point = fixed_seconds.size();
    accessors::append_integer(fixed_seconds, million + std::abs(microseconds) % million);
    fixed_seconds[point] = '.';
    seconds.assign(fixed_seconds, 0, std::max(fixed_seconds.find_last_not_of('0'), point + 1) + 1);
}

void ReceiptItems::set(Time packet_time, const Receipt& receipt) {
    packet_time_.set(packet_time);
    received_time_.set(receipt.time);
    count_ = receipt.count;
}

void ReceiptItems::append_raw(std::string& out) const {
    out.append(R"("PACKET_TIMESECONDS":)").append(packet_time_.seconds);
    out.append(R"(,"PACKET_TIMEFORMATTED":")").append(packet_time_.formatted);
    out.append(R"(","RECEIVED_TIMESECONDS":)").append(received_time_.seconds);
    out.append(R"(,"RECEIVED_TIMEFORMATTED":")").append(received_time_.formatted);
    accessors::append_integer(out.append(R"(","RECEIVED_COUNT":)"), count_);
}

void ReceiptItems::append_formatted(std::string& out) const {
    out.append(R"(,"PACKET_TIMESECONDS__F":")").append(packet_time_.fixed_seconds);
    out.append(R"(","RECEIVED_TIMESECONDS__F":")").append(received_time_.fixed_seconds) += '"';
}

}  // namespace groundgate::targets
