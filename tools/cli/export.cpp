#include <cstdio>
#include <set>
#include <system_error>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/telemetry/alarm.hpp"
#include "gateway/telemetry/type_decoder.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/selection_options.hpp"
#include "tools/recording/exporter.hpp"

namespace groundgate::tools {
namespace {

using gateway::Record;
using gateway::SharedDefinitions;

std::string format_of(const ExportOptions& options) {
    const std::string ending = std::filesystem::path(options.output).extension().string();
    return !options.format.empty() ? options.format : ending == ".bin" ? "raw" : ending.substr(ending.empty() ? 0 : 1);
}

void open_output(const ExportOptions& options) {
    if (options.output != "-" && std::freopen(options.output.c_str(), "wb", stdout) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + options.output);
    }
}

std::unique_ptr<recording::Exporter> make_exporter(const ExportOptions& options) {
    const std::string format = format_of(options);
    if (options.output == "-" && output_is_terminal() && (format == "raw" || format == "mcap")) {
        throw UsageError(fmt::format("{} is not text; give --output", format));
    }
    open_output(options);
    const recording::Output output = [](std::string_view bytes) {
        print(bytes);
        if (std::ferror(stdout) != 0) {
            flush_output();
        }
    };
    return format == "raw"   ? recording::make_raw_exporter(output)
           : format == "hex" ? recording::make_raw_exporter(
                                   [output](std::string_view bytes) { output(accessors::to_hex(bytes) + "\n"); })
           : format == "csv"  ? recording::make_csv_exporter(output, options.commands)
           : format == "mcap" ? recording::make_mcap_exporter(output)
                              : recording::make_json_lines_exporter(output);
}

/// The outcome that a record holds, if it holds one of a selected target's commands.
std::optional<gateway::CommandNote> outcome_in(const Record& record, const recording::Selection& selection) {
    if (selection.kind != targets::PacketKind::command || record.kind != gateway::RecordKind::request) {
        return std::nullopt;
    }
    auto note = gateway::CommandNote::from_json(accessors::parse_json(record.bytes).value_or(accessors::Value()));
    const bool is_wanted = note.outcome.is_final() && (selection.target.empty() || selection.target == note.target);
    return is_wanted ? std::optional(std::move(note)) : std::nullopt;
}

void foresee(SelectedRecords& records, recording::Exporter& exporter) {
    Progress progress("Finding the columns");
    std::set<std::pair<std::uint64_t, std::uint32_t>> seen;
    const auto on_packet = [&](const SharedDefinitions& definitions, const Record& record) {
        if (seen.emplace(record.definitions, record.packet_index).second) {
            exporter.foresee(definitions->packet(record));
        }
    };
    records.for_each(progress, on_packet, [&](const Record& record) {
        if (const auto note = outcome_in(record, records.selection())) {
            exporter.foresee_outcome(*note);
        }
    });
}

/// The version of an alarm or the event that a record holds, with the time of the record. Null for any other.
accessors::Value occurrence_in(const Record& record, bool wants_alarms) {
    if (record.kind != (wants_alarms ? gateway::RecordKind::standing : gateway::RecordKind::event)) {
        return {};
    }
    const accessors::Value json = accessors::parse_json(record.bytes).value_or(accessors::Value());
    if (!wants_alarms || !json["key"].text().starts_with(gateway::alarm_key_prefix)) {
        return wants_alarms ? accessors::Value() : json;
    }
    accessors::Object alarm{{"time", gateway::seconds_of(record.time)}};
    std::ranges::copy(json["value"].members(), std::back_inserter(alarm));
    alarm.push_back({"ended", json["ended"]});
    return alarm;
}

int export_occurrences(const ExportOptions& options, SelectedRecords& records) {
    const std::string format = format_of(options);
    if (format == "raw" || format == "hex" || format == "mcap") {
        throw UsageError("alarms and events are exported as jsonl or csv");
    }
    open_output(options);
    const recording::Selection& selection = records.selection();
    std::size_t count = 0;
    const auto on_other = [&](const Record& record) {
        const accessors::Value row = occurrence_in(record, options.alarms);
        if (row.is_null() || (!selection.target.empty() && selection.target != row["target_name"].text()) ||
            (!selection.packet.empty() && selection.packet != row["packet_name"].text())) {
            return;
        }
        accessors::Array heading;
        accessors::Array cells;
        for (const auto& [key, value] : row.members()) {
            heading.emplace_back(key);
            const bool is_time = value.is_number() && (key.ends_with("time") || key.ends_with("_until"));
            cells.push_back(is_time ? accessors::Value(time_text(gateway::time_in(value), accessors::TimeStyle::iso))
                                    : value);
        }
        print(format != "csv" ? to_json(row) + "\n"
                              : (count == 0 ? recording::csv_line(heading) : "") + recording::csv_line(cells));
        ++count;
    };
    Progress progress("Exporting");
    records.for_each(progress, [](const SharedDefinitions&, const Record&) {}, on_other);
    flush_output();
    complain(fmt::format("{} exported: {}", options.alarms ? "Changes of alarms" : "Events", count));
    return records.is_whole() ? 0 : 1;
}

}  // namespace

int export_journal(const ExportOptions& options) {
    SelectedRecords records(data_directory_of({.data_directory = options.data_directory}), options.selection,
                            options.commands ? targets::PacketKind::command : targets::PacketKind::telemetry);
    if (options.alarms || options.events) {
        return export_occurrences(options, records);
    }
    const auto exporter = make_exporter(options);
    if (exporter->needs_foresight()) {
        foresee(records, *exporter);
    }

    gateway::ByPacketType<gateway::TypeDecoder> decoders;
    targets::PacketBytes bytes;
    std::string json;
    std::size_t items_left_out = 0;
    const auto on_packet = [&](const SharedDefinitions& definitions, const Record& record) {
        accessors::Time packet_time = record.received_time();
        if (exporter->needs_values()) {
            gateway::TypeDecoder& decoder = decoders.get(*definitions, record.packet_index,
                                                         [](const targets::Packet&) { return gateway::TypeDecoder(); });
            decoder.prepare(definitions, record, records.settings());
            targets::PacketDecoder& values = decoder.decode(record, bytes, targets::unlimited_room);
            items_left_out += values.left_out().size();
            values.append_json(json = "");
            packet_time = values.packet_time();
        }
        exporter->write({*definitions, record, definitions->packet(record), packet_time, json});
    };
    const auto on_other = [&](const Record& record) {
        if (const auto note = outcome_in(record, records.selection()); note && records.selection().packet.empty()) {
            exporter->write_outcome(*note, record.time);
        }
    };
    Progress progress("Exporting");
    records.for_each(progress, on_packet, on_other);
    exporter->finish();
    flush_output();
    complain(records.packets() > 0 ? fmt::format("Packets exported: {}", records.packets())
                                   : "No packet in the journal matches.");
    if (items_left_out > 0) {
        complain(fmt::format("Items that are null, being too large to decode: {}", items_left_out));
    }
    return records.is_whole() && items_left_out == 0 ? 0 : 1;
}

}  // namespace groundgate::tools
