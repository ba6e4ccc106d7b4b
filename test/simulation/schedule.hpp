#pragma once

#include <cstdint>
#include <map>
#include <string>
namespace groundgate::test {

/// Runs the real dispatcher, queue, transmitter, session and settings through one random series of events, on a fake
/// clock, disk and network. The seed decides everything. Returns the promise that was broken, with the steps that led
/// to that, or nothing. Adds to `endings` how its commands ended.
std::string run_schedule(std::uint64_t seed, std::map<std::string, int>& endings);
/// The same for verification, queues, alarms and interlocks.
std::string run_pass_schedule(std::uint64_t seed, std::map<std::string, int>& endings);
/// The same for COP-1, behind a radio that loses, delays and repeats frames and CLCWs.
std::string run_radio_schedule(std::uint64_t seed, std::map<std::string, int>& endings);

}  // namespace groundgate::test
