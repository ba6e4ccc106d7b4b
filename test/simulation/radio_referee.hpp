#pragma once

#include <map>
#include <vector>

#include "protocols/ccsds/farm1.hpp"
#include "test/simulation/referee.hpp"

namespace groundgate::test {

/// The spacecraft's end of COP-1. It compares what was sent and accepted with the journal, and throws BrokenPromise.
class RadioReferee {
public:
    explicit RadioReferee(const FakeDisk& disk) : disk_(disk) {}

    /// Gives the command its N.
    std::uint32_t note_sent(gateway::Instant deadline, bool is_bypass);
    void note_restart() { ++run_; }
    /// For a frame that the gateway has handed to the system. Unless that was in one piece, it began earlier than now.
    void note_taken(accessors::ByteView frame, gateway::Instant began_at, bool is_in_one_piece);
    /// For a frame that has reached the spacecraft.
    void receive(accessors::ByteView frame);
    void check_end();
    /// Adds how the commands ended, as check_end() found it.
    void count_endings(std::map<std::string, int>& counts) const;

    protocols::ccsds::Farm1 farm{0, 10};
    bool is_inhibited = false;
    bool waits_for_operator = false;

private:
    struct Sent {
        gateway::Instant deadline;
        bool is_bypass;
        int run;
        int transmissions = 0;
        bool is_accepted = false;
    };

    void accept(accessors::ByteView command);

    const FakeDisk& disk_;
    std::vector<Sent> sent_;
    int run_ = 0;
    std::optional<std::uint32_t> last_accepted_;
    accessors::Bytes segments_;
    std::vector<std::string> endings_;
};

}  // namespace groundgate::test
