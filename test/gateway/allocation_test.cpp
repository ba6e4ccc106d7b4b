#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>

#include <gtest/gtest.h>

#include "gateway/redis/blocking_client.hpp"
#include "gateway/redis/private_server.hpp"
#include "gateway/service/gateway.hpp"
#include "test/support/plugin_folder.hpp"
#include "tools/bench/instrument.hpp"

namespace {

thread_local std::size_t allocations = 0;

void* allocate(std::size_t size) noexcept {
    ++allocations;
    return std::malloc(std::max<std::size_t>(size, 1));
}

void* allocate_or_throw(std::size_t size) {
    if (void* memory = allocate(size)) {
        return memory;
    }
    throw std::bad_alloc();
}

}  // namespace

// Every form but the over-aligned, since AddressSanitizer has its own of each, and checks that they are used in pairs.
// clang-format off
void* operator new(std::size_t size) { return allocate_or_throw(size); }
void* operator new[](std::size_t size) { return allocate_or_throw(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { std::free(memory); }
void operator delete[](void* memory, const std::nothrow_t&) noexcept { std::free(memory); }
// clang-format on

namespace groundgate::gateway {
namespace {

/// A whole gateway on this thread, between a real socket and a real Redis.
class CountedGateway {
public:
    explicit CountedGateway(bench::Workload workload) : workload_(std::move(workload)) {
        const bench::Wire listener = bench::Wire::listen();
        folder_.write("targets/LAB/cmd_tlm/lab.txt", workload_.definitions);
        folder_.write("plugin.txt", fmt::format("TARGET LAB LAB\nINTERFACE LAB_INT tcpip_client_interface.rb 127.0.0.1 "
                                                "{0} {0} 10.0 nil {1}\nMAP_TARGET LAB\n",
                                                listener.port(), workload_.protocol));
        GatewayOptions options;
        options.redis = url_;
        options.scope = "DEFAULT";
        options.on_ready = [] {};
        options.on_stopped = [](bool) {};
        gateway_.emplace(loop_, log_, directory_, Setup(folder_.load()), options);
        run_until([&] { return listener.is_readable(); });
        instrument_.emplace(listener.accept(), workload_);
    }

    /// From one write of these packets until Redis has them. The least of many tries leaves out what is not steady:
    /// buffers that are still growing, a timer, a reply that came in two parts.
    std::size_t allocations_for_batch(std::size_t packets) {
        std::size_t least = std::numeric_limits<std::size_t>::max();
        for (int attempt = 0; attempt < 50; ++attempt) {
            instrument_->send(packets);
            least = std::min(least, run_until([this] {
                                 return std::cmp_equal(redis_.call({"XLEN", "DEFAULT__DECOM__{LAB}__TIMED"}).integer(),
                                                       instrument_->sent());
                             }));
        }
        return least;
    }

    std::string current_values() { return std::string(redis_.call({"HGET", "DEFAULT__tlm__LAB", "TIMED"}).text()); }

private:
    /// Counts only what the gateway allocates. It gets one more turn, for the replies that Redis has sent meanwhile.
    std::size_t run_until(const std::function<bool()>& done) {
        const Instant deadline = Clock::now() + std::chrono::minutes(1);
        std::size_t count = 0;
        for (bool is_last = false; !is_last;) {
            is_last = done();
            if (Clock::now() > deadline) {
                throw std::runtime_error("the gateway has stalled");
            }
            const std::size_t before = allocations;
            loop_.poll();
            count += allocations - before;
        }
        return count;
    }

    bench::Workload workload_;
    test::PluginFolder folder_;
    DataDirectory directory_{folder_.path() / "data"};
    PrivateServer server_{folder_.path(), "password"};
    RedisUrl url_ = RedisUrl::parse(server_.url());
    BlockingClient redis_{url_};
    EventLoop loop_;
    Log log_;
    std::optional<Gateway> gateway_;
    std::optional<bench::Instrument> instrument_;
};

/// A batch has allocations of its own: handlers, and a transaction. They vary by one or two with how Redis's replies
/// fall among the loop's turns, while one for each packet would add `many - few` to them.
/// Both must be on one side of the length from which a batch gets no replies.
void expect_none_for_a_packet(CountedGateway& gateway, std::size_t few, std::size_t many) {
    const std::size_t for_many = gateway.allocations_for_batch(many);
    const std::size_t for_few = gateway.allocations_for_batch(few);
    testing::Test::RecordProperty("allocations_for_a_batch", fmt::format("{} and {}", for_few, for_many));
    EXPECT_LE(for_many, for_few + 2) << "for " << many << " packets, and for " << few;
}

TEST(Allocations, AreCountedInTheLibrariesToo) {
    const std::size_t before = allocations;
    request({"a word that is too long to be kept inside a string"});
    EXPECT_GT(allocations, before);
}

TEST(Allocations, ASteadyPacketWithStatesConversionsFormatsAndLimitsMakesNone) {
    bench::Workload workload = bench::ccsds_workload();
    workload.definitions +=
        "SELECT_TELEMETRY LAB TIMED\nSELECT_ITEM PACKET_RATE\n"
        "POLY_READ_CONVERSION 0.5 2\nLIMITS DEFAULT 1 ENABLED 0 10 9000 9900\n";
    CountedGateway gateway(std::move(workload));

    expect_none_for_a_packet(gateway, 20, 100);
    expect_none_for_a_packet(gateway, 1, 16);
    EXPECT_NE(gateway.current_values().find(R"("PACKET_RATE__L":"GREEN")"), std::string::npos);
}

TEST(Allocations, ASteadyPacketOfAThousandItemsMakesNone) {
    CountedGateway gateway(bench::wide_workload());

    expect_none_for_a_packet(gateway, 1, 16);
}

}  // namespace
}  // namespace groundgate::gateway
