#include "tools/cli/selection_options.hpp"

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/io/clock.hpp"
#include "gateway/io/data_directory.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/recording/time_words.hpp"

namespace groundgate::tools {
namespace {

gateway::Selection parse_selection(const SelectionOptions& options, targets::PacketKind kind) {
    gateway::Selection selection{.target = accessors::to_upper(options.target),
                                 .packet = accessors::to_upper(options.packet),
                                 .kind = kind,
                                 .by = axis_option(options.by)};
    const accessors::Time now = gateway::wall_time();
    selection.from = options.from.empty() ? selection.from : time_option(options.from, now);
    selection.to = options.to.empty() ? selection.to : time_option(options.to, now);
    if (selection.from.nanoseconds > selection.to.nanoseconds) {
        throw UsageError("--from is after --to");
    }
    return selection;
}

std::shared_ptr<const targets::Plugin> corrected_plugin(const PluginOptions& options) {
    if (options.folder.empty()) {
        return nullptr;
    }
    auto plugin = std::make_shared<const targets::Plugin>(load_plugin(options));
    print_warnings(*plugin);
    return plugin;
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
                                 targets::PacketKind kind, std::string activity)
    : selection_(parse_selection(options, kind)),
      progress_(std::move(activity)),
      history_(gateway::DataDirectory::journal_in(data_directory),
               {.corrected = corrected_plugin(options.plugin),
                .on_loss =
                    [this](const gateway::Loss& loss) {
                        progress_.clear();
                        complain(losses_.emplace_back(loss.message));
                    },
                .on_progress = [this](double share_done) { progress_.show(share_done, packets_); }}) {}

gateway::ChosenItems SelectedRecords::choose_items(const std::vector<std::string>& names, bool is_raw) {
    try {
        std::vector<targets::ItemName> parsed;
        for (const std::string& name : names) {
            if (const targets::ItemName item = gateway::parse_item_name(name); std::ranges::count(parsed, item) == 0) {
                parsed.push_back(item);
            }
        }
        gateway::ChosenItems items(std::move(parsed), is_raw);
        items.check_names(history_, selection_);
        return items;
    } catch (const std::runtime_error& error) {
        throw UsageError(fmt::format("--item: {}", error.what()));
    }
}

std::string SelectedRecords::remark_on_deletion() const {
    const bool asks = selection_.has_from() && selection_.kind == targets::PacketKind::telemetry &&
                      selection_.by == gateway::TimeAxis::received;
    const auto since = asks ? history_.deleted_before() : std::nullopt;
    return since && selection_.from.nanoseconds < since->nanoseconds
               ? "the journal has deleted its telemetry from before " + time_text(*since, accessors::TimeStyle::iso)
               : "";
}

void SelectedRecords::for_each(gateway::Search search, const PacketVisitor& on_packet) {
    packets_ = 0;
    search.selection = selection_;
    if (on_packet) {
        search.on_packet = [&](const gateway::FoundPacket& found) {
            on_packet(found);
            count_packet();
            return true;
        };
    }
    history_.run(search);
    progress_.clear();
}

}  // namespace groundgate::tools
