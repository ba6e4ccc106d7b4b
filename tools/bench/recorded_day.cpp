#include "tools/bench/recorded_day.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "gateway/archive/compactor.hpp"
#include "gateway/io/data_directory.hpp"
#include "targets/language/plugin_loader.hpp"
#include "tools/bench/waiting.hpp"

namespace groundgate::bench {
namespace {

constexpr int recorded_types = 20;
constexpr int recorded_sensors = 20;
constexpr std::int64_t recorded_period = 100'000'000;

targets::Plugin recorded_plugin(const Scratch& scratch) {
    std::string definitions;
    for (int type = 0; type < recorded_types; ++type) {
        definitions += fmt::format(R"(TELEMETRY T0 P{0} BIG_ENDIAN
  APPEND_ID_ITEM APID 16 UINT {0}
  APPEND_ITEM SEQUENCE 16 UINT
  APPEND_ITEM LENGTH 16 UINT
  APPEND_ITEM SECONDS 32 UINT
  APPEND_ITEM MICROS 32 UINT
  APPEND_ITEM MODE 16 UINT
  ITEM PACKET_TIME 0 0 DERIVED
    READ_CONVERSION unix_time_conversion.rb SECONDS MICROS
)",
                                   type);
        for (int sensor = 0; sensor < recorded_sensors; ++sensor) {
            definitions +=
                fmt::format("APPEND_ITEM S{} 16 UINT\nPOLY_READ_CONVERSION -50 0.025\nUNITS Celsius C\n", sensor);
        }
    }
    scratch.write("plugin/targets/T0/cmd_tlm/tlm.txt", definitions);
    return targets::load_plugin(scratch.write("plugin/plugin.txt", "TARGET T0 T0\n").parent_path(), {}, {});
}

void append_big_endian(std::string& out, std::uint64_t number, int bytes) {
    while (bytes-- > 0) {
        out += static_cast<char>(number >> (8 * bytes));
    }
}

/// `noise` has two bits for each sensor.
void make_packet(std::string& out, int type, std::int64_t tick, double drift, std::uint64_t noise) {
    out.clear();
    append_big_endian(out, type, 2);
    append_big_endian(out, 0xC000 | (tick % 0x4000), 2);
    append_big_endian(out, 49, 2);
    append_big_endian(out, RecordedDay::start_seconds + tick / 10, 4);
    append_big_endian(out, tick % 10 * 100'000, 4);
    append_big_endian(out, tick / 6000 % 3, 2);
    for (int sensor = 0; sensor < recorded_sensors; ++sensor, noise >>= 2) {
        append_big_endian(out, static_cast<std::uint64_t>(2000 + drift * 40 * (sensor + type + 1)) + (noise & 3), 2);
    }
}

}  // namespace

RecordedDay::RecordedDay(double hours) : seconds(hours * 3600) {
    constexpr double ticks_per_orbit = 57'000;
    constexpr std::int64_t most_jitter = 2'000'000;
    gateway::EventLoop loop;
    gateway::Log log;
    gateway::Disk disk;
    gateway::Journal journal(loop, log, disk, gateway::DataDirectory::journal_in(scratch.path()), {});
    gateway::DefinitionsDraft draft(recorded_plugin(scratch));
    const gateway::SharedDefinitions definitions = draft.definitions;
    journal.keep(std::move(draft));
    const gateway::Compactor compactor(loop, log, disk, journal, definitions);

    std::mt19937_64 random;  // Every run gets the same packets.
    std::string bytes;
    for (std::int64_t tick = 0; static_cast<double>(tick) < seconds * 10; ++tick) {
        const double drift = std::sin(2 * std::numbers::pi * static_cast<double>(tick) / ticks_per_orbit);
        for (int type = 0; type < recorded_types; ++type, ++packets) {
            make_packet(bytes, type, tick, drift, random());
            gateway::Record record{
                .is_judged = true,
                .packet_index = static_cast<std::uint32_t>(type),
                .time = {start_seconds * 1'000'000'000 + tick * recorded_period +
                         type * recorded_period / recorded_types + static_cast<std::int64_t>(random() % most_jitter)},
                .bytes = bytes};
            journal.number_packet(*definitions, record);
            journal.append_packet(*definitions, record);
        }
        if (tick % 100 == 0) {
            throw_if_interrupted();
            journal.flush();
            journal.segments().release(journal.segments().end());
            const Instant start = Clock::now();
            if (!compactor.is_idle() && !loop.run_until([&] { return compactor.is_idle(); }, patience)) {
                throw std::runtime_error("the journal is not being compacted. " + compactor.health().problem);
            }
            compaction_seconds += seconds_since(start);
        }
    }
    journal.close();
    archive = journal.segments().archive_size();
}

}  // namespace groundgate::bench
