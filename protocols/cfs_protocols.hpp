#pragma once

#include <cstdint>
#include <map>

#include "protocols/arguments.hpp"

// What NASA's core Flight System expects of a command. Both leave what is read as it is.

namespace groundgate::protocols {

/// Numbers outgoing CCSDS space packets from 0, with one 14-bit count for each APID.
class CcsdsSequenceProtocol final : public Protocol {
public:
    /// header_byte_offset=0
    explicit CcsdsSequenceProtocol(Arguments& arguments)
        : offset_(arguments.integer("byte offset", 0, max_frame).value_or(0)) {}

    void edit(Bytes& packet, const Outgoing& outgoing) override;

private:
    std::int64_t offset_;
    std::map<std::uint64_t, std::uint64_t> next_by_apid_;
};

/// Sets one byte so that the XOR of all the packet's bytes is 0xFF.
class CfsChecksumProtocol final : public Protocol {
public:
    /// byte_offset=7
    explicit CfsChecksumProtocol(Arguments& arguments)
        : offset_(arguments.integer("byte offset", 0, max_frame).value_or(7)) {}

    void seal(Bytes& packet) const override;

private:
    std::size_t offset_;
};

}  // namespace groundgate::protocols
