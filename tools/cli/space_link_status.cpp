#include "tools/cli/space_link_status.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;

/// As in `, 3 idle`. Empty for a count of 0.
std::string remark_on(const Value& count, std::string_view words) {
    return count.integer() > 0 ? fmt::format(", {} {}", count.integer(), words) : "";
}

std::string describe_clcw(const Value& cop1) {
    const Value& clcw = cop1["clcw"];
    const std::string_view link = cop1["clcw_link"].text();
    if (const Value& other = cop1["other_clcw_vc"]; clcw.is_null()) {
        return other.is_null()
                   ? fmt::format("none has come on {}", link)
                   : fmt::format("those on {} are for VC {}, and none is for this one; see vc=", link, other.integer());
    }
    std::string text = fmt::format("N(R) {}", clcw["nr"].integer());
    for (const auto& [key, words] : {std::pair("lockout", "LOCKOUT"),
                                     {"wait", "WAIT"},
                                     {"retransmit", "RETRANSMIT"},
                                     {"no_rf", "NO RF"},
                                     {"no_bit_lock", "NO BIT LOCK"}}) {
        text += clcw[key].is_true() ? fmt::format(", {}", words) : "";
    }
    return fmt::format("{}, FARM-B {}; {:.1f} s ago, on {}", text, clcw["farm_b"].integer(),
                       clcw["age_s"].to_double().value_or(0), link);
}

}  // namespace

std::vector<Row> describe_frames(const Value& frames) {
    std::vector<Row> rows;
    if (!frames["locked"].is_null() || frames["codeblocks"].integer() > 0) {
        rows.push_back({"CADUs", fmt::format("{}{}{} good, {} symbols corrected{}",
                                             frames["locked"].is_null()   ? ""
                                             : frames["locked"].is_true() ? "locked, "
                                                                          : "NO LOCK, ",
                                             frames["inverted"].is_true() ? "inverted, " : "",
                                             frames["codeblocks"].integer(), frames["corrected_symbols"].integer(),
                                             remark_on(frames["lock_losses"], "losses of lock"))});
    }
    std::string faults;
    for (const auto& [fault, count] : frames["bad_frames"].members()) {
        faults += remark_on(count, fault);
    }
    rows.push_back({"Bad frames", faults.empty() ? "none" : faults.substr(2)});
    for (const Value& channel : frames["channels"].elements()) {
        rows.push_back(
            {fmt::format("VC {}", channel["vc"].integer()),
             fmt::format("{} frames{}{}{}; {} packets; {} gaps{}", channel["frames"].integer(),
                         remark_on(channel["idle_frames"], "idle"), remark_on(channel["unread_frames"], "not read"),
                         remark_on(channel["repeats"], "repeated"), channel["packets"].integer(),
                         channel["gaps"].integer(), remark_on(channel["missing"], "frames missing"))});
    }
    return rows;
}

std::vector<Row> describe_cop1(const Value& cop1) {
    std::string state(cop1["state"].text());
    std::ranges::replace(state, '_', ' ');
    if (const std::string_view why = cop1["why_stopped"].text(); !why.empty()) {
        state = fmt::format("{}, and waits for an operator: {}", state == "initial" ? "STOPPED" : "SUSPENDED", why);
    } else if (const double settling = cop1["settling_s"].to_double().value_or(0); settling > 0) {
        state += fmt::format(", after earlier frames have had {:.1f} s more to settle", settling);
    } else if (state.starts_with("initialising")) {
        state += state.ends_with("with bc") ? ": sending its control command" : ": waiting for CLCWs";
    }
    return {
        {"COP-1", state},
        {"Uplink", fmt::format("VC {}, V(S) {}, {} outstanding; {} frames sent{}{}", cop1["vc"].integer(),
                               cop1["vs"].is_null() ? "unknown" : plain_text(cop1["vs"]), cop1["outstanding"].integer(),
                               cop1["frames"].integer(), remark_on(cop1["retransmissions"], "of them again"),
                               remark_on(cop1["alerts"], "alerts"))},
        {"CLCW", describe_clcw(cop1)},
        {"Parameters", fmt::format("window {}, t1 {} s, limit {}, timeout {}{}", cop1["window"].integer(),
                                   cop1["t1"].to_double().value_or(0), cop1["limit"].integer(), cop1["timeout"].text(),
                                   cop1["set_by_operators"].members().empty() ? "" : "; an operator has set some")}};
}

}  // namespace groundgate::tools
