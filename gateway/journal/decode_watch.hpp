#pragma once

#include <filesystem>
#include <optional>

#include "gateway/io/file.hpp"
#include "gateway/io/log.hpp"
#include "gateway/journal/journal_state.hpp"

namespace groundgate::gateway {

/// A record that crashes the gateway while it is decoded is still in the journal, and would crash every later run too.
/// So a small file says which records are being decoded. A record that is still named there at the next start is blamed
/// for one crash, or "death". docs/journal.md has the layout.
class DecodeWatch {
public:
    enum class Thread : std::uint8_t { loop, worker };

    /// Counts a death for each record that the last run's file in `folder` names. Call start(), which clears that file,
    /// only once `deaths` has been stored.
    DecodeWatch(const std::filesystem::path& folder, JournalState::Deaths& deaths, Log& log);
    void start();

    /// It has killed two runs, so it must not be decoded again.
    bool is_set_aside(const Record& record) const {
        const auto found = deaths_.find({record.serial, record.time.nanoseconds});
        return found != deaths_.end() && found->second >= deaths_to_set_aside;
    }
    /// The serial numbers of the records that are set aside.
    std::set<std::uint64_t> set_aside() const;

    /// Says what a thread is decoding, from now until it is told otherwise or this ends. That takes a system call.
    class Mark {
    public:
        Mark(const DecodeWatch& watch, Thread thread) : watch_(watch), thread_(thread) {}
        Mark(const Mark&) = delete;
        Mark& operator=(const Mark&) = delete;
        ~Mark() { clear(); }

        void set(const Record& record);
        void clear();

    private:
        const DecodeWatch& watch_;
        Thread thread_;
        bool is_set_ = false;
    };

private:
    static constexpr int deaths_to_set_aside = 2;

    void write(Thread thread, JournalState::RecordId id) const noexcept;

    std::filesystem::path path_;
    JournalState::Deaths& deaths_;
    std::optional<File> file_;  ///< Nothing if it could not be created.
};

}  // namespace groundgate::gateway
