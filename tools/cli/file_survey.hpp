#pragma once

#include <map>
#include <string>

#include "targets/packets/packet_decoder.hpp"

namespace groundgate::tools {

/// How well the packets of a file fit their definitions. Under a wrong framing the first few often still do, and what
/// is ingested cannot be taken out again, so the whole file is judged first.
class FileSurvey {
public:
    /// `packet` is null for one that is unknown.
    void add(const targets::Packet* packet, accessors::ByteView content);
    /// Why the file seems to be misread, or nothing.
    std::string doubt() const;
    /// The types that have no PACKET_TIME, and came with no time of receipt either.
    std::vector<std::string> timeless_types() const;

    std::uint64_t packets = 0;
    std::uint64_t unknown = 0;
    std::uint64_t malformed = 0;  ///< Of the wrong length, or not the kind of document that they should be.
    std::uint64_t discarded_bytes = 0;
    bool has_receipt_times = false;

private:
    std::map<const targets::Packet*, targets::ExpectedSize> sizes_;
    targets::PacketBytes bytes_;
    std::uint64_t good_bytes_ = 0;
    std::uint64_t bad_bytes_ = 0;
};

}  // namespace groundgate::tools
