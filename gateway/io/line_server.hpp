#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "gateway/io/socket.hpp"

namespace groundgate::gateway {

/// Answers each line from a caller with one line. A caller is not read again until it has taken its answer.
class LineServer {
public:
    using Respond = std::function<void(const std::string& line)>;
    /// May respond later.
    using Handler = std::function<void(std::string_view line, const Socket& caller, const Respond& respond)>;

    static constexpr std::size_t most_callers = 64;
    static constexpr std::size_t longest_line = std::size_t{128} << 10;

    explicit LineServer(Handler handler) : handler_(std::move(handler)) {}

    void serve(std::unique_ptr<Socket> socket);

private:
    struct Caller {
        std::unique_ptr<Socket> socket;
        std::string input;
        std::string output;
    };
    using CallerPointer = std::shared_ptr<Caller>;

    void read(const CallerPointer& caller);
    void write(const CallerPointer& caller);
    Callback later(void (LineServer::*step)(const CallerPointer&), const CallerPointer& caller);

    Handler handler_;
    std::set<CallerPointer> callers_;
};

}  // namespace groundgate::gateway
