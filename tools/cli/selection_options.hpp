#pragma once

#include <cstdint>
#include <functional>

#include "gateway/archive/chosen_items.hpp"
#include "gateway/io/clock.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

/// Throws UsageError.
accessors::Time time_option(const std::string& text, accessors::Time now = gateway::wall_time());
inline gateway::TimeAxis axis_option(std::string_view by) {
    return by == "packet-time" ? gateway::TimeAxis::packet : gateway::TimeAxis::received;
}

/// The part of a journal that the command line picks. Progress and damage are shown on standard error.
class SelectedRecords {
public:
    using PacketVisitor = std::function<void(const gateway::FoundPacket&)>;

    /// Throws UsageError, or std::runtime_error if there is no journal.
    SelectedRecords(const std::filesystem::path& data_directory, const SelectionOptions& options,
                    targets::PacketKind kind, std::string activity);

    const gateway::Selection& selection() const { return selection_; }
    gateway::History& history() { return history_; }
    /// Throws UsageError for a name that no selected packet has.
    gateway::ChosenItems choose_items(const std::vector<std::string>& names, bool is_raw = false);
    /// Runs `search` on the selection, with `on_packet` if that is set.
    void for_each(gateway::Search search, const PacketVisitor& on_packet);

    void count_packet() { ++packets_; }
    /// Of the last search.
    std::uint64_t packets() const { return packets_; }
    /// Before writing anything else on standard error.
    void clear_progress() { progress_.clear(); }
    /// Empty unless `--from` asks for telemetry from before what the journal still has.
    std::string remark_on_deletion() const;
    /// What could not be read.
    const std::vector<std::string>& losses() const { return losses_; }
    int exit_status() const { return losses_.empty() ? 0 : 1; }

private:
    gateway::Selection selection_;
    Progress progress_;
    std::uint64_t packets_ = 0;
    std::vector<std::string> losses_;
    gateway::History history_;
};

}  // namespace groundgate::tools
