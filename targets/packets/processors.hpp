#pragma once

#include <deque>
#include <map>
#include <string>

#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {

/// What one packet type's processors have seen so far. It outlasts a change of the definition that leaves them alone.
class ProcessorMemory {
public:
    /// Takes in one more packet, and returns the results for its Receipt. They are valid until the next call.
    const Value& update(const Packet& packet, PacketBytes& bytes, Receipt receipt);
    /// Those so far, also while update() is under way.
    const Value& results() const { return results_; }

private:
    struct History {
        std::string signature;
        std::deque<Value> samples;
    };

    std::map<std::string, History> histories_;  ///< By processor.
    Value results_ = Object{};
};

}  // namespace groundgate::targets
