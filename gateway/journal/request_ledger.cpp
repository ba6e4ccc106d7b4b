#include "gateway/journal/request_ledger.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"

namespace groundgate::gateway {

using accessors::Value;

RequestNote RequestNote::from_json(const Value& json) {
    const auto text_of = [&json](std::string_view key) { return std::string(json[key].text()); };
    return {.name = {text_of("stream"), StreamId::parse(json["id"].text())},
            .target = text_of("target"),
            .user = text_of("user"),
            .text = text_of("text"),
            .result = json["result"].is_null() ? std::nullopt : std::optional(text_of("result"))};
}

std::string RequestNote::to_json() const {
    constexpr std::size_t usual_size = 256;
    std::string json;
    json.reserve(usual_size);
    accessors::append_json_text(json += R"({"stream":)", name.stream);
    accessors::append_json_text(json += R"(,"id":)", name.id.text());
    accessors::append_json_text(json += R"(,"target":)", target);
    accessors::append_json_text(json += R"(,"user":)", user);
    accessors::append_json_text(json += R"(,"text":)", text);
    accessors::append_json(json += R"(,"result":)", result ? Value(*result) : Value());
    json += '}';
    return json;
}

void RequestLedger::note(const RequestName& name, const std::optional<std::string>& result) {
    // More than can be unacked at once: those being read, those queued for a link, and those in the outbox.
    constexpr std::size_t most_requests = 32768;
    constexpr std::size_t most_result_bytes = std::size_t{8} << 20;
    StreamId& newest = newest_[name.stream];
    newest = std::max(newest, name.id);
    const auto [entry, is_new] = results_.try_emplace(name);
    if (is_new) {
        by_age_.push_back(entry);
    }
    if (result && !entry->second) {
        entry->second = result;
        result_bytes_ += result->size();
    }
    for (; by_age_.size() > most_requests || result_bytes_ > most_result_bytes; by_age_.pop_front()) {
        result_bytes_ -= by_age_.front()->second.value_or("").size();
        results_.erase(by_age_.front());
    }
}

RequestLedger::Recollection RequestLedger::recall(const RequestName& name) const {
    const auto newest = newest_.find(name.stream);
    if (newest == newest_.end() || name.id > newest->second) {
        return {Knowledge::none};
    }
    const auto entry = results_.find(name);
    if (entry == results_.end()) {
        return {Knowledge::forgotten};
    }
    return {entry->second ? Knowledge::answered : Knowledge::begun, entry->second.value_or("")};
}

}  // namespace groundgate::gateway
