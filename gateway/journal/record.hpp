#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "accessors/value.hpp"

// The bytes of a segment file. docs/journal.md has the layout.
namespace groundgate::gateway {

inline constexpr std::uint8_t journal_format = 3;
/// A record of any format since this one is also a valid record of the present format.
inline constexpr std::uint8_t oldest_journal_format = 1;
inline constexpr std::size_t segment_header_bytes = 16;
inline constexpr std::size_t record_header_bytes = 60;
inline constexpr std::size_t max_record_bytes = 4 * accessors::max_packet_bytes;
inline constexpr std::string_view record_marker = "\xA7gg\x1E";
inline constexpr std::string_view segment_signature{"groundgate\0", 11};

struct Position {
    /// When the segment was begun, in microseconds. Unlike a serial number, that is not used again after a power cut or
    /// a restored backup, so a position left in Redis cannot come to mean another place.
    std::uint64_t segment = 0;
    std::uint64_t offset = 0;

    /// The very start for what is not a position.
    static Position parse(std::string_view text);
    std::string text() const;
    accessors::Time segment_start() const { return {static_cast<std::int64_t>(segment * 1000)}; }
    auto operator<=>(const Position&) const = default;
};

enum class RecordKind : std::uint8_t {
    packet = 1,  ///< Telemetry that was received, or a command that was written.
    // The bytes of the rest are a JSON object.
    request = 2,     ///< A stage in the history of a command.
    checkpoint = 3,  ///< Its annex holds all the settings.
    settings = 4,    ///< Those that one change has touched.
    standing = 5,    ///< A change to an alarm, an interlock or a queued command.
    event = 6,       ///< A line of text from a vehicle.
};

struct Record {
    RecordKind kind = RecordKind::packet;
    bool stored = false;
    /// Its limits were checked when it came, and the annex has any state that it does not account for by itself.
    bool is_judged = false;
    std::uint16_t link = 0;                      ///< Among the links of its definitions.
    std::uint64_t definitions = 0;               ///< The ID of those that were in force.
    std::uint32_t packet_index = 0;              ///< In their catalog.
    accessors::Time time;                        ///< By our own clock, which alone rules segments and ages.
    std::optional<accessors::Time> sender_time;  ///< When another station received it, if that station says.
    std::uint64_t command = 0;                   ///< The ID of the command that it is, if it is one.
    std::uint64_t serial = 0;                    ///< How many packets the journal had taken before it.
    std::uint64_t count = 0;                     ///< Its `received_count`.
    accessors::ByteView bytes;
    /// For a large packet, what `bytes` point to. Copying them would hold up the loop, so all who keep them share
    /// these.
    std::shared_ptr<const accessors::Bytes> shared_bytes;
    std::string_view extra;  ///< A JSON object, or nothing.
    /// A JSON object of what the bytes do not tell: a command's values before their write conversions, or the results
    /// of a packet's processors and its held limits states.
    std::string_view annex;

    /// The time of receipt that users see.
    accessors::Time received_time() const { return sender_time.value_or(time); }
    std::size_t size() const {
        return record_header_bytes + (sender_time ? 8 : 0) + (command != 0 ? 8 : 0) + bytes.size() + extra.size() +
               annex.size();
    }
};

/// A record with a copy of its bytes, for keeping beyond the next read, or for another thread.
class OwnedRecord {
public:
    explicit OwnedRecord(const Record& source) : record_(source), extra_(source.extra), annex_(source.annex) {
        if (!record_.shared_bytes) {
            record_.shared_bytes = std::make_shared<const accessors::Bytes>(source.bytes);
            record_.bytes = *record_.shared_bytes;
        }
        record_.extra = extra_;
        record_.annex = annex_;
    }
    OwnedRecord(const OwnedRecord&) = delete;
    OwnedRecord& operator=(const OwnedRecord&) = delete;

    const Record& get() const { return record_; }

private:
    Record record_;
    std::string extra_;
    std::string annex_;
};

std::uint64_t content_hash(std::string_view bytes, std::uint64_t seed = 0);

/// `signature` has 11 bytes, and tells the kind of file.
std::string file_header(std::uint8_t format, std::string_view signature);
inline std::string segment_header() {
    return file_header(journal_format, segment_signature);
}
/// The format that a file's first bytes declare. Nothing if they are damaged or missing.
std::optional<std::uint8_t> format_of(std::string_view header, std::string_view signature = segment_signature);

/// The checksum covers `position`, so a record that is quoted inside a packet never passes for one.
void append_record(std::string& out, const Record& record, Position position);
/// What append_record() puts before the record's bytes, extra and annex.
std::string record_head(const Record& record, Position position);
/// The size that the record starting `bytes` claims, or 0 if none starts there.
std::size_t claimed_size(std::string_view bytes);
/// For `bytes` that claim a size.
RecordKind claimed_kind(std::string_view bytes);
/// The record that starts `bytes`, if it is whole and intact. It points into `bytes`.
std::optional<Record> parse_record(std::string_view bytes, Position position);

}  // namespace groundgate::gateway
