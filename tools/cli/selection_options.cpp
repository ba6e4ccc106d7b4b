#include "tools/cli/selection_options.hpp"

#include <set>

#include "accessors/text.hpp"
#include "gateway/io/clock.hpp"
#include "gateway/io/data_directory.hpp"

namespace groundgate::tools {
namespace {

recording::Selection parse_selection(const SelectionOptions& options, targets::PacketKind kind) {
    recording::Selection selection{
        .target = accessors::to_upper(options.target), .packet = accessors::to_upper(options.packet), .kind = kind};
    const accessors::Time now = gateway::wall_time();
    selection.from = options.from.empty() ? selection.from : time_option(options.from, now);
    selection.to = options.to.empty() ? selection.to : time_option(options.to, now);
    if (selection.from.nanoseconds > selection.to.nanoseconds) {
        throw UsageError("--from is after --to");
    }
    return selection;
}

}  // namespace

accessors::Time time_option(const std::string& text, accessors::Time now) {
    const auto time = recording::parse_time(text, now);
    if (!time) {
        throw UsageError(fmt::format(
            "'{}' is not a time; write 2031-04-09T17:05:09Z, 2031-099, seconds since 1970, now, -1h30m or +10m", text));
    }
    return *time;
}

SelectedRecords::SelectedRecords(const std::filesystem::path& data_directory, const SelectionOptions& options,
                                 targets::PacketKind kind)
    : selection_(parse_selection(options, kind)), scan_(gateway::DataDirectory::journal_in(data_directory)) {}

void SelectedRecords::for_each(Progress& progress, const PacketVisitor& on_packet,
                               const std::function<void(const gateway::Record&)>& on_other) {
    const bool reports = passes_++ == 0;
    const auto on_loss = [&](const std::string& message) {
        is_whole_ = false;
        if (reports) {
            progress.clear();
            complain(message);
        }
    };
    std::set<std::uint64_t> lost_definitions;
    double share = 0;
    packets_ = 0;
    settings_ = {};
    const auto on_record = [&](const gateway::Record& record) {
        settings_.follow(record);
        if (!selection_.has_time(record.received_time())) {
            return;
        }
        if (record.kind != gateway::RecordKind::packet) {
            if (on_other) {
                on_other(record);
            }
            return;
        }
        const gateway::SharedDefinitions& definitions = scan_.archive().find(record);
        if (!definitions && lost_definitions.insert(record.definitions).second) {
            on_loss(fmt::format("the definitions {:016x} are missing or damaged, so their packets are passed over",
                                record.definitions));
        } else if (definitions && selection_.has_packet(definitions->packet(record))) {
            on_packet(definitions, record);
            progress.show(share, ++packets_);
        }
    };
    scan_.run({.on_record = on_record, .on_loss = on_loss, .on_progress = [&](double share_done) {
                   progress.show(share = share_done, packets_);
               }});
    progress.clear();
}

}  // namespace groundgate::tools
