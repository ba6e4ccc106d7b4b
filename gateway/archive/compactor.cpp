#include "gateway/archive/compactor.hpp"

#include <system_error>

#include "gateway/io/failure.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

PacketTimeFinder packet_time_finder(targets::PacketBytes& bytes, const std::set<std::uint64_t>& set_aside) {
    return [&, last = static_cast<const targets::Packet*>(nullptr), is_timed = false, definitions = std::uint64_t{0}](
               const targets::Packet& packet, const Record& record) mutable {
        if (&packet != last || record.definitions != definitions) {
            last = &packet;
            definitions = record.definitions;
            is_timed = has_own_time(packet);
        }
        if (is_timed && set_aside.contains(record.serial)) {
            return TimeRange::all();
        }
        bytes.assign(record.bytes);
        const accessors::Time time = is_timed ? packet_time_of(packet, record, bytes) : record.received_time();
        return TimeRange{time.nanoseconds, time.nanoseconds};
    };
}

}  // namespace

Compactor::Compactor(EventLoop& loop, Log& log, Disk& disk, Journal& journal, const SharedDefinitions& definitions)
    : log_(log),
      disk_(disk),
      journal_(journal),
      definitions_(definitions),
      timer_(loop, [this] { start_next(); }),
      worker_(loop, Worker::Priority::idle) {
    journal_.segments().on_compactable([this] {
        if (!timer_.is_running()) {
            timer_.start(0s);
        }
    });
    timer_.start(0s);
}

Compactor::~Compactor() {
    is_cancelled_ = true;
    journal_.segments().on_compactable(nullptr);
}

void Compactor::start_next() {
    const std::uint64_t id = is_working_ ? 0 : journal_.segments().next_to_compact(done_);
    if (id == 0) {
        return;
    }
    if (journal_.flood_sign().is_set()) {
        timer_.start(250ms);
        return;
    }
    const auto attempt = std::make_shared<Attempt>();
    const auto job = [attempt, id, &disk = disk_, &is_cancelled = is_cancelled_, folder = journal_.folder(),
                      at_hand = definitions_, set_aside = journal_.decode_watch().set_aside()] {
        try {
            DefinitionVersions versions(folder, at_hand);
            targets::PacketBytes bytes;
            attempt->result =
                compact_segment(disk, folder, id, versions, packet_time_finder(bytes, set_aside), is_cancelled);
        } catch (const std::exception& error) {
            attempt->failure = reason_of(error);
            attempt->may_work_later = dynamic_cast<const std::runtime_error*>(&error) == nullptr ||
                                      dynamic_cast<const std::system_error*>(&error) != nullptr;
        }
    };
    is_working_ = true;
    if (const std::string failure =
            failure_from([&] { worker_.run(job, [this, id, attempt] { conclude(id, *attempt); }); });
        !failure.empty()) {
        conclude(id, *attempt = {.failure = failure, .may_work_later = true});
    }
}

void Compactor::conclude(std::uint64_t id, Attempt& attempt) {
    constexpr Duration longest_pause = 4min;
    is_working_ = false;
    if (attempt.failure.empty()) {
        attempt.failure = failure_from([&] { journal_.segments().adopt(attempt.result); });
        attempt.may_work_later = true;  // Only the disk can make that fail.
    }
    const bool has_failed = !attempt.failure.empty() && id >= journal_.segments().begin().segment;
    health_.problem = has_failed ? fmt::format("{} is not compacted: {}", segment_path(journal_.folder(), id).string(),
                                               attempt.failure)
                                 : "";
    if (has_failed) {
        ++health_.failures;
        log_.warn(messages_, "journal: {}", health_.problem);
    }
    // One file that cannot be read must not keep all the later ones out of the archive.
    const bool tries_again = has_failed && attempt.may_work_later && pause_ < longest_pause;
    pause_ = tries_again ? std::max<Duration>(2 * pause_, 1s) : 0s;
    done_ = tries_again ? done_ : id;
    timer_.start(pause_);
}

}  // namespace groundgate::gateway
