#pragma once

#include <functional>
#include <memory>

#include "gateway/io/file.hpp"
#include "gateway/journal/record.hpp"

namespace groundgate::gateway {

/// The part of the journal where one target's packets wait for the plugin's own conversions. A packet goes into a
/// segment only with its results, so until then this is what keeps it through a kill. docs/journal.md has the layout.
///
/// Each record already has the received count that it will have in its segment. So after a kill, the next start can
/// tell which of them reached a segment. Every member throws std::runtime_error.
class UnconvertedFile {
public:
    /// Makes it, empty.
    UnconvertedFile(const std::filesystem::path& journal, std::string_view target);

    void append(const Record& record);
    /// Once all its packets are in a segment.
    void clear();
    std::uint64_t size() const { return size_; }
    /// For syncing it on another thread.
    std::shared_ptr<const File> file() const { return file_; }

    /// Visits the intact records of the files that an earlier run left. It then removes the files, if `are_safe` says
    /// that the records have been stored.
    static void take_all(const std::filesystem::path& journal, const std::function<void(const Record&)>& visit,
                         const std::function<bool()>& are_safe);

private:
    std::shared_ptr<const File> file_;
    std::uint64_t size_ = 0;
    std::string buffer_;
};

}  // namespace groundgate::gateway
