#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "targets/model/packet.hpp"

// Arrays of records: those of variable length whose elements are not plain values. Each element is a small packet of
// whole bytes, and is read as an object.
namespace groundgate::targets {

inline constexpr std::int64_t max_records = 65'536;
/// The name of a record's only item, if the record is that value and no object.
inline constexpr std::string_view whole_record_name = "[]";

/// How many bytes the first `count` records of `bytes` take. Nothing unless all of them are there.
std::optional<std::size_t> size_of_records(const Packet& record, ByteView bytes, std::int64_t count);
/// `bytes` are whole records. False if `visit` was.
bool for_each_record(const Packet& record, ByteView bytes, const std::function<bool(ByteView)>& visit);

/// Without the items that are not there. Nothing if it has more than `values_left`, which is reduced.
std::optional<Value> read_record(const Packet& record, ByteView bytes, std::size_t& values_left);
/// Gives a record the converted values and the state names of its items. Null if they have none.
std::shared_ptr<Conversion> conversion_of_records(std::shared_ptr<const Packet> record);

}  // namespace groundgate::targets
