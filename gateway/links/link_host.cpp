#include "gateway/links/link_host.hpp"

#include "gateway/hosts/packet_calls.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/links/link_code.hpp"

namespace groundgate::gateway {

using accessors::Value;

LinkHost::LinkHost(Parts parts, Events events, std::string_view purpose, std::function<void()> on_started)
    : parts_(std::move(parts)),
      events_(std::move(events)),
      lent_(parts_.definitions, events_.on_drop),
      inner_(parts_.config.make_stack(parts_.definitions, parts_.config.code->inner_protocols)),
      host_(launch_of(*parts_.config.code, parts_.context.scope), parts_.status, [this](const Value& call) {
          if (!events_.on_call(call)) {
              serve(call);
          }
      }) {
    Value start = parts_.config.code->start;
    start.member("purpose") = purpose;
    host_.call(std::move(start), {host_load_time}, [this, on_started = std::move(on_started)](const Value& answer) {
        const std::string error = error_in(answer);
        error.empty() ? on_started() : host_.end(error);
    });
}

void LinkHost::serve(const Value& call) {
    const std::string_view name = call["call"].text();
    if (name == "packet") {
        take_packet(call);
        return;
    }
    const targets::Catalog& catalog = parts_.context.catalog();
    host_.answer(call["id"], answer_from([&] {
                     return LentProtocols::serves(name) ? lent_.answer(call, catalog)
                                                        : answer_about_packets(call, &catalog);
                 }));
}

void LinkHost::read(std::uint64_t stream, accessors::ByteView bytes, const protocols::Label& label,
                    const ReadTime& time) {
    if (!parts_.config.code->reads) {
        pass_on(bytes, label, time);
        return;
    }
    reads_.push_back({bytes.size(),
                      time,
                      {.time = label.time, .stored = label.stored, .has_bad_crc = label.has_bad_crc},
                      {std::string(label.target), std::string(label.packet)},
                      std::string(label.extra)});
    unread_bytes_ += bytes.size();
    host_.call(accessors::Object{{"call", "read"}, {"stream", stream}, {"data", accessors::to_hex(bytes)}},
               {.time = read_limit, .counts_from_progress = true}, std::bind_front(&LinkHost::finish_read, this));
}

bool LinkHost::has_room() const {
    // Enough to keep the child busy. More would only be lost if it died.
    constexpr std::size_t most_reads = 128;
    constexpr std::size_t most_bytes = std::size_t{128} << 10;
    return reads_.size() < most_reads && unread_bytes_ < most_bytes;
}

void LinkHost::finish_read(const Value& answer) {
    if (const std::string error = error_in(answer); !error.empty()) {
        host_.end(error);
        return;
    }
    unread_bytes_ -= reads_.front().size;
    reads_.pop_front();
    host_.note_progress(Clock::now());
    events_.on_read_done();
}

void LinkHost::take_packet(const Value& message) {
    accessors::Bytes bytes;
    if (const std::string problem = failure_from([&] { bytes = bytes_in(message, "data"); }); !problem.empty()) {
        host_.end("it sent a packet whose " + problem);
        return;
    }
    const Now now = Now::read();
    host_.note_progress(now.steady);
    protocols::Label known;
    if (!reads_.empty()) {
        const Read& read = reads_.front();
        known = read.label;
        known.target = read.name.target;
        known.packet = read.name.packet;
        known.extra = read.extra;
    }
    std::string extra;
    pass_on(bytes, label_in(message, known, extra), reads_.empty() ? ReadTime{now, now.steady} : reads_.front().time);
}

void LinkHost::pass_on(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time) {
    time_ = time;
    if (!inner_.read(packet, *this, label)) {
        host_.end("the protocols behind it have fallen out of step");
    }
}

void LinkHost::reset() {
    lent_.reset();
    inner_.reset(*this);
}

void LinkHost::abandon_reads() {
    reset();
    if (unread_bytes_ > 0) {
        on_drop({.size = unread_bytes_,
                 .reason = protocols::DropReason::orphaned,
                 .detail = fmt::format("up to {} bytes were lost with the plugin's code", unread_bytes_)});
    }
    reads_.clear();
    unread_bytes_ = 0;
}

}  // namespace groundgate::gateway
