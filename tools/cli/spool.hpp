#pragma once

#include <cstdio>
#include <functional>
#include <system_error>

#include "gateway/telemetry/ingestion.hpp"

namespace groundgate::tools {

/// A file's packets as records, in a temporary file, since they are gone through more than once and may come from a
/// pipe.
class Spool {
public:
    void add(const gateway::Record& record) {
        append_record(bytes_ = "", record, gateway::Ingestion::record_position);
        require(file_ && std::fwrite(bytes_.data(), 1, bytes_.size(), file_.get()) == bytes_.size());
        ++count_;
    }

    /// `visit` gets each record, and its bytes.
    void for_each(const std::function<void(const gateway::Record&, std::string_view)>& visit) {
        require(count_ == 0 || std::fseek(file_.get(), 0, SEEK_SET) == 0);
        for (std::uint64_t done = 0; done < count_; ++done) {
            bytes_.clear();
            read_up_to(gateway::record_header_bytes);
            read_up_to(gateway::claimed_size(bytes_));
            const auto record = gateway::parse_record(bytes_, gateway::Ingestion::record_position);
            if (!record) {
                throw std::runtime_error("a temporary file is damaged");
            }
            visit(*record, bytes_);
        }
    }

private:
    static void require(bool has_worked) {
        if (!has_worked) {
            throw std::system_error(errno, std::generic_category(), "cannot keep the packets in a temporary file");
        }
    }

    void read_up_to(std::size_t size) {
        const std::size_t start = std::min(bytes_.size(), size);
        bytes_.resize(size);
        require(std::fread(&bytes_[start], 1, size - start, file_.get()) == size - start);
    }

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
    std::string bytes_;
    std::uint64_t count_ = 0;
};

}  // namespace groundgate::tools
