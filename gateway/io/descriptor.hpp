#pragma once

#include <memory>

#include "gateway/io/channel.hpp"

namespace groundgate::gateway {

/// Owns a file descriptor that does not block, and waits on it.
class Descriptor {
public:
    explicit Descriptor(EventLoop& loop) : loop_(loop) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(); }

    /// Takes what open() or socket() returned. Throws std::system_error, also if that failed.
    void adopt(int descriptor);
    void close();
    /// -1 while closed.
    int get() const;

    void when_readable(Callback ready);
    void when_writable(Callback ready);

private:
    struct State;

    EventLoop& loop_;
    std::shared_ptr<State> state_;
};

/// Throws std::system_error for a system call that returned -1.
void check_call(long result, const char* what);
/// For the result of read() or write() on `bytes`.
Transfer transfer_of(long result, accessors::ByteView bytes);

}  // namespace groundgate::gateway
