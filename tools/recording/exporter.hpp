#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/journal/command_note.hpp"
#include "gateway/journal/definitions.hpp"

namespace groundgate::recording {

/// A packet from the journal, decoded as it was defined when it came.
struct DecodedPacket {
    const gateway::Definitions& definitions;
    const gateway::Record& record;
    const targets::Packet& packet;
    accessors::Time packet_time;
    std::string_view json_data;
};

using Output = std::function<void(std::string_view bytes)>;

/// Writes one file format.
class Exporter {
public:
    virtual ~Exporter() = default;

    /// If true, foresee() gets each definition that will be used, and foresee_outcome() each outcome, before the first
    /// write().
    virtual bool needs_foresight() const { return false; }
    virtual void foresee(const targets::Packet& /*packet*/) {}
    virtual void foresee_outcome(const gateway::CommandNote& /*note*/) {}
    virtual bool needs_values() const { return true; }

    virtual void write(const DecodedPacket& decoded) = 0;
    /// A request's outcome, for the formats that have a place for it.
    virtual void write_outcome(const gateway::CommandNote& /*note*/, accessors::Time /*time*/) {}
    virtual void finish() {}
};

/// The packets' bytes, back to back.
std::unique_ptr<Exporter> make_raw_exporter(Output output);
std::unique_ptr<Exporter> make_json_lines_exporter(Output output);
/// With `has_outcomes`, the last columns say who sent each command, and what became of it.
std::unique_ptr<Exporter> make_csv_exporter(Output output, bool has_outcomes = false);
std::unique_ptr<Exporter> make_mcap_exporter(Output output);

/// One row of CSV, with its line end. Text that a spreadsheet would run as a formula is escaped.
std::string csv_line(const accessors::Array& cells);

}  // namespace groundgate::recording
