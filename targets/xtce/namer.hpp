#pragma once

#include <utility>

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// Gives items short names, and qualifies or numbers only those that clash. A clash shows only once the whole container
/// has been unfolded, so that may have to be done twice.
class Namer {
public:
    /// When one record of an array is laid out, `whole` is the array's parameter or argument. Its members are then
    /// named without that prefix.
    Namer(const Library& library, Element whole) : library_(library), whole_(whole) {}

    /// Gives the item its name and its aliases.
    void name(Leaf& leaf);
    void start_again() { totals_ = std::exchange(seen_, {}); }

    bool needs_second_go = false;

private:
    /// Whether another element has this name too.
    bool is_shared(const std::string& name, const Element& owner, Qualified qualified);
    std::string own_name(const Element& owner) const;

    const Library& library_;
    Element whole_;
    std::map<std::pair<std::string, Qualified>, std::set<Element>> owners_;
    std::map<std::string, int> seen_;
    std::map<std::string, int> totals_;
};

}  // namespace groundgate::targets::xtce
