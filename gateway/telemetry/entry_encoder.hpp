#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gateway/store/store.hpp"
#include "gateway/store/table_writer.hpp"
#include "gateway/telemetry/transaction.hpp"
#include "targets/model/catalog.hpp"
#include "targets/packets/packet_decoder.hpp"

namespace groundgate::gateway {

/// Decodes a journal's records, in order, into what COSMOS's readers expect: stream entries and limits events in a
/// transaction; current values, counts and limits states in the tables.
class EntryEncoder {
public:
    EntryEncoder(Store& store, const targets::Catalog& catalog, Retention& retention, TableWriter& tables);
    ~EntryEncoder();

    void encode(const Record& record, Transaction& transaction);

private:
    struct PacketType;

    PacketType& type_of(const Record& record);
    void encode_telemetry(PacketType& type, const Record& record, Transaction& transaction);
    void encode_command(PacketType& type, const Record& record, Transaction& transaction);
    void encode_limits_change(const PacketType& type, const targets::LimitsChange& change, Transaction& transaction);

    Store& store_;
    const targets::Catalog& catalog_;
    Retention& retention_;
    TableWriter& tables_;
    std::vector<std::unique_ptr<PacketType>> types_;  ///< By packet, from when one is first seen.
    targets::PacketBytes bytes_;
    std::string scratch_;
    Throttle limits_messages_{100};
};

}  // namespace groundgate::gateway
