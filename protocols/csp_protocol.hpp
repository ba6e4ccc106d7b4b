#pragma once

#include <optional>

#include "protocols/frame_layer.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols {

/// The CubeSat Space Protocol. It does no framing, so it follows a protocol that does.
///
///     version 1: priority:2 source:5       destination:5 | destination port:6 source port:6 flags:8
///     version 2: priority:2 destination:14 source:14     | destination port:6 source port:6 flags:6
class CspProtocol final : public FrameLayer {
public:
    /// version=1 order=BIG_ENDIAN crc=flag crc_header=FALSE link_crc=FALSE strip=TRUE remote=nil local=nil port=nil
    /// local_port=32 priority=2
    explicit CspProtocol(NamedArguments& arguments);

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void write(ByteView packet, std::vector<Bytes>& frames) override;
    std::string_view obstacle_to_writing() const override;

private:
    enum class CrcUse { by_flag, always, never };

    struct Header {
        std::uint64_t priority;
        std::uint64_t source;
        std::uint64_t destination;
        std::uint64_t destination_port;
        std::uint64_t source_port;
        std::uint64_t flags;
    };

    std::size_t header_bytes() const { return is_version_2_ ? 6 : 4; }
    Header header_of(ByteView packet) const;
    Bytes bytes_of(const Header& header) const;
    bool has_crc(const Header& header) const;
    /// Takes a CRC off the end. False if it is wrong.
    bool strip_crc(ByteView& packet) const;

    bool is_version_2_;
    bool is_little_endian_;
    CrcUse crc_;
    bool crc_covers_header_;
    bool has_link_crc_;
    bool strips_;
    std::optional<std::uint64_t> remote_;
    std::optional<std::uint64_t> local_;
    std::optional<std::uint64_t> port_;
    std::uint64_t local_port_;
    std::uint64_t priority_;
    std::string extra_;
};

}  // namespace groundgate::protocols
