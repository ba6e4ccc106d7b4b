#include <arpa/inet.h>
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "gateway/io/descriptor.hpp"
#include "gateway/io/name_lookup.hpp"
#include "gateway/transports/registry.hpp"

namespace groundgate::gateway {
namespace {

constexpr int receive_buffer_bytes = 8 << 20;

std::optional<in_addr> parse_address(const std::string& text) {
    in_addr address{};
    return ::inet_pton(AF_INET, text.c_str(), &address) == 1 ? std::optional(address) : std::nullopt;
}

sockaddr_in socket_address(in_addr host, std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = host};
}

template <typename Setting>
void set_option(const Descriptor& socket, int level, int name, const Setting& setting, const char* what) {
    check_call(::setsockopt(socket.get(), level, name, &setting, sizeof setting), what);
}

class UdpConfig final : public TransportConfig {
public:
    explicit UdpConfig(const LineWords& line) {
        line.require(4, 10,
                     line[0] +
                         " <host> <write port> <read port> [source port] [multicast interface] [time to live] [write "
                         "timeout] [read timeout] [bind address]");
        read_ports(line, line[1], 2);
        read_timeouts(line, 7);
        source_port = static_cast<std::uint16_t>(line.integer(4, "a port", 0, 65535).value_or(0));
        multicast_interface = line.address(5, false);
        time_to_live = line.integer(6, "the time to live", 0, 255).value_or(time_to_live);
        bind_address = line.address(9, false);
        traits = {.keeps_boundaries = true,
                  .has_connection = false,
                  .has_fresh_connections = false,
                  .takes_batches = false,
                  .reads_per_turn = 256,
                  .reads_to_drain = 16'384,
                  .largest_frame = 65'507,
                  .frame_name = "datagram"};
    }

    std::unique_ptr<Transport> make(TransportParts parts) const override;
    std::string address(bool is_router) const override { return "UDP " + TransportConfig::address(is_router); }

    bool read_option(const std::string& name, const LineWords& line) override {
        if (name != "LISTEN_ADDRESS") {
            return false;
        }
        bind_address = line.address(0, false);
        return true;
    }

    std::uint16_t source_port = 0;
    std::string multicast_interface;
    int time_to_live = 128;
    std::string bind_address;  ///< Empty to go by the host.
};

/// Takes several datagrams from the system in one call, and hands them out one at a time.
class DatagramBatch {
public:
    struct Datagram {
        accessors::ByteView bytes;
        sockaddr_in sender;
    };

    explicit DatagramBatch(std::size_t most) : slots_(most), headers_(most) {}

    bool is_empty() const { return next_ == count_; }
    void clear() { next_ = count_ = 0; }

    /// Returns what the system call did.
    int receive(int socket) {
        for (std::size_t index = 0; index < slots_.size(); ++index) {
            Slot& slot = slots_[index];
            // Only the pages that a datagram has reached take memory.
            slot.bytes = slot.bytes ? std::move(slot.bytes) : std::make_unique_for_overwrite<Room>();
            slot.place = {slot.bytes->data(), slot.bytes->size()};
            headers_[index].msg_hdr = {
                .msg_name = &slot.sender, .msg_namelen = sizeof slot.sender, .msg_iov = &slot.place, .msg_iovlen = 1};
        }
        const int result = ::recvmmsg(socket, headers_.data(), static_cast<unsigned>(headers_.size()), 0, nullptr);
        next_ = 0;
        count_ = std::max(result, 0);
        return result;
    }

    /// It is valid until the next receive().
    Datagram take() {
        const std::size_t index = next_++;
        return {{slots_[index].bytes->data(), headers_[index].msg_len}, slots_[index].sender};
    }

private:
    using Room = std::array<char, std::size_t{64} << 10>;
    struct Slot {
        std::unique_ptr<Room> bytes;
        iovec place;
        sockaddr_in sender;
    };

    std::vector<Slot> slots_;
    std::vector<mmsghdr> headers_;
    std::size_t next_ = 0;
    std::size_t count_ = 0;
};

/// IPv4, as in COSMOS. Each datagram is one read or one write.
class Udp final : public Transport, private Source, private Sink {
public:
    Udp(const UdpConfig& config, TransportParts parts)
        : parts_(std::move(parts)), config_(config), input_(parts_.loop), output_(parts_.loop) {}

    void open() override {
        const std::string& host = (config_.write_to ? config_.write_to : config_.read_from)->host;
        if (parse_address(host) || !config_.write_to) {
            open_for(host);
            return;
        }
        attempt_ = std::make_shared<bool>();
        look_up(parts_.loop, host,
                [this, &host, attempt = std::weak_ptr(attempt_)](const std::vector<std::string>& addresses,
                                                                 const std::string& failure) {
                    const auto usable = std::ranges::find_if(
                        addresses, [](const std::string& address) { return parse_address(address).has_value(); });
                    if (!attempt.expired() && usable != addresses.end()) {
                        open_for(*usable);
                    } else if (!attempt.expired()) {
                        parts_.events.on_failure(fmt::format("cannot find an IPv4 address for {}: {}", host, failure));
                    }
                });
    }

    void close() override {
        earlier_overruns_ = counters().overruns;
        attempt_.reset();
        batch_.clear();
        on_readable_ = nullptr;
        input_.close();
        output_.close();
    }

    Sink* sink() override { return config_.write_to ? this : nullptr; }

    Counters counters() const override {
        std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
        socklen_t size = sizeof figures;
        if (input_.get() >= 0) {
            ::getsockopt(input_.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
        }
        return {.overruns = earlier_overruns_ + figures[SK_MEMINFO_DROPS]};
    }

private:
    bool shares_socket() const { return config_.read_from && config_.read_from->port == config_.source_port; }
    Descriptor& writer() { return shares_socket() ? input_ : output_; }

    void open_for(const std::string& host) {
        const in_addr peer = parse_address(host == "localhost" ? "127.0.0.1" : host).value_or(in_addr{});
        const bool is_multicast = IN_MULTICAST(ntohl(peer.s_addr));
        const bool is_local = ntohl(peer.s_addr) >> 24 == IN_LOOPBACKNET;
        // An instrument on another machine could not reach a socket on loopback.
        const std::string local = !config_.bind_address.empty() ? config_.bind_address
                                  : is_local                    ? "127.0.0.1"
                                                                : "0.0.0.0";
        const std::string listens_on = is_multicast && !shares_socket() ? host : is_multicast ? "0.0.0.0" : local;
        try {
            if (config_.read_from) {
                bind(input_, listens_on, config_.read_from->port, is_multicast);
                size_receive_buffer();
                if (parts_.is_router) {
                    timespec ignored{};
                    ::ioctl(input_.get(), SIOCGSTAMPNS, &ignored);  // The first call turns time stamps on.
                }
            }
            if (config_.write_to && !shares_socket()) {
                bind(output_, local, config_.source_port, is_multicast);
            }
            configure(peer, is_multicast);
        } catch (const std::system_error& error) {
            parts_.events.on_failure(fmt::format("{}: {}", config_.address(parts_.is_router), error.what()));
            return;
        }
        parts_.events.on_open(fmt::format(
            "connected to {}{}", config_.address(parts_.is_router),
            config_.read_from ? fmt::format(", listening on {}, {}", listens_on, reach_of(listens_on)) : ""));
        if (config_.read_from) {
            parts_.events.on_source(*this);
        }
    }

    /// The system caps the size without an error. It reports twice what it has granted, to allow for its own records.
    void size_receive_buffer() {
        set_option(input_, SOL_SOCKET, SO_RCVBUF, receive_buffer_bytes, "cannot size the buffer");
        int doubled = 0;
        socklen_t size = sizeof doubled;
        check_call(::getsockopt(input_.get(), SOL_SOCKET, SO_RCVBUF, &doubled, &size), "cannot size the buffer");
        if (doubled / 2 < receive_buffer_bytes && !std::exchange(has_reported_cap_, true)) {
            parts_.log.warn(
                "{0}: the receive buffer has {1} bytes, not the {2} asked for, so a burst is lost sooner; to allow it "
                "all, run: sysctl -w net.core.rmem_max={2}",
                parts_.name, doubled / 2, receive_buffer_bytes);
        }
    }

    /// Only a group's port is shared: with any other, a second reader would silently take the datagrams.
    static void bind(Descriptor& socket, const std::string& host, std::uint16_t port, bool is_shared) {
        socket.adopt(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        set_option(socket, SOL_SOCKET, SO_REUSEADDR, is_shared ? 1 : 0, "cannot share the port");
        const sockaddr_in address = socket_address(parse_address(host).value_or(in_addr{}), port);
        check_call(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "cannot listen");
    }

    void configure(in_addr peer, bool is_multicast) {
        const in_addr interface = parse_address(config_.multicast_interface).value_or(in_addr{});
        if (is_multicast && config_.read_from) {
            set_option(input_, IPPROTO_IP, IP_ADD_MEMBERSHIP, ip_mreq{peer, interface}, "cannot join the group");
        }
        if (!config_.write_to) {
            return;
        }
        destination_ = socket_address(peer, config_.write_to->port);
        set_option(writer(), SOL_SOCKET, SO_BROADCAST, 1, "cannot allow broadcasts");
        if (is_multicast) {
            set_option(writer(), IPPROTO_IP, IP_MULTICAST_IF, interface, "cannot use the multicast interface");
            set_option(writer(), IPPROTO_IP, IP_MULTICAST_TTL, config_.time_to_live, "cannot set the time to live");
        }
        own_address_ = local_address(writer());
        if (own_address_.sin_addr.s_addr == 0) {
            own_address_.sin_addr = is_multicast && interface.s_addr != 0 ? interface : address_towards(destination_);
        }
    }

    static sockaddr_in local_address(const Descriptor& socket) {
        sockaddr_in address{};
        socklen_t size = sizeof address;
        ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
        return address;
    }

    /// Connecting sends nothing. It only makes the system choose.
    in_addr address_towards(const sockaddr_in& peer) const {
        Descriptor probe(parts_.loop);
        probe.adopt(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        set_option(probe, SOL_SOCKET, SO_BROADCAST, 1, "cannot allow broadcasts");
        return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0
                   ? local_address(probe).sin_addr
                   : in_addr{};
    }

    void when_readable(Callback ready) override {
        if (const std::uint64_t overruns = counters().overruns;
            overruns > std::exchange(reported_overruns_, overruns)) {
            parts_.log.warn(messages_, "{}: {} datagrams lost to overruns so far", parts_.name, overruns);
        }
        on_readable_ = std::move(ready);
        batch_.is_empty() ? input_.when_readable([this] { announce_readable(); }) : announcer_.schedule();
    }

    void announce_readable() {
        if (on_readable_) {
            std::exchange(on_readable_, nullptr)();
        }
    }

    Transfer read() override {
        if (batch_.is_empty() && batch_.receive(input_.get()) < 0) {
            return transfer_of(-1, {});
        }
        const auto [bytes, sender] = batch_.take();
        // A group hands a sender its own datagrams, and a command must not pass for telemetry.
        const bool is_own =
            sender.sin_port == own_address_.sin_port && sender.sin_addr.s_addr == own_address_.sin_addr.s_addr;
        // A wait that began while the system had these would not end for them.
        if (on_readable_ && !batch_.is_empty()) {
            announcer_.schedule();
        }
        return {.bytes = is_own ? "" : bytes};
    }

    /// The system stamps each datagram by the wall clock, which may have been set back since. So this keeps the
    /// furthest that that clock has been ahead of the steady one since no datagram was waiting.
    void watch_arrivals() override {
        const Duration lead = wall_clock_lead();
        furthest_lead_ = pending_bytes(input_.get()) == 0 ? lead : std::max(furthest_lead_, lead);
    }

    Arrival arrival() const override {
        timespec stamp{};
        const Instant now = Clock::now();
        if (::ioctl(input_.get(), SIOCGSTAMPNS, &stamp) != 0) {
            return {now, now};
        }
        const Duration stamped = std::chrono::seconds(stamp.tv_sec) + Duration(stamp.tv_nsec);
        return {std::min(now, Instant(stamped - std::max(furthest_lead_, wall_clock_lead()))), now};
    }

    static Duration wall_clock_lead() { return Duration(wall_time().nanoseconds) - Clock::now().time_since_epoch(); }

    void when_writable(Callback ready) override { writer().when_writable(std::move(ready)); }

    Transfer write(accessors::ByteView bytes) override {
        return transfer_of(::sendto(writer().get(), bytes.data(), bytes.size(), 0,
                                    reinterpret_cast<const sockaddr*>(&destination_), sizeof destination_),
                           bytes);
    }

    TransportParts parts_;
    const UdpConfig& config_;
    Descriptor input_;
    Descriptor output_;
    /// The system tells only when the last datagram came, and a router has to know that of each.
    DatagramBatch batch_{parts_.is_router ? 1U : 16U};
    Callback on_readable_;
    Deferred announcer_{parts_.loop, [this] { announce_readable(); }};
    sockaddr_in destination_{};
    sockaddr_in own_address_{};
    std::shared_ptr<bool> attempt_;
    std::uint64_t earlier_overruns_ = 0;
    std::uint64_t reported_overruns_ = 0;
    bool has_reported_cap_ = false;
    Duration furthest_lead_ = wall_clock_lead();
    Throttle messages_;
};

std::unique_ptr<Transport> UdpConfig::make(TransportParts parts) const {
    return std::make_unique<Udp>(*this, std::move(parts));
}

}  // namespace

std::unique_ptr<TransportConfig> read_udp(const LineWords& line) {
    return std::make_unique<UdpConfig>(line);
}

}  // namespace groundgate::gateway
