#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gateway/api/call.hpp"

namespace groundgate::gateway::api {

/// JSON that has items' current values in it. Short values are read at once. A long one is read from its packet only
/// when the text is written, which any thread may do.
class Readings {
public:
    /// For the text around the values.
    std::string& text() { return pieces_.back().text; }
    /// Whether the value is long enough to be read later.
    bool is_long(CurrentPacket* packet, const std::string& item, std::string_view type) const;
    /// For such a value, by the type RAW, CONVERTED or FORMATTED.
    void add_later(CurrentPacket& packet, const std::string& item, std::string_view type);

    /// If so, write() should run on a worker.
    bool takes_long() const { return pieces_.size() > 1; }
    /// Throws Failure if `out` would grow past the limit of an answer.
    void write(std::string& out) const;

private:
    /// Some text, and then perhaps a value.
    struct Piece {
        std::string text;
        std::shared_ptr<LargePacket> packet;
        std::string item;
        targets::ItemText::Forms forms;
    };

    std::vector<Piece> pieces_{1};
    std::map<const CurrentPacket*, std::shared_ptr<LargePacket>> packets_;
};

}  // namespace groundgate::gateway::api
