#pragma once

#include <memory>

#include "gateway/cosmos/entry_encoder.hpp"
#include "gateway/telemetry/decode_worker.hpp"

namespace groundgate::gateway {

/// Puts a journal's records into transactions, each by the encoder of its type: a small one at once, and a large one
/// off the loop. One that cannot be decoded goes raw, so it holds up no other.
class RecordEncoder {
public:
    struct Parts {
        const Keys& keys;
        Retention& retention;
        DecodeWorker& worker;
        targets::Publish publish;
        Callback wake;  ///< A large record is done.
    };

    /// Records before `run_start` are of earlier runs.
    RecordEncoder(Parts parts, Position run_start)
        : parts_(std::move(parts)), run_start_(run_start), mark_(parts_.worker.watch(), DecodeWatch::Thread::loop) {}

    /// Before either of the next two. True if the record is large.
    bool prepare(const SharedDefinitions& definitions, const Record& record, const Settings& settings);
    void encode(const Record& record, Position position, Transaction& transaction);
    /// `transaction` must be for this record alone, and no later record of its target may be encoded until it is done.
    void encode_later(const Record& record, Transaction& transaction);
    /// Before a transaction is first sent. If this throws, for lack of memory, it can be called again.
    void seal(Transaction& transaction) { buffers_.seal(transaction); }
    /// After each slice of a batch.
    void pause() { mark_.clear(); }

    /// Forgets a target's limits states, for starting again from an earlier place.
    void reset(const std::string& target);

private:
    struct Type {
        std::shared_ptr<EntryEncoder> encoder;
        bool is_on_worker = false;
    };

    void encode_raw(EntryEncoder& encoder, const Record& record, const std::string& failure, Transaction& transaction);

    Parts parts_;
    Position run_start_;
    ByPacketType<Type> types_;
    Type* prepared_ = nullptr;
    EntryEncoder::Buffers buffers_;
    DecodeWatch::Mark mark_;
};

}  // namespace groundgate::gateway
