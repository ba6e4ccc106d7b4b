#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#include "accessors/bytes.hpp"
#include "accessors/field.hpp"
#include "accessors/value.hpp"

namespace groundgate::protocols {

using accessors::Bytes;
using accessors::ByteView;

inline constexpr auto max_frame = static_cast<std::int64_t>(accessors::max_packet_bytes);

enum class DropReason {
    no_sync,     ///< Bytes before the next sync pattern.
    bad_length,  ///< A length field that no frame can have.
    too_large,   ///< A frame over the built-in cap.
    empty,       ///< A frame with no packet in it.
    orphaned,    ///< Bytes left over when the stream ended or fell out of step.
    bad_crc,     ///< Only where that ends the connection. Otherwise the packet is delivered, with a Label that says so.
    unidentified,  ///< Bytes whose length only their definition could tell.
    ignored,       ///< By IGNORE_PACKET, or as being from another radio.
    bad_frame,     ///< A frame of a space link that fails its checks.
    incomplete,    ///< A part of a packet whose other frames are missing.
    no_room,       ///< Packets that could not be kept, on a link that must go on reading.
};

inline constexpr std::array<std::string_view, 11> drop_reason_names{
    "no_sync",      "bad_length", "too_large", "empty",      "orphaned", "bad_crc",
    "unidentified", "ignored",    "bad_frame", "incomplete", "no_room"};

inline std::string_view name_of(DropReason reason) {
    return drop_reason_names[static_cast<std::size_t>(reason)];
}

/// A phrase for operators, worded to follow "N bytes".
inline std::string_view meaning_of(DropReason reason) {
    constexpr std::array<std::string_view, drop_reason_names.size()> meanings{
        "that do not start with the sync pattern",
        "whose length field gives a size that no frame can have",
        "of a frame that is over the size limit",
        "of a frame with no packet in it",
        "of a frame that was unfinished when the connection ended or fell out of step",
        "of a frame that failed its CRC",
        "that match no definition, so that their length is not known",
        "of a packet that IGNORE_PACKET names, or from a port or sender that the link does not take",
        "of a frame that failed its checks",
        "of a packet whose other frames did not come",
        "of packets that the journal had no room for, while the link went on reading for its CLCWs"};
    return meanings[static_cast<std::size_t>(reason)];
}

struct Frame {
    std::size_t size;        ///< From the first byte offered.
    ByteView packet;         ///< What the frame carries.
    bool is_filler = false;  ///< It is empty, and the protocol allows that between frames.
};

struct NeedMore {};

struct Drop {
    std::size_t size;  ///< Above 0, so the caller always advances.
    DropReason reason;
    bool out_of_step = false;  ///< Nothing tells where the next frame starts; only a new connection can.
    std::string detail;        ///< What was received and what was expected, where there is more to say.
    ByteView bytes{};          ///< Those that are dropped. The stack sets this for its sink.
};

using Scan = std::variant<Frame, NeedMore, Drop>;

/// What is known of a packet besides its bytes. Its string views are valid only as long as those bytes are.
struct Label {
    std::string_view target;  ///< Empty if it has yet to be identified.
    std::string_view packet;
    std::optional<accessors::Time> time;  ///< When it was received, if that was at another station.
    bool stored = false;
    std::string_view extra;  ///< JSON.
    bool has_bad_crc = false;
    bool is_set_aside = false;  ///< It must not be identified as any packet.
    bool is_whole = false;      ///< It is a datagram or a frame, and not just any piece of a stream.
};

/// A packet that is being written. The functions may be empty.
struct Outgoing {
    Label label;
    std::function<std::optional<accessors::Field>(std::string_view item_name)> field_of;
    std::function<std::string()> text;  ///< What its CMD_TEMPLATE gives.
    /// The CCSDS sequence count that it is to have. Without this, a protocol counts from 0 by itself.
    std::function<std::uint64_t(std::uint64_t apid)> sequence_count;
};

struct Identity {
    std::string_view target;
    std::string_view packet;
    std::size_t size = 0;  ///< As defined.
};

/// All that a protocol sees of the definitions. The functions may be empty.
struct Definitions {
    std::function<std::optional<Identity>(ByteView bytes, bool is_command)> identify;
    std::function<bool(std::string_view target, std::string_view packet)> has_packet;
    bool reads_commands = false;
};

/// How commands are paired with their replies.
struct QueryRules {
    double timeout_seconds = 5;
    bool uses_templates = false;
    std::size_t ignored_lines = 0;  ///< Before the reply.
    std::size_t lines = 1;
    double banner_seconds = 0;  ///< After connecting, what comes in this time is no reply.
};

/// One layer between bytes and packets. The caller owns the buffer, the socket and the counters. By itself, a layer
/// lets everything through.
class Protocol {
public:
    virtual ~Protocol() = default;

    /// Judges the front of `pending`, which is not empty. A length over the maximum is a Drop, never a NeedMore. A
    /// frame's packet is valid until the next call.
    [[nodiscard]] virtual Scan scan(ByteView pending, Label& /*label*/) {
        return Frame{.size = pending.size(), .packet = pending};
    }

    // A packet is written in three passes. Every layer edits it, then every layer seals it, and then each wraps it.
    /// Fills in fields inside the packet, such as a length or a sequence count.
    virtual void edit(Bytes& /*packet*/, const Outgoing& /*outgoing*/) {}
    /// Fills in what must come after every layer's edits, such as a checksum.
    virtual void seal(Bytes& /*packet*/) const {}
    /// Adds the framing around the packet, such as a sync pattern or a terminator.
    virtual void wrap(Bytes& /*bytes*/, const Outgoing& /*outgoing*/) const {}

    virtual const QueryRules* query_rules() const { return nullptr; }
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

/// A name that is neither built in nor like that of a class.
class UnknownProtocol : public ProtocolError {
public:
    using ProtocolError::ProtocolError;
};

class IgnoredPacket : public ProtocolError {
public:
    using ProtocolError::ProtocolError;
};

}  // namespace groundgate::protocols
