#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "accessors/bytes.hpp"
#include "tools/bench/waiting.hpp"

namespace groundgate::bench {

/// A TCP socket on loopback that blocks, which is the cheapest way to keep time. Failures throw std::runtime_error.
class Wire {
public:
    /// On a free port.
    static Wire listen();
    static Wire connect(std::uint16_t port);

    Wire(Wire&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Wire& operator=(Wire&&) = delete;
    ~Wire();

    std::uint16_t port() const;
    bool is_readable(Duration timeout = {}) const;
    Wire accept() const;

    void send(accessors::ByteView bytes) const;
    /// Waits for some bytes. They are valid until this thread next receives.
    accessors::ByteView receive() const;
    /// Waits until what has come ends with `end`.
    std::string receive_through(std::string_view end) const;

private:
    explicit Wire(int descriptor);
    /// False if the time ran out.
    bool is_ready(short event, Duration timeout) const;
    void await(short event) const;

    int descriptor_;
};

}  // namespace groundgate::bench
