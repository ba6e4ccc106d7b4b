#include "gateway/links/link_reader.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

LinkReader::LinkReader(const LinkParts& parts, LinkCounters& counters, Events events)
    : parts_(parts),
      counters_(counters),
      events_(std::move(events)),
      timer_(parts.loop, [this] { check_timeouts(); }),
      arrival_timer_(parts.loop, [this] { watch_arrivals(); }),
      rest_timer_(parts.loop, [this] {
          for (const auto& [source, input] : inputs_) {
              wait_for(*source);
          }
      }) {}

void LinkReader::add(Source& source) {
    inputs_.insert_or_assign(&source, Input{parts_.config.make_stack(parts_.definitions), Clock::now(), ++streams_});
    if (transport_.read_timeout && !timer_.is_running()) {
        timer_.start(*transport_.read_timeout);
    }
    if (parts_.arrival_interval) {
        watch_arrivals();
    }
    wait_for(source);
}

void LinkReader::watch_arrivals() {
    for (const auto& [source, input] : inputs_) {
        source->watch_arrivals();
    }
    if (!inputs_.empty()) {
        arrival_timer_.start(*parts_.arrival_interval);
    }
}

void LinkReader::finish(Source& source) {
    read(source, transport_.traits.reads_to_drain);
    remove(source);
}

void LinkReader::remove(Source& source) {
    if (auto node = inputs_.extract(&source)) {
        node.mapped().stack.reset(*this);
        if (events_.on_stream_end) {
            events_.on_stream_end(node.mapped().stream);
        }
    }
}

void LinkReader::end(Source& source, const std::string& reason) {
    remove(source);
    events_.on_end(source, reason);
}

void LinkReader::end_stream(std::uint64_t stream, const std::string& reason) {
    const auto input = std::ranges::find(inputs_, stream, [](const auto& entry) { return entry.second.stream; });
    if (input != inputs_.end()) {
        end(*input->first, reason);
    }
}

void LinkReader::clear() {
    reset();
    inputs_.clear();
    timer_.cancel();
    paused_ = false;
}

std::vector<Source*> LinkReader::sources() const {
    std::vector<Source*> all;
    all.reserve(inputs_.size());
    for (const auto& [source, input] : inputs_) {
        all.push_back(source);
    }
    return all;
}

accessors::ByteView LinkReader::unfinished() const {
    const auto size = [](const auto& entry) { return entry.second.stack.unfinished().size(); };
    return inputs_.empty() ? "" : std::ranges::max_element(inputs_, {}, size)->second.stack.unfinished();
}

void LinkReader::drain() {
    for (Source* source : sources()) {
        read(*source, transport_.traits.reads_to_drain);
    }
}

void LinkReader::reset() {
    for (auto& [source, input] : inputs_) {
        input.stack.reset(*this);
    }
}

void LinkReader::resume() {
    if (std::exchange(paused_, false)) {
        for (auto& [source, input] : inputs_) {
            input.heard_at = Clock::now();
            wait_for(*source);
        }
    }
}

void LinkReader::wait_for(Source& source) {
    if (!events_.has_room()) {
        paused_ = true;
        if (!events_.is_busy()) {
            parts_.log.warn(pause_messages_, "{}: not reading until Redis catches up", parts_.config.name());
        }
        return;
    }
    source.when_readable([this, &source] { take_turn(source); });
}

void LinkReader::take_turn(Source& source) {
    const std::uint64_t bytes_before = counters_.bytes_in;
    if (events_.has_room()) {
        // Large datagrams must not make a turn longer than a stream's is.
        read(source, transport_.traits.reads_per_turn, read_buffer().size());
    }
    if (!inputs_.contains(&source)) {
        return;
    }
    // A stream that floods gets half of the loop's time, and its sender waits. Datagrams would be lost instead.
    if (counters_.bytes_in - bytes_before == read_buffer().size() && !transport_.traits.keeps_boundaries &&
        events_.should_rest()) {
        rest_timer_.start(Clock::now() - read_time_.now.steady);
    } else {
        wait_for(source);
    }
}

bool LinkReader::read(Source& source, int most, std::uint64_t enough) {
    const std::uint64_t bytes_before = counters_.bytes_in;
    int reads = 0;
    for (auto input = inputs_.find(&source); reads < most && counters_.bytes_in - bytes_before < enough &&
                                             input != inputs_.end() && read_once(source, input->second);
         input = inputs_.find(&source)) {
        ++reads;
    }
    if (reads > 0) {
        parts_.on_change();
    }
    return reads > 0 && inputs_.contains(&source);
}

bool LinkReader::read_once(Source& source, Input& input) {
    const Transfer transfer = source.read();
    if (!transfer.failure.empty()) {
        end(source, transfer.failure);
    }
    if (transfer.bytes.empty()) {
        return false;
    }
    read_time_.now = Now::read();
    read_time_.reached_at = parts_.arrival_interval ? source.arrival().earliest : read_time_.now.steady;
    input.heard_at = read_time_.now.steady;
    stream_ = input.stream;
    note_read(transfer.bytes, input.heard_at);
    // The next datagram is a fresh start, which a stream gets only from a new connection.
    if (!read_frames(input, transfer) && !transport_.traits.keeps_boundaries) {
        end(source, last_problem_);
    }
    return true;
}

void LinkReader::note_read(accessors::ByteView bytes, Instant now) {
    counters_.packet_rate.sample(counters_.packets_in, now);
    counters_.byte_rate.sample(counters_.bytes_in, now);
    counters_.reads.note(now);
    counters_.bytes_in += bytes.size();
    parts_.tap.record(WireTap::Direction::read, bytes);
}

bool LinkReader::read_frames(Input& input, const Transfer& transfer) {
    protocols::Label label{.stored = transfer.is_retained, .is_whole = transport_.traits.keeps_boundaries};
    if (const auto named = parts_.config.packets_by_topic.find(transfer.topic);
        named != parts_.config.packets_by_topic.end()) {
        label.target = named->second.target;
        label.packet = named->second.packet;
    }
    try {
        return input.stack.read(transfer.bytes, *this, label);
    } catch (const std::bad_alloc&) {
        input.stack.reset(*this);
        last_problem_ = "out of memory for a frame";
        return false;
    }
}

void LinkReader::on_packet(accessors::ByteView packet, const protocols::Label& label) {
    events_.on_frame ? events_.on_frame(stream_, packet, label, read_time_) : take_packet(packet, label);
}

void LinkReader::deliver(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time) {
    read_time_ = time;
    take_packet(packet, label);
}

void LinkReader::take_packet(accessors::ByteView packet, const protocols::Label& label) {
    ++counters_.packets_in;
    counters_.last_packet_at = read_time_.now.steady;
    if (label.has_bad_crc) {
        ++counters_.bad_crc;
        parts_.log.warn(crc_messages_, "{}: a packet of {} bytes has a bad CRC", parts_.config.name(), packet.size());
    }
    events_.on_packet(packet, label);
}

void LinkReader::on_drop(const protocols::Drop& drop) {
    using protocols::DropReason;
    LinkCounters::Drops& drops = counters_.drops[static_cast<std::size_t>(drop.reason)];
    ++drops.times;
    drops.bytes += drop.size;
    drops.time = read_time_.now.wall;
    drops.size = drop.size;
    drops.head = drop.bytes.substr(0, LinkCounters::sample_bytes);
    drops.detail = drop.detail;
    // Every gap in the frames cuts packets short, and the status has the gaps.
    if (drop.reason != DropReason::ignored && drop.reason != DropReason::incomplete) {
        parts_.log.warn(drop_messages_, "{}: {}: {}", parts_.config.name(), name_of(drop.reason),
                        drop.detail.empty() ? fmt::format("{} bytes discarded", drop.size) : drop.detail);
    }
    if (drop.out_of_step) {
        last_problem_ = drop.reason == DropReason::bad_crc
                            ? "a frame failed its CRC"
                            : "the stream is out of step, and has no sync pattern to find the next packet by";
    }
    if (drop.reason == DropReason::empty) {
        events_.on_empty_frame();
    }
}

void LinkReader::check_timeouts() {
    const Duration timeout = *transport_.read_timeout;
    for (Source* source : sources()) {
        const auto input = inputs_.find(source);
        // Silence that is of our own making is not the instrument's.
        if (input != inputs_.end() && paused_) {
            input->second.heard_at = Clock::now();
        }
        if (input != inputs_.end() && Clock::now() - input->second.heard_at >= timeout && !read(*source, 1) &&
            inputs_.contains(source)) {
            end(*source, fmt::format("nothing read for {} s", to_seconds(timeout)));
        }
    }
    const auto heard_at = [](const auto& entry) { return entry.second.heard_at; };
    if (!inputs_.empty()) {
        timer_.start_at(heard_at(*std::ranges::min_element(inputs_, {}, heard_at)) + timeout);
    }
}

}  // namespace groundgate::gateway
