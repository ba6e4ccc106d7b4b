#include "targets/xtce/namer.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/packets/records.hpp"

namespace groundgate::targets::xtce {

bool Namer::is_shared(const std::string& name, const Element& owner, Qualified qualified) {
    std::set<Element>& owners = owners_[{name, qualified}];
    owners.insert(owner);
    needs_second_go = needs_second_go || owners.size() > 1;
    return owners.size() > 1 || std::ranges::count(receipt_item_names, name) > 0;
}

std::string Namer::own_name(const Element& owner) const {
    // When COSMOS exports a name that XTCE does not allow, it keeps the original in an alias.
    for (const Element& alias :
         library_.speaks(XtceDialect::cosmos) ? owner["AliasSet"].children() : std::vector<Element>()) {
        if (alias.attribute("nameSpace") == "COSMOS") {
            return accessors::to_upper(alias.required_attribute("alias"));
        }
    }
    return owner.tag() == "FixedValueEntry" && !owner.has("name") ? "FIXED" : Library::name_of(owner);
}

void Namer::name(Leaf& leaf) {
    const Element& owner = leaf.owner;
    if (owner == whole_) {
        leaf.item.name = leaf.path.empty() ? whole_record_name : leaf.path.substr(leaf.path.starts_with('.') ? 1 : 0);
        return;
    }
    const bool is_fixed = owner.tag() == "FixedValueEntry";
    std::string own = own_name(owner);
    std::string identity = (is_fixed ? "fixed " : "") + own;
    const bool has_namesake = is_shared(own, owner, Qualified::no);
    if (!is_fixed && owner.tag() != "Argument") {
        const std::string partly = Library::name_of(owner, Qualified::partly);
        identity = Library::name_of(owner, Qualified::fully);
        const bool needs_all = is_shared(partly, owner, Qualified::partly);
        own = !has_namesake ? own : needs_all ? identity : partly;
    }
    // If a name occurs more than once, ignoring case, the last instance keeps it, and the others are numbered.
    const int instance = ++seen_[identity += leaf.path];
    needs_second_go = needs_second_go || instance > 1;
    const bool is_numbered = instance < totals_[identity] || (is_fixed && has_namesake) ||
                             std::ranges::count(receipt_item_names, own + leaf.path) > 0;
    leaf.item.name = own + leaf.path + (is_numbered ? fmt::format(".{}", instance) : "");
    leaf.item.aliases = is_numbered || is_fixed ? std::vector<std::string>() : Library::aliases_of(owner, leaf.path);
    if (owner.tag() == "Argument" && has_namesake) {
        leaf.item.aliases.push_back(owner.required_attribute("name") + leaf.path);
    }
}

}  // namespace groundgate::targets::xtce
