#include "tools/simulator/simulator.hpp"

#include <algorithm>
#include <utility>

#include "tools/simulator/session.hpp"

namespace groundgate::simulator {
namespace {

using namespace std::chrono_literals;
using accessors::Object;
using accessors::Value;
using gateway::Socket;

/// A stepped run starts at the same time whenever it is made, so that its packets are the same too.
constexpr accessors::Time stepped_epoch{1'800'000'000'000'000'000};
constexpr std::size_t slice_bytes = std::size_t{64} << 10;
constexpr std::size_t most_unsent_bytes = std::size_t{64} << 20;

}  // namespace

/// Moves a session's bytes, and wakes it when something is due.
class Simulator::Client {
public:
    Client(Simulator& simulator, Instrument& instrument, std::unique_ptr<Socket> socket)
        : simulator_(simulator),
          socket_(std::move(socket)),
          session_(instrument, simulator.epoch_, simulator.now(), simulator.options_.reports_per_second),
          timer_(simulator.loop_, [this] { write(); }) {
        wait_for_commands();
        write();
    }

    bool is_closed() const { return closed_; }

    /// False if nothing had arrived.
    bool read() {
        const gateway::Transfer transfer = socket_->read();
        if (!transfer.failure.empty() || !session_.receive(transfer.bytes, simulator_.now()) ||
            session_.output().size() > 2 * most_unsent_bytes) {
            close();
        }
        return !closed_ && !transfer.bytes.empty();
    }

    Tally step() {
        session_.produce(simulator_.now(), most_unsent_bytes);
        write();
        return session_.take_tally();
    }

private:
    void wait_for_commands() {
        socket_->when_readable([this] {
            read();
            if (!closed_) {
                wait_for_commands();
                write();
            }
        });
    }

    void write() {
        const bool runs_freely = !simulator_.options_.stepped;
        const SimTime now = simulator_.now();
        if (runs_freely) {
            // Packets that are up to a second late are still sent. Older ones are skipped, so a slow client builds up
            // no backlog.
            session_.skip_to(now - 1s);
            session_.produce(now, slice_bytes);
        }
        accessors::Bytes& output = session_.output();
        const gateway::Transfer transfer = socket_->write(output);
        output.erase(0, transfer.bytes.size());
        const SimTime due = runs_freely ? session_.next_due() : SimTime::max();
        if (!transfer.failure.empty()) {
            close();
        } else if (!output.empty() || due <= now) {
            socket_->when_writable([this] { write(); });
        } else if (due != SimTime::max()) {
            // Above 2 kHz, packets go in small groups.
            timer_.start_at(simulator_.started_at_ + std::max<SimTime>(due, now + 500us));
        }
    }

    void close() {
        closed_ = true;
        socket_->close();
        timer_.cancel();
        simulator_.sweeper_.schedule();
    }

    Simulator& simulator_;
    std::unique_ptr<Socket> socket_;
    Session session_;
    gateway::Timer timer_;
    bool closed_ = false;
};

Simulator::Server::Server(Simulator& simulator, std::unique_ptr<Instrument> played, std::uint16_t port)
    : instrument(std::move(played)),
      listener(simulator.loop_, {simulator.options_.host, port}, [this, &simulator](std::unique_ptr<Socket> socket) {
          clients.emplace_back(simulator, *instrument, std::move(socket));
      }) {}

Simulator::Server::~Server() = default;

Simulator::Simulator(gateway::EventLoop& loop, const SimulatorOptions& options)
    : loop_(loop),
      options_(options),
      epoch_(options.stepped ? stepped_epoch : gateway::wall_time()),
      sweeper_(loop, [this] { remove_closed_clients(); }),
      inst_(*this, make_camera(), options.inst_port),
      inst2_(*this, make_platform(), options.inst2_port) {}

Simulator::~Simulator() = default;

SimTime Simulator::now() const {
    return options_.stepped ? stepped_time_ : gateway::Clock::now() - started_at_;
}

void Simulator::remove_closed_clients() {
    for (Server* server : {&inst_, &inst2_}) {
        server->clients.remove_if([](const Client& client) { return client.is_closed(); });
    }
}

Value Simulator::step(SimTime span) {
    for (Server* server : {&inst_, &inst2_}) {
        server->listener.accept_waiting();
        for (Client& client : server->clients) {
            while (!client.is_closed() && client.read()) {
            }
        }
    }
    remove_closed_clients();
    stepped_time_ += span;
    Value reply = Object{{"time", std::chrono::duration<double>(stepped_time_).count()}};
    for (Server* server : {&inst_, &inst2_}) {
        Tally total;
        for (Client& client : server->clients) {
            const Tally tally = client.step();
            total.commands += tally.commands;
            total.bytes += tally.bytes;
            for (const auto& [name, count] : tally.packets) {
                total.packets[name] += count;
            }
        }
        Object sent;
        for (const auto& [name, count] : total.packets) {
            sent.push_back({std::string(name), count});
        }
        reply.member(server->instrument->name()) = Object{{"clients", server->clients.size()},
                                                          {"commands", total.commands},
                                                          {"sent", std::move(sent)},
                                                          {"bytes", total.bytes}};
    }
    return reply;
}

}  // namespace groundgate::simulator
