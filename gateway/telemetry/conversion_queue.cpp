#include "gateway/telemetry/conversion_queue.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

std::uint64_t count_so_far(const Journal& journal, const std::string& type) {
    const auto& types = journal.state().types.all();
    const auto found = types.find(type);
    return found != types.end() ? found->second.count : 0;
}

void record_with(PacketRecorder& recorder, const SharedDefinitions& definitions, Record record,
                 const std::string& annex, const Reception& reception) {
    const std::string results =
        annex.empty() ? accessors::to_json(ReadConversions::no_results(definitions->packet(record))) : annex;
    record.count = 0;
    record.annex = results;
    targets::PacketBytes bytes;
    bytes.assign(record.bytes);
    recorder.add(definitions, record, bytes, reception);
}

}  // namespace

ConversionQueue::ConversionQueue(const Parts& parts, const ConversionQueues& others, std::string target)
    : parts_(parts),
      others_(others),
      target_(std::move(target)),
      conversions_(parts.hosts, std::bind_front(&ConversionQueue::read_telemetry, this)),
      start_(parts.loop, [this] { start_batch(); }),
      sync_timer_(parts.loop,
                  [this] {
                      if (file_ && !waiting_.empty()) {
                          syncer_.run([file = file_->file()] { failure_from([&file] { file->sync(); }); });
                      }
                  }),
      syncer_(parts.loop),
      worker_(parts.loop) {}

void ConversionQueue::add(const SharedDefinitions& definitions, Record record, const Reception& reception) {
    const std::string type = type_name(definitions->packet(record));
    record.definitions = definitions->id;
    record.count = count_so_far(parts_.journal, type) + waiting_by_type_[type] + 1;
    const auto own = std::make_shared<Waiting>(definitions, record, reception);
    own->next_serial = parts_.journal.state().serial;
    for (const auto& [key, call] : usual_calls_) {
        own->telemetry.member(key) = current_answer(call, Instant::max());
    }
    waiting_.push_back(own);
    ++waiting_by_type_[type];
    waiting_bytes_ += record.size();
    stored_ += record.stored ? 1 : 0;
    write_ahead(record);
    note_room();
    start_.schedule();
}

bool ConversionQueue::has_waiting(const std::string& packet, Instant by) const {
    return std::ranges::any_of(waiting_, [&](const std::shared_ptr<Waiting>& own) {
        const Record& record = own->record.get();
        return own->reception.time <= by && !record.stored &&
               (packet.empty() || own->definitions->packet(record).name == packet);
    });
}

/// While the disk fails, packets go on in memory, as they do in the rest of the journal.
void ConversionQueue::write_ahead(const Record& record) {
    const std::string failure =
        failure_from([&] { (file_ ? *file_ : file_.emplace(parts_.journal.folder(), target_)).append(record); });
    if (!failure.empty()) {
        parts_.log.warn(messages_, "{}: a packet that waits for its conversions is not on the disk: {}", target_,
                        failure);
    }
    if (!sync_timer_.is_running()) {
        sync_timer_.start(500ms);
    }
}

void ConversionQueue::note_room() {
    constexpr std::size_t most_packets = 1024;
    constexpr std::size_t most_bytes = std::size_t{4} << 20;
    // The file is emptied only when nothing waits, which under a steady load has to be made to happen.
    constexpr std::uint64_t most_file_bytes = std::uint64_t{64} << 20;
    const bool is_full = !waiting_.empty() && (waiting_.size() >= most_packets || waiting_bytes_ >= most_bytes ||
                                               (file_ && file_->size() >= most_file_bytes));
    if (parts_.recorder.set_behind(target_, is_full) && !is_full) {
        parts_.on_room();
    }
}

void ConversionQueue::start_batch() {
    constexpr std::size_t most_in_batch = 128;
    if (batch_ || waiting_.empty()) {
        return;
    }
    const auto job = std::make_shared<std::packaged_task<void()>>(
        [this, batch = Batch(waiting_.begin(),
                             waiting_.begin() + std::min<std::ptrdiff_t>(std::ssize(waiting_), most_in_batch))] {
            convert(batch);
        });
    batch_ = std::make_shared<std::future<void>>(job->get_future());
    worker_.run([job] { (*job)(); },
                [this, own = std::weak_ptr(batch_)] {
                    if (!own.expired()) {
                        finish_batch();
                        start_batch();
                    }
                });
}

/// On the worker. It stops early, so that slow conversions do not keep the first results waiting for the last.
void ConversionQueue::convert(const Batch& batch) {
    const Instant deadline = Clock::now() + 10ms;
    for (auto next = batch.begin(); next != batch.end() && (next == batch.begin() || Clock::now() < deadline); ++next) {
        Waiting& own = **next;
        converting_ = &own;
        const Record& record = own.record.get();
        const targets::Packet& packet = own.definitions->packet(record);
        const std::string failure = failure_from([&] {
            own.annex = accessors::to_json(conversions_.run(*own.definitions->catalog, packet, record.bytes,
                                                            {.time = record.received_time(), .count = record.count},
                                                            record.stored));
        });
        if (!failure.empty() || own.annex.size() > accessors::max_packet_bytes) {
            own.annex = accessors::to_json(ReadConversions::no_results(packet));
            own.failure = failure.empty() ? "they are too large" : failure;
        }
    }
}

void ConversionQueue::finish_batch() {
    std::exchange(batch_, nullptr)->wait();
    while (!waiting_.empty() && !waiting_.front()->annex.empty()) {
        record_first();
    }
    tidy();
}

void ConversionQueue::record_first() {
    const std::shared_ptr<Waiting> own = std::move(waiting_.front());
    const Record& record = own->record.get();
    const targets::Packet& packet = own->definitions->packet(record);
    waiting_.pop_front();
    --waiting_by_type_[type_name(packet)];
    waiting_bytes_ -= record.size();
    stored_ -= record.stored ? 1 : 0;
    if (!own->failure.empty()) {
        parts_.log.warn(messages_, "{}: the results of the plugin's code are null: {}", packet.full_name(),
                        own->failure);
    }
    if (const std::string failure =
            failure_from([&] { record_with(parts_.recorder, own->definitions, record, own->annex, own->reception); });
        !failure.empty()) {
        parts_.log.warn(messages_, "{}: a packet is lost: {}", packet.full_name(), failure);
    }
}

void ConversionQueue::tidy() {
    // If emptying it fails, it only stays longer than it need.
    if (waiting_.empty() && file_ && parts_.journal.flush()) {
        failure_from([this] { file_->clear(); });
    }
    note_room();
}

void ConversionQueue::finish(Instant deadline) {
    is_loop_waiting_ = true;
    while (batch_ || (!waiting_.empty() && Clock::now() < deadline)) {
        start_batch();
        finish_batch();
    }
    if (!waiting_.empty()) {
        parts_.log.warn("{}: {} packets are recorded without the results of the plugin's code, which was too slow",
                        target_, waiting_.size());
    }
    while (!waiting_.empty()) {
        record_first();
    }
    tidy();
    conversions_.end_children();
    usual_calls_.clear();
    is_loop_waiting_ = false;
}

/// On the worker. Current values belong to the loop.
accessors::Value ConversionQueue::read_telemetry(const accessors::Value& call) {
    const auto promise = std::make_shared<std::promise<accessors::Value>>();
    std::future<accessors::Value> future = promise->get_future();
    // The worker gives up only while the loop is waiting for it, so if the promise is there, all else is too.
    parts_.loop.post([this, own = converting_, call, asked = std::weak_ptr(promise)] {
        if (const auto waiting = asked.lock()) {
            waiting->set_value(telemetry_for(*own, call));
        }
    });
    while (future.wait_for(10ms) != std::future_status::ready) {
        if (is_loop_waiting_) {
            throw std::runtime_error("tlm is not answered during a reload or a stop");
        }
    }
    const accessors::Value answer = future.get();
    if (const std::string error = error_in(answer); !error.empty()) {
        throw std::runtime_error(error);
    }
    return answer["value"];
}

/// It is an error if a newer value, which had come by that time, waits in another target's queue.
accessors::Value ConversionQueue::current_answer(const accessors::Value& call, Instant by) const {
    accessors::Value answer;
    parts_.hosts->serve(call, "", [&answer](accessors::Value own) { answer = std::move(own); });
    if (const std::vector<std::string> name = words_in(answer["value"]["hosted_packet"]);
        !name.empty() && name[0] != target_ && others_.has_waiting(name[0], name[1], by)) {
        return accessors::Object{
            {"error", fmt::format("{} was still waiting for its own conversions", call["item"].text())}};
    }
    return answer;
}

/// A conversion must see other packets as they were when its own came, however long that has waited since.
accessors::Value ConversionQueue::telemetry_for(const Waiting& own, const accessors::Value& call) {
    constexpr std::size_t most_usual_calls = 256;
    const std::string key = fmt::format("{} {}", call["item"].text(), call["type"].text());
    if (!own.telemetry[key].is_null()) {
        return own.telemetry[key];
    }
    while (waiting_.front().get() != &own) {
        record_first();
    }
    accessors::Value answer = current_answer(call, own.reception.time);
    const accessors::Value& found = answer["value"];
    if (!found["hosted_packet"].is_null() && found["hosted_packet"].elements().front().text() == target_) {
        return answer;
    }
    if (usual_calls_.size() < most_usual_calls) {
        usual_calls_.emplace(key, call);
    }
    if (!found["serial"].is_null() && static_cast<std::uint64_t>(found["serial"].integer()) >= own.next_serial) {
        return accessors::Object{
            {"error", fmt::format("{} has come again since this packet did", call["item"].text())}};
    }
    return answer;
}

ConversionQueues::ConversionQueues(ConversionQueue::Parts parts) : parts_(std::move(parts)) {
    parts_.recorder.set_converter(
        {.add =
             [this](const SharedDefinitions& definitions, const Record& record, const Reception& reception) {
                 const std::string& target = definitions->packet(record).target_name;
                 by_target_.try_emplace(target, parts_, *this, target)
                     .first->second.add(definitions, record, reception);
             },
         .finish =
             [this] {
                 for (auto& [target, queue] : by_target_) {
                     queue.finish(Clock::now() + 1s);
                 }
             }});
}

void ConversionQueues::recover() {
    std::size_t recorded = 0;
    std::size_t lost = 0;
    const auto take = [&](const Record& record) {
        const SharedDefinitions definitions = parts_.journal.versions().find(record);
        if (!definitions) {
            ++lost;
        } else if (record.count > count_so_far(parts_.journal, type_name(definitions->packet(record)))) {
            record_with(parts_.recorder, definitions, record, "", {});
            ++recorded;
        }
    };
    UnconvertedFile::take_all(parts_.journal.folder(), take, [this] { return parts_.journal.flush(); });
    if (recorded > 0) {
        parts_.log.warn(
            "journal: {} packets were waiting for the plugin's code when the last run ended, and have none of its "
            "results",
            recorded);
    }
    if (lost > 0) {
        parts_.log.warn("journal: {} packets that were waiting for the plugin's code are lost with their definitions",
                        lost);
    }
}

bool ConversionQueues::has_waiting(const std::string& target, const std::string& packet, Instant by) const {
    const auto queue = by_target_.find(target);
    return queue != by_target_.end() && queue->second.has_waiting(packet, by);
}

bool ConversionQueues::has_stored_packets() const {
    return std::ranges::any_of(by_target_, [](const auto& entry) { return entry.second.has_stored_packets(); });
}

}  // namespace groundgate::gateway
