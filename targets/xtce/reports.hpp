#pragma once

#include <map>
#include <set>
#include <tuple>

#include "targets/xtce/element.hpp"

namespace groundgate::targets::xtce {

/// The warnings about a set of XTCE files. An element may be read once for each packet that has it, but is reported
/// once.
class Reports {
public:
    void warn(const SourceLocation& where, std::string message);
    /// Only warns. Use it if nothing is lost, or if the catalog itself shows the loss, as with a null item.
    void report(const Unsupported& what, std::string_view consequence);
    /// Warns, and also adds to Warnings::left_out. `name` says what is lost, if the element's tag does not.
    void leave_out(const Unsupported& what, std::string_view consequence, LeftOut::Kind kind = LeftOut::Kind::other,
                   std::string name = "");
    /// Leaves out each child that is none of these.
    void leave_out_others(const Element& element, Names known);

    /// With one warning for each kind of report in each file.
    void move_into(Warnings& warnings);

private:
    std::map<std::pair<std::string, std::string>, std::set<int>> lines_;  ///< By file and message.
    std::set<std::tuple<std::string, std::string, int>> named_;
    std::vector<LeftOut> left_out_;
};

}  // namespace groundgate::targets::xtce
