#pragma once

#include <atomic>
#include <deque>
#include <future>

#include "gateway/hosts/read_conversions.hpp"
#include "gateway/io/worker.hpp"
#include "gateway/journal/unconverted_file.hpp"
#include "gateway/telemetry/packet_recorder.hpp"

namespace groundgate::gateway {

class ConversionQueues;

/// One target's packets that wait for the plugin's own conversions and processors. Those run in a child, which a worker
/// waits for. Each packet is written to disk first, and is recorded with its results.
class ConversionQueue {
public:
    struct Parts {
        EventLoop& loop;
        Log& log;
        Journal& journal;
        PacketRecorder& recorder;
        std::shared_ptr<HostContext> hosts;
        Callback on_room;
    };

    ConversionQueue(const Parts& parts, const ConversionQueues& others, std::string target);
    ConversionQueue(const ConversionQueue&) = delete;
    ConversionQueue& operator=(const ConversionQueue&) = delete;
    ~ConversionQueue() { is_loop_waiting_ = true; }

    void add(const SharedDefinitions& definitions, Record record, const Reception& reception);
    /// Records all that wait, and ends the children. Those that are not begun by `deadline` get no results.
    void finish(Instant deadline);
    bool has_stored_packets() const { return stored_ > 0; }
    /// Whether a live packet that had come by then still waits. With no name, any counts.
    bool has_waiting(const std::string& packet, Instant by) const;

private:
    struct Waiting {
        Waiting(SharedDefinitions own, const Record& source, const Reception& how)
            : definitions(std::move(own)), record(source), reception(how) {}

        SharedDefinitions definitions;
        OwnedRecord record;
        Reception reception;
        std::uint64_t next_serial = 0;  ///< Of the journal, when it came.
        accessors::Value telemetry;     ///< The answers to the usual calls of `tlm`, from when it came.
        // These are the worker's, while it is in a batch.
        std::string annex;  ///< Empty until it has been converted.
        std::string failure;
    };
    using Batch = std::vector<std::shared_ptr<Waiting>>;

    void write_ahead(const Record& record);
    void start_batch();
    void convert(const Batch& batch);
    void finish_batch();
    void record_first();
    void tidy();
    accessors::Value read_telemetry(const accessors::Value& call);
    accessors::Value telemetry_for(const Waiting& own, const accessors::Value& call);
    accessors::Value current_answer(const accessors::Value& call, Instant by) const;
    void note_room();

    const Parts& parts_;
    const ConversionQueues& others_;
    std::string target_;
    std::optional<UnconvertedFile> file_;
    std::deque<std::shared_ptr<Waiting>> waiting_;
    std::size_t waiting_bytes_ = 0;
    std::size_t stored_ = 0;
    std::map<std::string, std::uint64_t> waiting_by_type_;
    std::shared_ptr<std::future<void>> batch_;  ///< Null unless the worker has one.
    std::atomic<bool> is_loop_waiting_ = false;
    const Waiting* converting_ = nullptr;  ///< The worker's.
    /// The calls of `tlm` that the classes have made about packets that do not pass through here.
    std::map<std::string, accessors::Value> usual_calls_;
    ReadConversions conversions_;
    Throttle messages_;
    Deferred start_;
    Timer sync_timer_;
    Worker syncer_;
    Worker worker_;
};

/// The queues of all the targets that need one.
class ConversionQueues {
public:
    explicit ConversionQueues(ConversionQueue::Parts parts);
    ConversionQueues(const ConversionQueues&) = delete;
    ConversionQueues& operator=(const ConversionQueues&) = delete;
    ~ConversionQueues() { parts_.recorder.set_converter({}); }

    /// Records the packets that an earlier run left waiting. The code is not run on them, since it may be what ended
    /// that.
    void recover();
    bool has_stored_packets() const;
    bool has_waiting(const std::string& target, const std::string& packet, Instant by) const;

private:
    ConversionQueue::Parts parts_;
    std::map<std::string, ConversionQueue> by_target_;
};

}  // namespace groundgate::gateway
