#include <cstdio>
#include <set>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/telemetry/alarm.hpp"
#include "gateway/telemetry/type_decoder.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/selection_options.hpp"
#include "tools/recording/exporter.hpp"
#include "tools/recording/item_table.hpp"

namespace groundgate::tools {
namespace {

using gateway::Record;

std::string format_of(const ExportOptions& options) {
    const std::string ending = std::filesystem::path(options.output).extension().string();
    return !options.format.empty() ? options.format : ending == ".bin" ? "raw" : ending.substr(ending.empty() ? 0 : 1);
}

std::string nothing_matches(const ExportOptions& options) {
    return options.selection.plugin.folder.empty()
               ? "No packet in the journal matches."
               : "No packet in the journal matches. Those that --plugin does not know are of the target UNKNOWN.";
}

std::unique_ptr<recording::Exporter> make_exporter(const ExportOptions& options) {
    const std::string format = format_of(options);
    if (options.output == "-" && output_is_terminal() && (format == "raw" || format == "mcap")) {
        throw UsageError(fmt::format("{} is not text; give --output", format));
    }
    redirect_output(options.output);
    const recording::Output output = print_checked;
    return format == "raw"   ? recording::make_raw_exporter(output)
           : format == "hex" ? recording::make_raw_exporter(
                                   [output](std::string_view bytes) { output(accessors::to_hex(bytes) + "\n"); })
           : format == "csv"  ? recording::make_csv_exporter(output, options.commands)
           : format == "mcap" ? recording::make_mcap_exporter(output)
                              : recording::make_json_lines_exporter(output);
}

/// A search that also finds the stages of commands, if those are what is selected.
gateway::Search with_outcomes(const gateway::Selection& selection,
                              std::function<void(const gateway::CommandNote&, accessors::Time)> visit) {
    gateway::Search search;
    if (selection.kind == targets::PacketKind::command) {
        search.other_kinds = {gateway::RecordKind::request};
        search.on_other = [&selection, visit = std::move(visit)](const Record& record) {
            const auto note = gateway::CommandNote::parse(record.bytes);
            if (note.outcome.is_final() && (selection.target.empty() || selection.target == note.target)) {
                visit(note, record.time);
            }
        };
    }
    return search;
}

void foresee(SelectedRecords& records, recording::Exporter& exporter) {
    std::set<std::pair<std::uint64_t, std::uint32_t>> seen;
    gateway::Search search = with_outcomes(
        records.selection(), [&exporter](const gateway::CommandNote& note, auto) { exporter.foresee_outcome(note); });
    search.sorting_bytes = 0;
    records.for_each(search, [&](const gateway::FoundPacket& found) {
        if (seen.emplace(found.record.definitions, found.record.packet_index).second) {
            exporter.foresee(found.packet());
        }
    });
}

/// The version of an alarm or the event that a record holds, with the time of the record. Null for any other.
accessors::Value occurrence_in(const Record& record, bool wants_alarms) {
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
    redirect_output(options.output);
    const gateway::Selection& selection = records.selection();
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
    records.for_each({.other_kinds = {options.alarms ? gateway::RecordKind::standing : gateway::RecordKind::event},
                      .on_other = on_other},
                     nullptr);
    flush_output();
    complain(fmt::format("{} exported: {}", options.alarms ? "Changes of alarms" : "Events", count));
    return records.exit_status();
}

int export_items(const ExportOptions& options, SelectedRecords& records) {
    const std::string format = format_of(options);
    if (format == "raw" || format == "hex" || format == "mcap") {
        throw UsageError("items are exported as csv or jsonl");
    }
    const gateway::ChosenItems items = records.choose_items(options.items, options.raw);
    redirect_output(options.output);
    recording::ItemTable table(print_checked, items, format != "jsonl");
    if (options.buckets > 0) {
        table.write_buckets(gateway::read_buckets(records.history(), items, records.selection(), options.buckets));
    } else {
        table.start_samples();
        read_samples(records.history(), items, items.search_in(records.selection()),
                     [&](const gateway::Sample& sample) {
                         table.write_sample(sample);
                         records.count_packet();
                         return true;
                     });
    }
    records.clear_progress();
    flush_output();
    complain(table.rows() > 0 ? fmt::format("Rows exported: {}", table.rows()) : nothing_matches(options));
    return records.exit_status();
}

}  // namespace

int export_journal(const ExportOptions& options) {
    SelectedRecords records(data_directory_of({.data_directory = options.data_directory}), options.selection,
                            options.commands ? targets::PacketKind::command : targets::PacketKind::telemetry,
                            "Exporting");
    if (records.selection().by == gateway::TimeAxis::packet && (options.commands || options.alarms || options.events)) {
        throw UsageError("only telemetry has a packet time");
    }
    if (const std::string remark = options.alarms ? "" : records.remark_on_deletion(); !remark.empty()) {
        complain("warning: " + remark);
    }
    if (!options.items.empty()) {
        return export_items(options, records);
    }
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
    const auto on_packet = [&](const gateway::FoundPacket& found) {
        const auto& [definitions, record, place, settings] = found;
        accessors::Time packet_time = record.received_time();
        if (exporter->needs_values()) {
            gateway::TypeDecoder& decoder = decoders.get(*definitions, record.packet_index,
                                                         [](const targets::Packet&) { return gateway::TypeDecoder(); });
            decoder.prepare(definitions, record, settings);
            targets::PacketDecoder& values = decoder.decode(record, bytes, targets::unlimited_room);
            items_left_out += values.left_out().size();
            values.append_json(json = "");
            packet_time = values.packet_time();
        }
        exporter->write({*definitions, record, definitions->packet(record), packet_time, json});
    };
    gateway::Search search =
        with_outcomes(records.selection(), [&](const gateway::CommandNote& note, accessors::Time time) {
            if (records.selection().packet.empty()) {
                exporter->write_outcome(note, time);
            }
        });
    search.needs_settings = exporter->needs_values();
    records.for_each(search, on_packet);
    exporter->finish();
    flush_output();
    complain(records.packets() > 0 ? fmt::format("Packets exported: {}", records.packets()) : nothing_matches(options));
    if (items_left_out > 0) {
        complain(fmt::format("Items that are null, being too large to decode: {}", items_left_out));
    }
    return items_left_out == 0 ? records.exit_status() : 1;
}

}  // namespace groundgate::tools
