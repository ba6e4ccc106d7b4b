#pragma once

#include "targets/xtce/library.hpp"

namespace groundgate::targets::xtce {

/// Puts a command's transmission constraints and verifiers in the words of a CommandCheck.
class CheckReader {
public:
    /// The target has its telemetry already.
    CheckReader(Library& library, const Target& target) : library_(library), target_(target) {}

    /// Adds those of one MetaCommand. Throws ConfigError.
    void read(const Element& command, Packet& packet);

private:
    std::string find_request_id(const std::vector<Element>& verifiers);
    /// Empty if it cannot be put in those words.
    std::string condition_in(const Element& holder);
    std::string text_of(const Element& criterion);
    std::string name_of(const Element& reference);
    void index_items();

    Library& library_;
    const Target& target_;
    std::optional<std::map<std::string, std::string>> names_;  ///< `PACKET ITEM`, by the parameter's path.
};

}  // namespace groundgate::targets::xtce
