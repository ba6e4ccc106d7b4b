#include "gateway/hosts/host_context.hpp"

#include "accessors/text.hpp"

namespace groundgate::gateway {

void HostStatus::note_process(int id) {
    const std::scoped_lock lock(mutex_);
    process_ = id;
    starts_ += id != 0 ? 1 : 0;
}

void HostStatus::note_failure(const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    ++failures_;
    last_failure_ = problem;
    failed_at_ = wall_time();
}

void HostStatus::say(Level level, std::string_view text) {
    constexpr std::size_t longest_line = 2000;
    const std::scoped_lock lock(mutex_);
    if (Throttle& throttle = level == Level::error ? errors_ : remarks_; throttle.admit()) {
        log_(level, fmt::format("{}: {}{}", name_, accessors::printable(text, longest_line), throttle.note()));
    }
}

accessors::Value HostStatus::describe() const {
    using accessors::Value;
    const std::scoped_lock lock(mutex_);
    return accessors::Object{{"name", name_},
                             {"pid", process_ != 0 ? Value(process_) : Value()},
                             {"starts", starts_},
                             {"failures", failures_},
                             {"last_failure", last_failure_},
                             {"failed_at", failures_ > 0 ? Value(seconds_of(failed_at_)) : Value()}};
}

std::shared_ptr<HostStatus> HostContext::add_status(std::string name) {
    auto status = std::make_shared<HostStatus>(std::move(name), log_);
    const std::scoped_lock lock(mutex_);
    std::erase_if(statuses_, [](const auto& own) { return own.expired(); });
    statuses_.push_back(status);
    return status;
}

accessors::Array HostContext::describe() {
    const std::scoped_lock lock(mutex_);
    accessors::Array all;
    for (const auto& own : statuses_) {
        if (const auto status = own.lock()) {
            all.push_back(status->describe());
        }
    }
    return all;
}

}  // namespace groundgate::gateway
