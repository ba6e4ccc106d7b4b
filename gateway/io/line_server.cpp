#include "gateway/io/line_server.hpp"

#include <utility>

#include "accessors/text.hpp"

namespace groundgate::gateway {

void LineServer::serve(std::unique_ptr<Socket> socket) {
    if (callers_.size() < most_callers) {
        const CallerPointer caller = std::make_shared<Caller>(Caller{.socket = std::move(socket)});
        callers_.insert(caller);
        read(caller);
    }
}

Callback LineServer::later(void (LineServer::*step)(const CallerPointer&), const CallerPointer& caller) {
    return [this, step, weak = std::weak_ptr(caller)] { (this->*step)(weak.lock()); };
}

void LineServer::read(const CallerPointer& caller) {
    std::string& input = caller->input;
    const Transfer transfer = input.find('\n') == std::string::npos ? caller->socket->read() : Transfer{};
    const std::size_t end = input.append(transfer.bytes).find('\n');
    if (end != std::string::npos) {
        const std::string line = input.substr(0, end);
        input.erase(0, end + 1);
        handler_(accessors::trim(line), *caller->socket,
                 [this, weak = std::weak_ptr(caller)](const std::string& answer) {
                     if (const CallerPointer waiting = weak.lock()) {
                         waiting->output = answer + "\n";
                         waiting->socket->when_writable(later(&LineServer::write, waiting));
                     }
                 });
    } else if (!transfer.failure.empty() || input.size() > longest_line) {
        callers_.erase(caller);
    } else {
        caller->socket->when_readable(later(&LineServer::read, caller));
    }
}

void LineServer::write(const CallerPointer& caller) {
    const Transfer transfer = caller->socket->write(caller->output);
    caller->output.erase(0, transfer.bytes.size());
    if (!transfer.failure.empty()) {
        callers_.erase(caller);
    } else if (caller->output.empty()) {
        read(caller);
    } else {
        caller->socket->when_writable(later(&LineServer::write, caller));
    }
}

}  // namespace groundgate::gateway
