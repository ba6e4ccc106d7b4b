#pragma once

#include "targets/xtce/library.hpp"

namespace groundgate::targets::xtce {

/// Translates a command's transmission constraints and verifiers into the condition language of `operations.txt`.
class CheckReader {
public:
    /// The target's telemetry must have been read already.
    CheckReader(Library& library, const Target& target) : library_(library), target_(target) {}

    /// Adds those of one MetaCommand. Throws ConfigError.
    void read(const Element& command, Packet& packet);

private:
    std::string find_request_id(const std::vector<Element>& verifiers);
    /// Empty if the condition language cannot express it.
    std::string condition_in(const Element& holder);
    std::string text_of(const Element& criterion);
    std::string name_of(const Element& reference);
    void index_items();

    Library& library_;
    const Target& target_;
    std::optional<std::map<std::string, std::string>> names_;  ///< `PACKET ITEM`, by the parameter's path.
};

}  // namespace groundgate::targets::xtce
