// How a link gets the commands that it writes. It knows nothing else of them.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "accessors/bytes.hpp"
#include "gateway/io/clock.hpp"
#include "targets/model/packet.hpp"

namespace groundgate::gateway {

/// What a command expects in reply.
struct Query {
    std::string target;
    std::string packet;
    bool has_identifiers = false;
    std::function<bool(accessors::ByteView)> could_be_reply;
    std::function<accessors::Bytes(accessors::ByteView)> to_packet;  ///< Throws std::runtime_error.
};

/// How a command goes on a link that has COP-1.
enum class Service {
    sequenced,  ///< In AD frames, which the spacecraft takes in order and acknowledges.
    bypass,     ///< In BD frames, which it takes whatever the state of COP-1.
    raw,        ///< As it is, in no frame.
};

/// One frame on its way out. It is told first that it was transmitted, that it was not, or that this is uncertain.
/// After being transmitted, it may be told of its reply, and may still become uncertain.
class Transmission {
public:
    virtual ~Transmission() = default;

    /// Whether it may still go, if it has not begun to. The deadline is checked apart from this.
    virtual bool is_allowed(Now /*now*/) const { return true; }

    virtual void on_transmitted(Now now) = 0;
    /// No byte of it has left, and none will.
    virtual void on_not_sent(std::string_view reason, Now now) = 0;
    virtual void on_uncertain(std::string_view reason, Now now) = 0;
    // Only where the plugin's own code frames it.
    /// The packet as that code has left it, before it is transmitted.
    virtual void on_edited(accessors::ByteView /*packet*/) {}
    /// One of its frames has been transmitted. on_transmitted() follows only if the code ends well.
    virtual void on_frame(Now /*now*/) {}
    /// In place of on_not_sent(), if the code would not have it.
    virtual void on_unframeable(std::string_view reason, Now now) { on_not_sent(reason, now); }
    // Only under COP-1, and after it has been transmitted.
    virtual void on_retransmitted(Now /*now*/) {}
    virtual void on_acknowledged(std::string_view /*evidence*/, Now /*now*/) {}
    /// `problem` is empty if the reply came.
    virtual void on_reply(const std::string& /*problem*/, Now /*now*/) {}

    accessors::Bytes frame;  ///< Until the plugin's own code has framed it, the packet.
    /// Only for a link with such code, and then unless it is a raw write.
    std::optional<targets::PacketName> name;
    std::string topic;                  ///< Only for a transport that has topics.
    Instant deadline = Instant::max();  ///< For its first byte to arrive.
    bool must_end_by_deadline = false;  ///< Rather, for its last.
    std::optional<Query> query;
    Service service = Service::sequenced;
    bool goes_first = false;  ///< It sets the instrument up for a new connection.
    /// Telemetry decides whether it goes, or what became of it. So what has arrived is read before it goes.
    bool rests_on_telemetry = false;
};

using SharedTransmission = std::shared_ptr<Transmission>;

/// The commands that wait for one link.
class CommandSource {
public:
    virtual ~CommandSource() = default;

    /// The next, which has no frame yet, or null if none may go. Those before it whose deadline has passed are refused.
    virtual const Transmission* peek(Now now) = 0;
    /// All that had arrived on the link by now has been read.
    virtual void note_input_read(Instant /*now*/) {}
    /// Takes that one, checks it again and frames it. Null if it is refused.
    virtual SharedTransmission release(Now now) = 0;
    /// Journals the releases so far. None of them may be written before this, or if it returns a reason.
    virtual std::string commit() = 0;
    /// `work` tells several commands that they have been transmitted. Their outcomes may share one write of the
    /// journal.
    virtual void conclude_together(const std::function<void()>& work) { work(); }
    /// The link will not take those that are waiting.
    virtual void refuse_all(std::string_view reason, Now now) = 0;
    virtual std::size_t size() const = 0;
};

}  // namespace groundgate::gateway
