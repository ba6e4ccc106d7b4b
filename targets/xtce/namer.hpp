#pragma once

#include <utility>

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// Short names, where they are enough. That shows only once a container has been unfolded, so it may take a second go.
class Namer {
public:
    std::string name_for(const Leaf& leaf);
    void start_again() { totals_ = std::exchange(seen_, {}); }

    bool needs_second_go = false;

private:
    using Key = std::pair<Element, std::string>;
    std::map<std::string, std::set<Element>> owners_;
    std::map<Key, int> seen_;
    std::map<Key, int> totals_;
};

}  // namespace groundgate::targets::xtce
