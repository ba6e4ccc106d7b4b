#include "gateway/api/repeats.hpp"

#include <utility>

namespace groundgate::gateway::api {

HttpServer::Respond Repeats::admit(const std::string& nonce, HttpServer::Respond respond) {
    if (const auto found = exchanges_.find(nonce); found != exchanges_.end()) {
        constexpr std::size_t most_waiting = 16;
        Exchange& exchange = *found->second;
        if (exchange.response) {
            respond(*exchange.response);
        } else if (exchange.waiting.size() < most_waiting) {
            exchange.waiting.push_back(std::move(respond));
        } else {
            respond({429, R"({"error":"It has been repeated too often"})", "application/json"});
        }
        return nullptr;
    }
    if (by_age_.size() == most_nonces) {
        exchanges_.erase(by_age_.front());
        by_age_.pop_front();
    }
    const auto exchange = exchanges_[by_age_.emplace_back(nonce)] = std::make_shared<Exchange>();
    exchange->waiting.push_back(std::move(respond));
    return [exchange](const HttpResponse& response) {
        exchange->response = response;
        for (const HttpServer::Respond& waiter : std::exchange(exchange->waiting, {})) {
            waiter(response);
        }
    };
}

}  // namespace groundgate::gateway::api
