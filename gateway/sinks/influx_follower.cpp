#include "gateway/sinks/influx_follower.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/archive/chosen_items.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t influx_batch_bytes = std::size_t{512} << 10;
constexpr Duration round_length = 1s;
constexpr Duration post_timeout = 30s;
/// VictoriaMetrics confirms a write some seconds before it is on its disk. So after any failure, we
/// send again what it had confirmed within this time.
constexpr Duration resend_window = 15s;

}  // namespace

InfluxFollower::InfluxFollower(InfluxOptions options, std::filesystem::path journal, std::filesystem::path cursor_file,
                               SinkCursor cursor, const std::atomic<bool>& is_cancelled)
    : options_(std::move(options)),
      journal_(std::move(journal)),
      cursor_file_(std::move(cursor_file)),
      is_cancelled_(is_cancelled),
      client_(options_.url, options_.token, is_cancelled),
      cursor_(std::move(cursor)),
      furthest_(cursor_.position) {}

InfluxFollower::Round InfluxFollower::catch_up(History::Options reading, Position end) {
    round_ = {};
    const Position start = cursor_.position;
    round_.problem = failure_from([&] { follow(std::move(reading), end); });
    if (!round_.problem.empty() && !is_cancelled_ && !recent_.empty()) {
        cursor_ = std::move(recent_.front().second);
        recent_.clear();
    }
    if (cursor_.position != start) {
        remark(failure_from([this] { cursor_.write(cursor_file_); }));
    }
    round_.cursor = {.position = cursor_.position, .serial = cursor_.serial};
    return std::move(round_);
}

void InfluxFollower::follow(History::Options reading, Position end) {
    const Instant deadline = Clock::now() + round_length;
    reading.on_progress = [this](double) {
        if (is_cancelled_) {
            throw std::runtime_error("the gateway is stopping");
        }
    };
    reading.on_loss = [this](const Loss& loss) {
        loss.kind == Loss::Kind::unopened ? throw std::runtime_error(loss.message) : remark(loss.message);
    };
    History history(journal_, std::move(reading));
    Batch batch{.cursor = cursor_};
    history.run({.start = AnswerPlace{.position = cursor_.position},
                 .has_both_kinds = true,
                 .on_packet = [&](const FoundPacket& found) {
                     if (found.place.position >= end) {
                         return false;
                     }
                     add(batch, found);
                     if (batch.bytes >= influx_batch_bytes) {
                         deliver(batch);
                         round_.has_more = Clock::now() >= deadline;
                     }
                     return !round_.has_more;
                 }});
    batch.cursor.position = round_.has_more ? batch.cursor.position : std::max(batch.cursor.position, end);
    deliver(batch);
}

bool InfluxFollower::is_chosen(const targets::Packet& packet) const {
    const auto matches = [&packet](const targets::PacketName& name) {
        return name.target == packet.target_name && (name.packet.empty() || name.packet == packet.name);
    };
    return packet.kind == targets::PacketKind::telemetry && packet.target_name != targets::unknown_name &&
           (options_.packets.empty() ? !packet.hidden : std::ranges::any_of(options_.packets, matches));
}

void InfluxFollower::add(Batch& batch, const FoundPacket& found) {
    const Record& record = found.record;
    const targets::Packet& packet = found.packet();
    const bool is_new = found.place.position >= furthest_;
    if (batch.cursor.serial) {
        batch.missed += record.serial - std::min(record.serial, std::max(*batch.cursor.serial, furthest_serial_));
    }
    batch.cursor.serial = record.serial + 1;
    batch.cursor.position = {found.place.position.segment, found.place.position.offset + record.size()};

    Type& type = batch.types.get(*found.definitions, packet.index, [&](const targets::Packet&) {
        const std::string name = packet.full_name();
        return is_chosen(packet)
                   ? Type{&batch.by_type[name], &batch.cursor.stamps[name], &batch.cursor.stamps[name + " stored"]}
                   : Type();
    });
    if (type.lines == nullptr || record.time.nanoseconds < batch.cursor.received_from || has_bad_crc(record)) {
        return;
    }
    batch.cursor.received_from = 0;
    bytes_.assign(record.bytes);
    const RecordReceipt receipt(record);
    const targets::PacketReader reader(packet, bytes_, &receipt.get());
    std::string& text = type.lines->text;
    const std::size_t size_before = text.size();
    if (!type.writer || !type.writer->is_for(*found.definitions)) {
        type.writer.emplace(found.definitions, packet);
    }
    type.writer->append(text, record.stored, reader);
    const accessors::Time time = options_.by == TimeAxis::packet ? reader.packet_time() : record.received_time();
    if (is_new && !record.stored && time.nanoseconds < type.live_stamp->own) {
        ++batch.backsteps;
        remark(fmt::format("the time of {} has gone back, so its points may replace earlier ones", packet.full_name()));
    }
    accessors::append_integer(
        text, SinkCursor::next_stamp(record.stored ? *type.stored_stamp : *type.live_stamp, time.nanoseconds));
    text += '\n';
    batch.bytes += text.size() - size_before;
    type.lines->count += is_new ? 1 : 0;
}

void InfluxFollower::deliver(Batch& batch) {
    std::string all;
    for (const auto& [name, lines] : batch.by_type) {
        all += lines.text;
    }
    const std::string rejection = all.empty() ? "" : post(all);
    std::uint64_t rejected = 0;
    std::uint64_t count = 0;
    for (const auto& [name, lines] : batch.by_type) {
        count += lines.count;
        // Some databases drop a whole request for one bad line. That must not cost the other packet types.
        const std::string own = rejection.empty() || lines.text.empty() ? ""
                                : lines.text.size() == all.size()       ? rejection
                                                                        : post(lines.text);
        if (!own.empty() && lines.count > 0) {
            rejected += lines.count;
            remark(fmt::format("some or all of {} packets of {} are rejected: {}", lines.count, name, own));
        }
    }
    round_.written += count - rejected;
    round_.rejected += rejected;
    round_.backsteps += std::exchange(batch.backsteps, 0);
    round_.missed += std::exchange(batch.missed, 0);

    const Instant now = Clock::now();
    if (!all.empty()) {
        // One place in each second is enough to go back to.
        if (recent_.empty() || now - recent_.back().first >= 1s) {
            recent_.emplace_back(now, cursor_);
        }
        while (now - recent_.front().first > resend_window) {
            recent_.pop_front();
        }
    }
    cursor_ = batch.cursor;
    furthest_ = std::max(furthest_, cursor_.position);
    furthest_serial_ = std::max(furthest_serial_, cursor_.serial.value_or(0));
    batch.bytes = 0;
    for (auto& [name, lines] : batch.by_type) {
        lines = {};
    }
}

std::string InfluxFollower::post(std::string_view lines) {
    // After a quiet time, a connection that has ended is no sign that the database went down.
    const bool may_have_idled_out =
        client_.is_connected() && (recent_.empty() || Clock::now() - recent_.back().first > resend_window);
    HttpClient::Response response;
    try {
        response = client_.post(lines, post_timeout);
    } catch (const std::runtime_error&) {
        if (!may_have_idled_out) {
            throw;
        }
        response = client_.post(lines, post_timeout);
    }
    if (response.status / 100 == 2) {
        return {};
    }
    std::string words =
        fmt::format("{} {}", response.status, accessors::printable(accessors::trim(response.body), 400));
    // Any other status is about the server or the request, and not about these lines.
    if (response.status != 400 && response.status != 413 && response.status != 422) {
        throw std::runtime_error("it answered " + words);
    }
    return words;
}

void InfluxFollower::remark(std::string text) {
    constexpr std::size_t most_remarks = 10;
    if (!text.empty() && round_.remarks.size() < most_remarks) {
        round_.remarks.push_back(std::move(text));
    }
}

}  // namespace groundgate::gateway
