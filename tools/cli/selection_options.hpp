#pragma once

#include <cstdint>
#include <functional>

#include "gateway/io/clock.hpp"
#include "gateway/journal/journal_scan.hpp"
#include "gateway/settings/settings.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/recording/selection.hpp"

namespace groundgate::tools {

/// Throws UsageError.
accessors::Time time_option(const std::string& text, accessors::Time now = gateway::wall_time());

/// The part of a journal that the command line picks.
class SelectedRecords {
public:
    using PacketVisitor = std::function<void(const gateway::SharedDefinitions&, const gateway::Record&)>;

    /// Throws UsageError, or std::runtime_error if there is no journal.
    SelectedRecords(const std::filesystem::path& data_directory, const SelectionOptions& options,
                    targets::PacketKind kind);

    /// Reports damage on standard error, the first time. `on_other` gets the records in the time range that are no
    /// packet.
    void for_each(Progress& progress, const PacketVisitor& on_packet,
                  const std::function<void(const gateway::Record&)>& on_other = nullptr);

    const recording::Selection& selection() const { return selection_; }
    /// Of the last pass.
    std::uint64_t packets() const { return packets_; }
    bool is_whole() const { return is_whole_; }
    /// Those under which the record that is being visited was written.
    const gateway::Settings& settings() const { return settings_; }

private:
    gateway::Settings settings_;
    recording::Selection selection_;
    gateway::JournalScan scan_;
    std::uint64_t packets_ = 0;
    int passes_ = 0;
    bool is_whole_ = true;
};

}  // namespace groundgate::tools
