#include "targets/xtce/reports.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::targets::xtce {

void Reports::warn(const SourceLocation& where, std::string message) {
    lines_[{*where.file, std::move(message)}].insert(where.line);
}

void Reports::report(const Unsupported& what, std::string_view consequence) {
    warn(what.where, fmt::format("{}, so {}", what.reason(), consequence));
}

void Reports::leave_out(const Unsupported& what, std::string_view consequence, LeftOut::Kind kind, std::string name) {
    report(what, consequence);
    name = name.empty() ? what.what() : name;
    if (named_.emplace(name, *what.where.file, what.where.line).second) {
        left_out_.push_back({kind, std::move(name), what.where, fmt::format("{}, so {}", what.reason(), consequence)});
    }
}

void Reports::leave_out_others(const Element& element, Names known) {
    for (const Element& child : element.children()) {
        if (std::ranges::count(known, child.tag()) == 0) {
            leave_out(Unsupported(child), "it is left out");
        }
    }
}

void Reports::move_into(Warnings& warnings) {
    constexpr std::size_t most_listed = 20;
    for (const auto& [subject, lines] : lines_) {
        std::vector<std::string> others;
        for (auto line = std::next(lines.begin()); line != lines.end() && others.size() < most_listed; ++line) {
            others.push_back(std::to_string(*line));
        }
        if (lines.size() > most_listed + 1) {
            others.push_back(fmt::format("and {} more", lines.size() - most_listed - 1));
        }
        warnings.add({SourceLocation::of_file(subject.first).file, *lines.begin()}, "{}{}", subject.second,
                     others.empty() ? "" : fmt::format(" (also at line {})", accessors::join(others, ", ")));
    }
    std::ranges::move(left_out_, std::back_inserter(warnings.left_out));
}

}  // namespace groundgate::targets::xtce
