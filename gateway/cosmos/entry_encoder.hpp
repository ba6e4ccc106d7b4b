#pragma once

#include <memory>
#include <string>

#include "gateway/cosmos/keys.hpp"
#include "gateway/cosmos/retention.hpp"
#include "gateway/cosmos/transaction.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {

/// Decodes one packet type's records, in order, into stream entries and limits events.
/// After prepare(), it touches nothing that changes but the arguments, so it can work on another thread.
class EntryEncoder {
public:
    /// Reused from record to record, by one thread.
    struct Buffers {
        targets::PacketBytes bytes;
        accessors::TextBuffer fields;
        accessors::TextBuffer json;
        accessors::Time received;
        accessors::TextBuffer received_word;
        std::vector<PackedEntry> spare_entries;
        std::size_t spare_bytes = 0;

        /// Turns the transaction's packed entries into requests. If this throws, it can be called again.
        void seal(Transaction& transaction);
    };

    /// `usual` is for a packet whose definition does not say what to publish.
    EntryEncoder(const Keys& keys, Retention& retention, targets::Publish usual, const targets::Packet& packet);

    /// Before each record.
    void prepare(const SharedDefinitions& definitions, const Record& record, const Settings& settings) {
        if (decoder_.prepare(definitions, record, settings) || !has_chosen_streams_) {
            has_chosen_streams_ = false;  // Should memory run out, the next record tries again.
            choose_streams();
            has_chosen_streams_ = true;
        }
    }
    const targets::Packet& packet() const { return decoder_.packet(); }
    bool is_large(const Record& record) const { return decoder_.is_large(record); }

    /// Returns the items that were too large. If it throws, it has added no entry.
    std::vector<std::string> encode(const Record& record, Buffers& buffers, Transaction& transaction);
    void release_values() { decoder_.release_values(); }
    /// Only its bytes, for a record that cannot be decoded.
    void encode_raw(const Record& record, Buffers& buffers, Transaction& transaction);

private:
    /// One of the two streams that COSMOS has for a packet type.
    class EntryStream {
    public:
        EntryStream(Retention::Stream& stream, std::string_view payload_name);
        /// `fields` are the six that precede the payload.
        void add(Transaction& transaction, std::string_view fields, std::string_view payload, std::string_view extra);

    private:
        Retention::Stream& stream_;
        std::string head_;
        std::string payload_name_;
        std::size_t addition_ = 0;  ///< Where it was among the last transaction's additions.
    };

    void choose_streams();
    /// `values` is null for a record that cannot be decoded.
    void pack(const Record& record, targets::PacketDecoder* values, Buffers& buffers, Transaction& transaction);
    /// Its raw entry, and its decoded one if `json` is not empty.
    void add_entries(const Record& record, accessors::Time time, std::string_view json, Buffers& buffers,
                     Transaction& transaction);
    /// `fields` has their times already.
    void add_command_entries(const Record& record, std::string_view json, accessors::TextBuffer& fields,
                             Transaction& transaction);
    void add_event(const targets::LimitsChange& change, accessors::Time time, Transaction& transaction);

    const Keys& keys_;
    Retention& retention_;
    targets::Publish usual_;
    std::string events_key_;
    EntryStream raw_;
    EntryStream decoded_;
    std::string names_;  ///< The fields that are the same in all its entries.
    bool is_command_;
    bool has_chosen_streams_ = false;
    bool has_raw_ = false;
    bool has_decoded_ = false;
    Retention::Stream* packed_ = nullptr;  ///< Null unless its packets go there.
    std::size_t packed_place_ = 0;         ///< Where its entry was among the last transaction's packed ones.
    std::uint64_t layout_ = 0;             ///< Rises whenever its columns may have changed.
    TypeDecoder decoder_;
};

}  // namespace groundgate::gateway
