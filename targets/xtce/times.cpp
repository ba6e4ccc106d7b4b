#include "targets/xtce/times.hpp"

#include "targets/conversions/time_conversions.hpp"
#include "targets/xtce/yamcs_algorithms.hpp"

namespace groundgate::targets::xtce {
namespace {

Array arguments_of_code(Library& library, const YamcsAlgorithm& algorithm) {
    Array arguments{"code=" + algorithm.option("type", "CUC"),
                    fmt::format("write_pfield={}", algorithm.writes_pfield())};
    if (const Bytes pfield = algorithm.pfield(); !pfield.empty()) {
        arguments.emplace_back("pfield=" + accessors::to_hex(pfield));
    }
    if (!algorithm.option("tcoService").empty()) {
        library.reports.leave_out(Unsupported(algorithm.element, "time correlation"),
                                  "such a time is the seconds of the clock on board");
        arguments.emplace_back("epoch=NONE");
    } else if (algorithm.option("epoch").empty()) {
        // Without an epoch, Yamcs uses its internal time scale, which starts in 1970 and counts leap seconds.
        arguments.insert(arguments.end(), {"epoch=1970-01-01", "leap_seconds=TRUE"});
    } else {
        library.reports.warn(algorithm.element.where(),
                             "Yamcs may pass over this epoch, and here it counts; compare a time that you know");
        arguments.emplace_back("epoch=" + algorithm.option("epoch"));
    }
    return arguments;
}

Array arguments_of_count(Library& library, const Leaf& leaf, const Element& epoch) {
    const Element encoding = (*leaf.type)["Encoding"];
    const double unit = seconds_per_unit(encoding);
    const bool is_yamcs = library.speaks(XtceDialect::yamcs);
    const bool is_unix = epoch.text() == "UNIX" || epoch.text() == "POSIX";
    const bool is_atomic = epoch.text() == "TAI" || epoch.text() == "GPS" || epoch.text() == "J2000";
    // An argument's date is given in UTC, so it takes leap seconds to put it on an atomic time scale.
    const bool counts_leap_seconds = !is_unix && (is_yamcs || (is_atomic && leaf.is_argument()));
    if (epoch_of(epoch) != 0 && !counts_leap_seconds) {
        library.note_disagreement(epoch, "whether a time from this epoch counts leap seconds", "none is taken off");
    }
    return {"epoch=" + epoch.text(), fmt::format("leap_seconds={}", counts_leap_seconds),
            fmt::format("unit={}", encoding.real("scale", 1) * unit),
            fmt::format("offset={}", encoding.real("offset", 0) * unit),
            !leaf.item.field.is_integer() ? "round=NONE"
            : is_yamcs                    ? "round=DOWN"
                                          : "round=NEAREST"};
}

}  // namespace

double seconds_per_unit(const Element& encoding) {
    const std::map<std::string, double> units{{"seconds", 1},        {"milliseconds", 1e-3}, {"microseconds", 1e-6},
                                              {"nanoseconds", 1e-9}, {"picoSeconds", 1e-12}, {"picoseconds", 1e-12},
                                              {"minutes", 60},       {"hours", 3600},        {"days", 86400}};
    const auto found = units.find(encoding.attribute("units").value_or("seconds"));
    if (found == units.end()) {
        throw Unsupported(encoding, "time in " + *encoding.attribute("units"));
    }
    return found->second;
}

double epoch_of(const Element& epoch) {
    const std::optional<Epoch> known = Epoch::named(epoch.text(), false);
    if (!known) {
        throw Unsupported(epoch, fmt::format("the epoch '{}'", epoch.text()));
    }
    return static_cast<double>(static_cast<long double>(known->to_utc(0)) / 1e9L);
}

std::shared_ptr<Conversion> time_conversion_of(Library& library, const Leaf& leaf) {
    const YamcsAlgorithm algorithm(leaf);
    const Element epoch = (*leaf.type)["ReferenceTime"]["Epoch"];
    if (leaf.type->kind() != "AbsoluteTime" || leaf.encoding.nearest({"DefaultCalibrator", "ContextCalibratorList"}) ||
        (!epoch && !algorithm.is("TimeBinary"))) {
        return nullptr;
    }
    try {
        TimeFormat format(algorithm.is("TimeBinary") ? arguments_of_code(library, algorithm)
                                                     : arguments_of_count(library, leaf, epoch));
        if (!leaf.is_argument()) {
            return std::make_shared<TimeReadConversion>(std::move(format));
        }
        if (algorithm.is("TimeBinary") && format.pfield.empty()) {
            throw Unsupported(algorithm.element, "writing a time code without its pfield");
        }
        return std::make_shared<TimeWriteConversion>(std::move(format));
    } catch (const accessors::ValueError& error) {
        throw Unsupported(leaf.type->element(), fmt::format("this time ({})", error.what()));
    }
}

Value seconds_of_duration(std::string_view text) {
    constexpr std::array<std::pair<char, double>, 6> units{
        {{'Y', 0}, {'M', 0}, {'D', 86400}, {'H', 3600}, {'M', 60}, {'S', 1}}};
    constexpr std::size_t first_of_clock = 3;
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    if (!text.starts_with('P') || text.ends_with('P') || text.ends_with('T')) {
        return {};
    }
    text.remove_prefix(1);
    double seconds = 0;
    for (std::size_t index = 0; index < units.size() && !text.empty(); ++index) {
        if (index == first_of_clock && !text.starts_with('T')) {
            return {};
        }
        text.remove_prefix(index == first_of_clock ? 1 : 0);
        const auto [letter, length] = units[index];
        if (const std::size_t end = text.find_first_not_of("0123456789."); end < text.size() && text[end] == letter) {
            const std::optional<double> count = parse_number(text.substr(0, end)).to_double();
            if (!count || (length == 0 && *count != 0)) {
                return {};
            }
            seconds += *count * length;
            text.remove_prefix(end + 1);
        }
    }
    return text.empty() ? Value(is_negative ? -seconds : seconds) : Value();
}

}  // namespace groundgate::targets::xtce
