#pragma once

#include "tools/recording/report_page.hpp"

namespace groundgate::recording {

/// Reads what a report says from the journal. Only the plots can go by packet time. Throws std::runtime_error.
ReportPage gather_report(gateway::History& history, const gateway::Selection& selection,
                         const gateway::ChosenItems& plotted, std::size_t buckets, accessors::Time now);

}  // namespace groundgate::recording
