#pragma once

#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "accessors/bytes.hpp"

namespace groundgate::protocols {

using accessors::Bytes;
using accessors::ByteView;

enum class DropReason {
    no_sync,     ///< Bytes before the next sync pattern.
    bad_length,  ///< A length field that no frame can have.
    too_large,   ///< A frame over the built-in cap.
    empty,       ///< A frame with no packet in it.
    orphaned,    ///< Bytes left over when the stream ended or fell out of step.
};
inline constexpr std::array<std::string_view, 5> drop_reason_names{"no_sync", "bad_length", "too_large", "empty",
                                                                   "orphaned"};

inline std::string_view name_of(DropReason reason) {
    return drop_reason_names[static_cast<std::size_t>(reason)];
}

struct Frame {
    std::size_t size;  ///< From the first byte offered.
    ByteView packet;   ///< What the frame carries.
};

struct NeedMore {};

struct Drop {
    std::size_t size;  ///< Above 0, so the caller always advances.
    DropReason reason;
    bool out_of_step = false;  ///< Nothing tells where the next frame starts; only a new connection can.
    std::string detail;        ///< What was received and what was expected, where there is more to say.
};

using Scan = std::variant<Frame, NeedMore, Drop>;

/// One layer between bytes and packets. The caller owns the buffer, the socket and the counters.
class Protocol {
public:
    virtual ~Protocol() = default;

    /// Judges the front of `pending`, which is not empty. A length over the maximum is a Drop, never a NeedMore.
    [[nodiscard]] virtual Scan scan(ByteView pending) const = 0;

    /// The first pass of writing: fills in what lies inside the packet.
    virtual void edit(Bytes& packet) const = 0;
    /// The second pass: adds what lies around it.
    virtual void wrap(Bytes& bytes) const = 0;
};

/// Arguments that describe no protocol, or a packet that a protocol cannot write.
class ProtocolError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A protocol that exists elsewhere, in COSMOS or in the plugin's own code, but not here.
class UnsupportedProtocol : public ProtocolError {
public:
    using ProtocolError::ProtocolError;
};

}  // namespace groundgate::protocols
