#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/redis/connection.hpp"

namespace groundgate::gateway {

/// The hash fields in which only the latest value matters: current values, counts, limits states and status. However
/// often a field changes between two flushes, it costs Redis one write.
class TableWriter {
public:
    struct Cell {
        std::string key;
        std::string field;
        std::string value;  ///< Empty deletes the field.
        bool dirty = false;
        bool used = false;
    };

    explicit TableWriter(Log& log) : log_(log) {}

    /// The reference stays valid.
    Cell& cell(const std::string& key, const std::string& field);
    /// Empties the cell's value for the caller to fill, and marks it to be written.
    std::string& rewrite(Cell& cell);
    /// For a new connection: what the last one was given may not have arrived, or Redis may have lost it.
    void rewrite_all();

    /// False while Redis is too far behind. The last flush's `on_answered` then says when to try again.
    bool can_flush(const Connection& connection);
    void flush(Connection& connection, const Callback& on_answered);
    bool is_idle() const { return dirty_.empty() && unanswered_flushes_ == 0; }

private:
    void mark(Cell& cell);

    Log& log_;
    std::map<std::pair<std::string, std::string>, Cell> cells_;
    std::vector<Cell*> dirty_;
    std::string requests_;
    int unanswered_flushes_ = 0;
    bool is_held_back_ = false;
    Throttle refusals_;
};

}  // namespace groundgate::gateway
