#include "gateway/links/hosted_link.hpp"

#include <utility>

#include "accessors/text.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

namespace {

constexpr Duration connect_limit = std::chrono::seconds(20);

}  // namespace

HostedLink::HostedLink(const LinkParts& parts, LinkReader& reader, Transmitter& transmitter, Events events)
    : parts_(parts),
      reader_(reader),
      events_(std::move(events)),
      status_(parts.hosts.add_status(fmt::format("{} ({})", parts.config.name(), code_.name))),
      writer_(parts.config, parts.definitions, transmitter,
              {.on_host_used = [this] { update(); },
               .on_write_over = [this] { release_held(); },
               .on_error = [this](const std::string& error) { status_->note_failure(error); },
               .on_link_failure = [this](const std::string& reason) { fail_soon(reason); }}),
      failing_(parts.loop,
               [this] {
                   if (const std::string reason = std::exchange(failure_, ""); !reason.empty()) {
                       events_.transport.on_failure(reason);
                   }
               }),
      closing_(parts.loop,
               [this] {
                   for (const std::uint64_t stream : std::exchange(closed_streams_, {})) {
                       reader_.end_stream(stream, "closed by its own code");
                   }
               }),
      change_(parts.loop, parts.on_change) {
    Transport::Events own = events_.transport;
    own.on_open = [this](const std::string& announcement) {
        connect_child([] {});
        become_open(announcement);
    };
    medium_ = parts.config.transport->make(
        {parts.loop, parts.log, parts.client_budget, parts.config.name(), parts.config.is_router, std::move(own)});
}

void HostedLink::update() {
    if (driver_) {
        driver_->update();
    }
}

void HostedLink::open() {
    state_ = State::starting;
    if (!child_) {
        start_child();
    } else if (has_started_) {
        open_medium();
    }
}

void HostedLink::start_child() {
    const auto on_started = [this] {
        has_started_ = true;
        if (state_ == State::starting) {
            open_medium();
        }
    };
    child_ = std::make_shared<LinkHost>(
        LinkHost::Parts{parts_.config, parts_.definitions, parts_.hosts, status_},
        LinkHost::Events{.on_packet = std::bind_front(&HostedLink::take_packet, this),
                         .on_drop = [this](const protocols::Drop& drop) { reader_.on_drop(drop); },
                         .on_call = std::bind_front(&HostedLink::take_call, this),
                         .on_read_done =
                             [this] {
                                 is_stuck_ = false;
                                 reader_.resume();
                             },
                         .downlink = reader_.downlink()},
        "run", on_started);
    // A command's fate must be read even while there is no room for telemetry.
    driver_.emplace(
        parts_.loop, child_->host(),
        HostDriver::Events{.on_failure = std::bind_front(&HostedLink::on_child_failure, this), .has_room = [this] {
                               return state_ != State::open || writer_.size() > 0 || events_.has_room();
                           }});
}

void HostedLink::open_medium() {
    state_ = State::opening;
    if (medium_) {
        medium_->open();
    } else {
        connect_child([this] { become_open("connected by " + code_.name); });
    }
}

void HostedLink::connect_child(Callback then) {
    is_connected_ = true;
    child_->host().call(Object{{"call", "connect"}}, {.time = connect_limit, .counts_from_progress = true},
                        [this, connection = ++connection_, then = std::move(then)](const Value& answer) {
                            if (const std::string error = error_in(answer); connection == connection_) {
                                is_connection_confirmed_ = true;
                                error.empty() ? then() : fail_soon("cannot connect: " + error);
                            }
                        });
    update();
}

void HostedLink::become_open(const std::string& announcement) {
    state_ = State::open;
    writer_.on_open(child_->host());
    events_.transport.on_open(announcement);
    submit_early_commands();
}

void HostedLink::submit_early_commands() {
    for (const Value& call : std::exchange(early_commands_, {})) {
        take_call(call);
    }
}

void HostedLink::close() {
    state_ = State::closed;
    ++connection_;
    is_connection_confirmed_ = false;
    failure_.clear();
    writer_.on_close("the link closed", Now::read());
    if (medium_) {
        medium_->close();
    }
    submit_early_commands();
    if (child_ && std::exchange(is_connected_, false)) {
        // A child whose reading thread will not stop answers `spent`, and is replaced. That does not count as a
        // failure.
        child_->host().call(Object{{"call", "disconnect"}}, {.time = connect_limit, .counts_from_progress = true},
                            [this](const Value& answer) {
                                if (const std::string error = error_in(answer);
                                    !error.empty() || answer["value"]["spent"].is_true()) {
                                    child_->host().end(error);
                                }
                            });
    }
    update();
}

void HostedLink::fail_soon(const std::string& reason) {
    if (state_ != State::closed && failure_.empty()) {
        failure_ = reason;
        failing_.schedule();
    }
}

void HostedLink::on_child_failure(const std::string& reason) {
    const bool was_in_use = state_ != State::closed;
    if (!reason.empty()) {
        status_->note_failure(reason);
    }
    if (!reason.empty() && !was_in_use) {
        status_->say(Level::error, reason);
    }
    writer_.on_host_failure(reason, Now::read());
    release_held();
    is_connected_ = false;
    const bool can_start_afresh = reason.empty() && state_ != State::open;
    if (was_in_use && !can_start_afresh) {
        events_.transport.on_failure(reason.empty() ? "its code has stopped" : reason);
    }
    child_->abandon_reads();
    driver_.reset();
    child_.reset();
    has_started_ = is_stuck_ = false;
    if (was_in_use && can_start_afresh) {
        close();
        open();
    }
}

void HostedLink::read(std::uint64_t stream, accessors::ByteView bytes, const protocols::Label& label,
                      const ReadTime& time) {
    child_->read(stream, bytes, label, time);
    update();
}

void HostedLink::end_stream(std::uint64_t stream) {
    child_->host().tell(Object{{"call", "end_stream"}, {"stream", stream}});
    update();
}

void HostedLink::drain(Duration patience) {
    if (child_ && !is_stuck_) {
        const auto is_done = [this] { return !child_->has_unread() && !writer_.is_writing_elsewhere(); };
        is_stuck_ = !child_->host().exchange_until(is_done, Clock::now() + patience) && child_->has_unread();
        update();
    }
}

void HostedLink::reset() {
    if (child_) {
        child_->reset();
    }
}

bool HostedLink::take_call(const Value& call) {
    constexpr std::size_t most_held = 4096;
    const std::string_view name = call["call"].text();
    if ((name == "packet" || name == "closed") && writer_.is_writing_elsewhere() && held_.size() < most_held) {
        held_.push_back(call);
    } else if (name == "packet") {
        release_held();
        return false;
    } else if (name == "closed" && medium_ && !call["stream"].is_null()) {
        closed_streams_.push_back(static_cast<std::uint64_t>(call["stream"].integer()));
        closing_.schedule();
    } else if (name == "closed") {
        const std::string_view reason = call["reason"].text();
        // Before it has answered `connect`, this can only be about the last connection.
        if (is_connection_confirmed_) {
            fail_soon(reason.empty() ? "closed by its own code" : accessors::printable(reason, 1000));
        }
    } else if (name == "transmit") {
        if (const std::string problem = writer_.transmit(call); !problem.empty()) {
            child_->host().answer(call["id"], Object{{"error", "not sent: " + problem}});
        }
    } else if (name == "cmd" && state_ == State::opening && !medium_ && early_commands_.size() < most_held) {
        early_commands_.push_back(call);
    } else if (name == "cmd" || name == "tlm") {
        Value request = call;
        request.member("interface") = parts_.config.name();
        parts_.hosts.serve(request, code_.name, [this, child = std::weak_ptr(child_), id = call["id"]](Value answer) {
            if (const auto asker = child.lock()) {
                asker->host().answer(id, std::move(answer));
                update();
            }
        });
    } else {
        return false;
    }
    return true;
}

void HostedLink::release_held() {
    for (const Value& call : std::exchange(held_, {})) {
        call["call"].text() == "packet" ? child_->serve(call) : fail_soon("closed by its own code");
    }
}

void HostedLink::take_packet(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time) {
    if (!medium_) {
        reader_.note_read(packet, time.now.steady);
    }
    reader_.deliver(packet, label, time);
    change_.schedule();
}

}  // namespace groundgate::gateway
