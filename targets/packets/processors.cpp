#include "targets/packets/processors.hpp"

#include <algorithm>
#include <cmath>

#include "targets/model/plugin_code.hpp"

namespace groundgate::targets {
namespace {

bool is_less(const Value& left, const Value& right) {
    return std::is_lt(compare_numbers(left, right));
}

void update_watermarks(Value& results, const Value& sample) {
    if (Value& high = results.member("HIGH_WATER"); high.is_null() || is_less(high, sample)) {
        high = sample;
    }
    if (Value& low = results.member("LOW_WATER"); low.is_null() || is_less(sample, low)) {
        low = sample;
    }
}

Value statistics_of(const std::deque<Value>& samples) {
    const auto count = static_cast<long double>(samples.size());
    long double sum = 0;
    for (const Value& sample : samples) {
        sum += *sample.to_double();
    }
    long double squares = 0;
    for (const Value& sample : samples) {
        squares += (*sample.to_double() - sum / count) * (*sample.to_double() - sum / count);
    }
    return Object{{"MIN", *std::ranges::min_element(samples, is_less)},
                  {"MAX", *std::ranges::max_element(samples, is_less)},
                  {"MEAN", static_cast<double>(sum / count)},
                  {"STDDEV", samples.size() > 1 ? static_cast<double>(std::sqrt(squares / (count - 1))) : 0.0}};
}

}  // namespace

const Value& ProcessorMemory::update(const Packet& packet, PacketBytes& bytes, Receipt receipt) {
    receipt.processed = &results_;
    const PacketReader reader(packet, bytes, &receipt);
    for (const Processor& processor : packet.processors) {
        if (processor.code) {
            Value results = receipt.runner != nullptr ? receipt.runner->process(*processor.code) : Value();
            results_.member(processor.name) = results.is_null() ? Value(false) : std::move(results);
            histories_.erase(processor.name);
            continue;
        }
        History& history = histories_[processor.name];
        if (std::string signature =
                fmt::format("{} {} {}", processor.input.name, processor.input.converted, processor.samples);
            signature != history.signature) {
            history = {.signature = std::move(signature)};
            results_.member(processor.name) = Object{};
        }
        Value sample = reader.read(processor.input);
        if (!sample.is_number() || std::isnan(*sample.to_double())) {
            continue;
        }
        if (processor.is_watermark()) {
            update_watermarks(results_.member(processor.name), sample);
        } else if (std::isfinite(*sample.to_double())) {
            if (history.samples.size() == processor.samples) {
                history.samples.pop_front();
            }
            history.samples.push_back(std::move(sample));
            results_.member(processor.name) = statistics_of(history.samples);
        }
    }
    return results_;
}

}  // namespace groundgate::targets
