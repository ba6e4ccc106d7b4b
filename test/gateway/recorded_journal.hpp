#pragma once

#include "gateway/archive/compactor.hpp"
#include "gateway/journal/journal_scan.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::test {

/// One run of a gateway's journal, in which all is published as soon as it is added.
struct JournalRun {
    JournalRun(const std::filesystem::path& folder, std::string_view text, gateway::Disk& own_disk,
               gateway::JournalLimits limits = {})
        : disk(own_disk), journal(loop, log, disk, folder, limits) {
        log.set_listener([this](const gateway::LogEntry& entry) { messages.push_back(entry.message); });
        gateway::DefinitionsDraft draft(load_lab(text));
        definitions = draft.definitions;
        journal.keep(std::move(draft));
        publish();
    }

    void add(gateway::Record record) {
        journal.number_packet(*definitions, record);
        journal.append_packet(*definitions, record);
    }

    void publish() {
        journal.flush();
        journal.segments().release(journal.segments().end());
    }

    /// Until the worker has done its deletions.
    bool settle() {
        bool is_done = false;
        journal.segments().worker().run([] {}, [&is_done] { is_done = true; });
        return loop.run_until([&] { return is_done && journal.segments().outliving().leaving_bytes() == 0; },
                              std::chrono::minutes(1));
    }

    /// Until all that is sealed is archived, or a compaction has failed.
    bool compact() {
        const gateway::Compactor compactor(loop, log, disk, journal, definitions);
        loop.run_until([&] { return compactor.is_idle() || compactor.health().failures > 0; }, std::chrono::minutes(1));
        return settle() && compactor.is_idle() && compactor.health().failures == 0;
    }

    gateway::EventLoop loop;
    gateway::Log log{gateway::Log::Format::none};
    std::vector<std::string> messages;
    gateway::Disk& disk;
    gateway::Journal journal;
    gateway::SharedDefinitions definitions;
};

/// Each record as it lies in a raw segment, by its position.
using RecordBytes = std::map<gateway::Position, std::string>;

inline RecordBytes read_all(const std::filesystem::path& folder, std::vector<std::string>& losses) {
    RecordBytes records;
    gateway::JournalScan(folder).run(
        {.on_record =
             [&records](const gateway::Entry& entry) {
                 append_record(records[entry.position], entry.record, entry.position);
                 return true;
             },
         .on_loss = [&losses](const gateway::Loss& loss) { losses.push_back(loss.message); }});
    return records;
}

}  // namespace groundgate::test
