groundgate_library(journal
  command_note.cpp
  decode_watch.cpp
  definitions.cpp
  journal.cpp
  journal_scan.cpp
  journal_state.cpp
  journal_writer.cpp
  outcome_search.cpp
  record.cpp
  recovery.cpp
  request_ledger.cpp
  segment_ages.cpp
  segment_reader.cpp
  segment_store.cpp
  syncer.cpp)
target_link_libraries(groundgate_journal PUBLIC groundgate::io groundgate::targets PRIVATE PkgConfig::xxhash)
