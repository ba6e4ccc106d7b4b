#include "tools/recording/report_contents.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "accessors/json_document.hpp"
#include "accessors/value_text.hpp"
#include "gateway/archive/occurrences.hpp"
#include "gateway/settings/descriptions.hpp"
#include "tools/recording/coverage.hpp"

namespace groundgate::recording {
namespace {

using gateway::TimeRange;
using Section = ReportPage::Section;
using std::to_string;

constexpr std::size_t most_report_rows = 5000;

double seconds_in(const TimeRange& times) {
    return (static_cast<double>(times.last) - static_cast<double>(times.first)) / 1e9;
}

std::string length_of(const TimeRange& times) {
    const double seconds = seconds_in(times);
    const auto whole = static_cast<std::int64_t>(std::llround(seconds));
    return whole < 60     ? fmt::format("{:.1f} s", seconds)
           : whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                          : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string value_text(const gateway::Series& series, double value) {
    const auto state = std::ranges::find(series.states, accessors::Value(value), &targets::State::value);
    return state != series.states.end() ? state->name : report_number(value);
}

void add_row(Section& section, ReportPage::Row row) {
    if (section.rows.size() < most_report_rows) {
        section.rows.push_back(std::move(row));
    } else {
        ++section.left_out;
    }
}

/// As in `3 written, 1 refused`.
std::string list_counts(const std::map<std::string, std::uint64_t>& counts) {
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts) {
        if (count > 0) {
            parts.push_back(fmt::format("{} {}", count, name));
        }
    }
    return parts.empty() ? "none" : accessors::join(parts, ", ");
}

class ReportGatherer {
public:
    ReportGatherer(gateway::History& history, const gateway::Selection& selection, accessors::Time now)
        : history_(history), selection_(selection), plotted_(selection), now_(now) {
        selection_.by = gateway::TimeAxis::received;
    }

    ReportPage gather(const gateway::ChosenItems& plotted, std::size_t buckets) {
        Coverage coverage;
        history_.run({.selection = selection_,
                      .on_packet =
                          [&](const gateway::FoundPacket& found) {
                              coverage.add(found);
                              extent_.include(found.record.received_time());
                              return true;
                          },
                      .other_kinds = {gateway::RecordKind::event, gateway::RecordKind::settings},
                      .on_other = [this](const gateway::Record& record) { take_other(record); }});
        coverage.finish();
        add_coverage(coverage);
        const gateway::Occurrences found = find_occurrences(history_, selection_, {.most = most_report_rows});
        add_commands(found);
        add_alarms(found);
        for (Section* section : {&events_, &settings_}) {
            if (!section->rows.empty()) {
                page_.sections.push_back(std::move(*section));
            }
        }
        add_range_and_plots(plotted, buckets);
        return std::move(page_);
    }

private:
    void take_other(const gateway::Record& record) {
        if (record.kind == gateway::RecordKind::settings) {
            const gateway::Settings changed = gateway::Settings::from_json(record.bytes);
            for (const auto& [name, setting] : changed.all()) {
                add_row(settings_, {{report_time(record.time), setting.user, describe_setting(name, setting.value)}});
            }
            return;
        }
        const accessors::Value event = accessors::parse_json(record.bytes).value_or(accessors::Value());
        if (selection_.target.empty() || selection_.target == event["target_name"].text()) {
            const auto text = [&event](std::string_view key) { return std::string(event[key].text()); };
            add_row(events_, {{report_time(record.time), text("target_name") + " " + text("source"),
                               text("severity").empty() ? text("level") : text("severity"),
                               text("message") + (text("remark").empty() ? "" : " (" + text("remark") + ")")},
                              accessors::equal_ignoring_case(text("level"), "error")});
        }
    }

    void add_coverage(const Coverage& coverage) {
        Section contacts{"Contacts", {"Link", "From", "To", "Length", "Packets"}, {}, coverage.contacts_left_out};
        for (const auto& [link, times, packets] : coverage.contacts) {
            add_row(contacts, {{link, report_time({times.first}), report_time({times.last}), length_of(times),
                                to_string(packets)}});
        }
        Section packets{"Packets", {"Packet", "Live", "Stored", "First", "Last", "Gaps", "Counts skipped"}};
        std::map<std::string, std::uint64_t> counts;
        std::uint64_t skipped = 0;
        for (const auto& [key, type] : coverage.types()) {
            add_row(packets,
                    {{type.name,
                      to_string(type.live) + (type.injected > 0 ? fmt::format(", and {} injected", type.injected) : ""),
                      to_string(type.stored), report_time({type.times.first}), report_time({type.times.last}),
                      to_string(type.gaps), to_string(type.skipped)},
                     type.gaps + type.skipped > 0});
            counts["live"] += type.live;
            counts["stored"] += type.stored;
            counts["injected"] += type.injected;
            skipped += type.skipped;
            has_stored_ = has_stored_ || type.stored > 0;
        }
        Section gaps{"Gaps within contacts", {"Packet", "From", "To", "Length"}, {}, coverage.gaps_left_out};
        for (const auto& [packet, times] : coverage.gaps) {
            add_row(gaps, {{packet, report_time({times.first}), report_time({times.last}), length_of(times)}});
        }
        const std::uint64_t all_gaps = gaps.rows.size() + gaps.left_out;
        page_.summary.push_back({{"Contacts", to_string(contacts.rows.size() + contacts.left_out)}});
        add_longest_silence(coverage);
        page_.summary.push_back({{"Packets", list_counts(counts)}, coverage.types().empty()});
        page_.summary.push_back({{"Missing in contact", list_counts({{all_gaps == 1 ? "gap" : "gaps", all_gaps},
                                                                     {"skipped by sequence count", skipped}})},
                                 all_gaps + skipped > 0});
        page_.sections = {std::move(contacts), std::move(packets), std::move(gaps)};
    }

    /// Reports the longest silence that followed a contact. Gaps are counted only within contacts, so a link that died
    /// in the night would otherwise seem to have missed nothing.
    void add_longest_silence(const Coverage& coverage) {
        std::map<std::string, std::int64_t> next_starts;
        const std::int64_t end = std::min(selection_.to.nanoseconds, now_.nanoseconds);
        Coverage::Contact longest{.times = {0, Coverage::least_break.count()}};
        for (const Coverage::Contact& contact : std::views::reverse(coverage.contacts)) {
            std::int64_t& next_start = next_starts.try_emplace(contact.link, end).first->second;
            const TimeRange silence{contact.times.last, std::exchange(next_start, contact.times.first)};
            if (seconds_in(silence) > seconds_in(longest.times)) {
                longest = {contact.link, silence};
            }
        }
        if (!longest.link.empty() && coverage.contacts_left_out == 0) {
            page_.summary.push_back({{"Longest silence", fmt::format("{} on {}, from {}{}", length_of(longest.times),
                                                                     longest.link, report_time({longest.times.first}),
                                                                     longest.times.last == end ? " to the end" : "")},
                                     true});
        }
    }

    void add_commands(const gateway::Occurrences& found) {
        Section section{"Commands", {"Time", "ID", "Sender", "Command", "Fate", "Why"}, {}, found.commands_left_out};
        std::map<std::string, std::uint64_t> counts{{"not listed", found.commands_left_out}};
        bool has_setback = false;
        for (const gateway::PastCommand& command : found.commands) {
            const gateway::Outcome outcome = command.fate();
            std::string fate(name_of(outcome.stage));
            std::ranges::replace(fate, '_', ' ');
            fate += command.note.is_over() ? "" : " so far";
            const std::string text = command.note.text.empty() ? command.note.target : command.note.text;
            const std::string waived = command.note.waived.empty() ? "" : "Waived: " + command.note.waived + ". ";
            add_row(section, {{report_time(command.time), command.note.id != 0 ? to_string(command.note.id) : "",
                               command.note.user, text, fate, waived + outcome.reason},
                              outcome.is_setback()});
            ++counts[fate];
            has_setback = has_setback || outcome.is_setback();
            extent_.include(command.time);
            if (outcome.stage != gateway::Stage::refused) {
                page_.marks.push_back({command.time, text});
            }
        }
        page_.summary.push_back({{"Commands", list_counts(counts)}, has_setback});
        page_.sections.push_back(std::move(section));
    }

    void add_alarms(const gateway::Occurrences& found) {
        Section section{
            "Alarms", {"First", "Subject", "Worst", "Times", "Seen by", "Ended"}, {}, found.alarms_left_out};
        std::map<std::string, std::uint64_t> counts{{"not listed", found.alarms_left_out}};
        for (const auto& [alarm, ended, acknowledgements, onsets] : found.alarms) {
            std::vector<std::string> seen;
            seen.reserve(acknowledgements.size());
            for (const auto& [user, note, time] : acknowledgements) {
                seen.push_back(fmt::format("{} at {}{}{}", user, report_time(time), note.empty() ? "" : ": ", note));
            }
            if (alarm.shelf) {
                seen.push_back(
                    fmt::format("shelved by {} until {}", alarm.shelf->user, report_time(alarm.shelf->until)));
            }
            if (!alarm.acknowledgement) {
                seen.emplace_back(acknowledgements.empty() ? "not acknowledged"
                                                           : "not acknowledged since it came back");
            }
            const std::string subject(accessors::trim(alarm.name.subject.text()));
            const std::string value =
                alarm.worst.value.is_null() ? "" : ": " + plain_text(alarm.worst.value) + " " + alarm.units;
            add_row(section, {{report_time(alarm.first_time), subject, alarm.worst.state + value,
                               to_string(alarm.times), accessors::join(seen, "; "),
                               ended               ? report_time(*ended)
                               : alarm.is_normal() ? "open, back to normal"
                                                   : "open"},
                              !alarm.acknowledgement});
            ++counts[alarm.acknowledgement ? "acknowledged" : "not acknowledged"];
            for (const gateway::AlarmSample& onset :
                 std::span(onsets).first(page_.marks.size() < 2 * most_report_rows ? onsets.size() : 0)) {
                page_.marks.push_back({onset.time, subject + " " + onset.state, true});
            }
        }
        page_.summary.push_back({{"Alarms", list_counts(counts)}, counts["not acknowledged"] > 0});
        page_.sections.push_back(std::move(section));
    }

    void add_range_and_plots(const gateway::ChosenItems& plotted, std::size_t buckets) {
        gateway::Selection range = selection_;
        if (!extent_.is_empty()) {
            range.from = range.has_from() ? range.from : accessors::Time{extent_.first};
            range.to = range.has_to() ? range.to : accessors::Time{extent_.last + 1};
        }
        const std::string text = fmt::format("{} to {} UTC{}", range.has_from() ? report_time(range.from) : "the start",
                                             range.has_to() ? report_time(range.to) : "now",
                                             range.target.empty() ? "" : ", for " + range.target);
        page_.summary.insert(page_.summary.begin(), {{"Received", text}});
        if (plotted.names().empty()) {
            return;
        }
        const bool is_by_packet_time = plotted_.by == gateway::TimeAxis::packet;
        if (is_by_packet_time) {
            page_.marks.clear();
            page_.summary.push_back({{"Items", "by packet time, whenever they were received"}});
        } else if (has_stored_) {
            page_.summary.push_back(
                {{"Items", "stored telemetry is at its time of receipt; --by packet-time puts it in place"}, true});
        }
        page_.plots = read_buckets(history_, plotted, is_by_packet_time ? plotted_ : range, buckets);
        Section items{"Items", {"Item", "Samples", "Minimum", "At", "Mean", "Maximum", "At", "Not numbers"}};
        for (std::size_t choice = 0; choice < plotted.names().size(); ++choice) {
            if (std::ranges::count(page_.plots.series, choice, &gateway::Series::choice) == 0) {
                add_row(items, {{plotted.label(choice), "0"}, true});
            }
        }
        for (const gateway::Series& series : page_.plots.series) {
            const gateway::Bucket total = series.total();
            if (total.count == 0) {
                add_row(items, {{plot_title(series), "0", "", "", "", "", "", to_string(total.unreadable)}, true});
                continue;
            }
            add_row(items,
                    {{plot_title(series), to_string(total.count), value_text(series, total.minimum),
                      report_time(total.minimum_time), series.states.empty() ? report_number(total.mean()) : "",
                      value_text(series, total.maximum), report_time(total.maximum_time), to_string(total.unreadable)},
                     total.unreadable > 0});
        }
        page_.sections.insert(page_.sections.begin(), std::move(items));
    }

    gateway::History& history_;
    gateway::Selection selection_;
    gateway::Selection plotted_;
    bool has_stored_ = false;
    accessors::Time now_;
    ReportPage page_;
    TimeRange extent_;
    Section events_{"Events", {"Time", "Source", "Severity", "Message"}};
    Section settings_{"Changes of settings", {"Time", "By", "Change"}};
};

}  // namespace

ReportPage gather_report(gateway::History& history, const gateway::Selection& selection,
                         const gateway::ChosenItems& plotted, std::size_t buckets, accessors::Time now) {
    return ReportGatherer(history, selection, now).gather(plotted, buckets);
}

}  // namespace groundgate::recording
