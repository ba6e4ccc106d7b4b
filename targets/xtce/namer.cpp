#include "targets/xtce/namer.hpp"

namespace groundgate::targets::xtce {

std::string Namer::name_for(const Leaf& leaf) {
    const bool is_fixed = leaf.owner.tag() == "FixedValueEntry";
    const std::string own = is_fixed && !leaf.owner.attribute("name") ? "FIXED" : Library::name_of(leaf.owner, false);
    const bool is_shared = owners_[own].size() > 1;
    owners_[own].insert(leaf.owner);
    const std::string name =
        (is_shared && leaf.owner.tag() == "Parameter" ? Library::name_of(leaf.owner, true) : own) + leaf.path;
    // Of a parameter that comes more than once, the last instance is its value.
    const Key key{is_fixed ? Element() : leaf.owner, own + leaf.path};
    const int instance = ++seen_[key];
    needs_second_go = needs_second_go || instance > 1 || owners_[own].size() > 1;
    return instance < totals_[key] || (is_fixed && is_shared) ? fmt::format("{}.{}", name, instance) : name;
}

}  // namespace groundgate::targets::xtce
