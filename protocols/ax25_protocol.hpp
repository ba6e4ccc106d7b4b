#pragma once

#include "protocols/frame_layer.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols {

/// AX.25 UI frames as KISS carries them, without flags or FCS. It does no framing, so it follows a protocol that does.
///
///     destination | source | up to 8 repeaters | control 03 | PID | information
///     an address: six characters, each shifted left by one bit | command:1 reserved:2 SSID:4 last:1
class Ax25Protocol final : public FrameLayer {
public:
    /// remote=nil local=nil via=nil pid=0xF0 shifted=TRUE strip=TRUE
    explicit Ax25Protocol(NamedArguments& arguments);

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void write(ByteView packet, std::vector<Bytes>& frames) override;
    std::string_view obstacle_to_writing() const override;

private:
    struct Address {
        std::string call;  ///< Empty for none.
        int ssid = 0;

        bool operator==(const Address&) const = default;
        std::string text() const;
    };

    static Address read_address(NamedArguments& arguments, std::string_view name, std::string_view word);
    Address address_at(ByteView frame, std::size_t index) const;
    /// How many addresses the frame has. 0 if it is no UI frame.
    std::size_t count_addresses(ByteView frame) const;
    void append_address(Bytes& frame, const Address& address, int flags) const;

    Address remote_;
    Address local_;
    std::vector<Address> via_;
    std::int64_t pid_;
    int shift_;
    bool strips_;
    std::string extra_;
};

}  // namespace groundgate::protocols
