#include <algorithm>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/cosmos/gateway_client.hpp"
#include "gateway/cosmos/settings_tables.hpp"
#include "gateway/io/clock.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/shown_quality.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/value_streams.hpp"

namespace groundgate::tools {
namespace {

using accessors::to_upper;
using accessors::Value;
using gateway::Quality;
using namespace std::chrono_literals;

constexpr auto telemetry = targets::PacketKind::telemetry;

/// Formatted if it has that, else converted, else raw. A conversion that gave null is not passed off as the raw value.
const Value& shown_value(const Value& values, const std::string& item) {
    for (const std::string& key : {item + "__F", item + "__C"}) {
        if (std::ranges::count(values.members(), key, &accessors::Member::key) > 0) {
            return values[key];
        }
    }
    return values[item];
}

std::string overriding_value(const Value& by_type) {
    const Value& converted = by_type["CONVERTED"];
    const auto& [type, value] = by_type.members().front();
    return converted.is_null() ? fmt::format("{} as its {} value", quote_value(value), type) : quote_value(converted);
}

std::string heading(const targets::Packet& packet, const Value& values, const ShownQuality::Verdict& verdict) {
    const auto received = values["RECEIVED_TIMESECONDS"].to_double();
    if (!received) {
        return packet.full_name() + "  (not received yet)";
    }
    const double age = static_cast<double>(gateway::wall_time().nanoseconds) / 1e9 - *received;
    return fmt::format("{}  #{}  received {} UTC{}{}", packet.full_name(), values["RECEIVED_COUNT"].integer(),
                       values["RECEIVED_TIMEFORMATTED"].text(), age >= 10 ? fmt::format(", {:.0f} s ago", age) : "",
                       verdict.quality == Quality::stale ? "  STALE: " + verdict.why : "");
}

Row row_of(const std::string& item, const Value& values, Quality quality, const Value& override) {
    const Value& value = shown_value(values, item);
    const std::string state(values[item + "__L"].text());
    Row row{item, value.is_null() ? "-" : quote_value(value), state};
    // The limits state is then that of an earlier value.
    if (quality == Quality::stale || quality == Quality::unreadable) {
        row.back() =
            to_upper(name_of(quality)) + (state.empty() || quality == Quality::unreadable ? "" : ", was " + state);
    }
    if (!override.is_null()) {
        row.push_back("OVERRIDDEN: scripts see " + overriding_value(override));
    } else if (quality == Quality::overridden) {
        row.emplace_back("OVERRIDDEN: set by a script, until the next packet");
    }
    return row;
}

Value values_in(std::string_view json) {
    return accessors::parse_json(json).value_or(accessors::Object{});
}

class Viewer {
public:
    explicit Viewer(const TlmOptions& options)
        : options_(options),
          target_(to_upper(options.target)),
          item_(to_upper(options.item)),
          place_(options.redis),
          definitions_(place_),
          tables_(place_.tables),
          packets_(options.packet.empty()
                       ? definitions_.packet_names(telemetry, target_)
                       : std::vector{definitions_.find({telemetry, target_, to_upper(options.packet)})->name}),
          qualities_(place_, target_, packets_) {
        if (packets_.empty()) {
            throw std::runtime_error(fmt::format("{} has no telemetry", target_));
        }
        if (!item_.empty()) {
            const auto packet = definitions_.find({telemetry, target_, packets_.front()});
            const targets::Item* item = packet->resolve(item_);
            item_ = item != nullptr ? item->name : item_;
        }
    }

    void show_current() {
        std::vector<Value> current;
        current.reserve(packets_.size());
        for (const std::string& packet : packets_) {
            current.push_back(tables_.call({"HGET", place_.keys.current_values(target_), packet}));
        }
        refresh();
        std::string text;
        for (std::size_t index = 0; index < packets_.size(); ++index) {
            text +=
                (options_.json || text.empty() ? "" : "\n") + render(packets_[index], values_in(current[index].text()));
        }
        constexpr std::string_view clear_screen = "\x1B[H\x1B[2J";
        if (options_.follow && !options_.json) {
            text = output_is_terminal() ? std::string(clear_screen) + text : text + "\n";
        }
        print(text);
        flush_output();
    }

    /// JSON is for programs, and has every packet. A table is for people, and is redrawn a few times a second.
    [[noreturn]] void follow() {
        usual_ = usual_publishing();
        ValueStreams streams(place_, target_, packets_);
        choose_sampled();
        sample(false);
        show_current();
        while (true) {
            const gateway::Duration patience = samples_.empty() ? 1s : 200ms;
            const bool has_entries = streams.await(patience);
            bool has_quality_changed = false;
            if (gateway::Clock::now() - refreshed_at_ >= patience) {
                has_quality_changed = refresh();
                choose_sampled();
            }
            if (options_.json) {
                streams.read(definitions_, std::bind_front(&Viewer::print_packet, this));
            } else {
                streams.skip();
            }
            const bool has_new_sample = gateway::Clock::now() - sampled_at_ >= patience && sample(options_.json);
            flush_output();
            // A terminal is redrawn in a silence too, to show the values' age.
            if (!options_.json && (has_entries || has_new_sample || has_quality_changed || output_is_terminal())) {
                show_current();
                std::this_thread::sleep_for(has_entries ? 200ms : 0ms);
            }
        }
    }

private:
    /// Reads the overrides and the qualities. True if a quality has changed.
    bool refresh() {
        read_overrides();
        const bool has_changed = qualities_.refresh();
        refreshed_at_ = gateway::Clock::now();
        refreshed_for_.clear();
        return has_changed;
    }

    /// A packet that has just come may be newer than the last word on its quality, which is then asked for again.
    std::string render_newest(const std::string& packet, Value values) {
        if (!qualities_.is_live(packet) && !refreshed_for_.contains(packet)) {
            qualities_.refresh();
            refreshed_for_.insert(packet);
        }
        return render(packet, std::move(values));
    }

    void print_packet(const std::string& packet, Value values, bool is_stored) {
        // If a reload has just ended its stream, the next sample must not be of this very packet.
        last_counts_[packet] = is_stored ? last_counts_[packet] : values["RECEIVED_COUNT"].integer();
        print(is_stored ? render(packet, std::move(values), true) : render_newest(packet, std::move(values)));
    }

    void read_overrides() {
        overrides_.clear();
        const Value fields = tables_.call({"HGETALL", place_.keys.overrides(target_)});
        for (std::size_t index = 0; index + 1 < fields.elements().size(); index += 2) {
            overrides_[std::string(fields.elements()[index].text())] =
                accessors::parse_json(fields.elements()[index + 1].text()).value_or(Value());
        }
    }

    /// The `--publish` of the target's gateway.
    targets::Publish usual_publishing() const {
        const gateway::Answers asked =
            gateway::GatewayClient(place_.streams, place_.keys).ask(accessors::Object{{"ask", "targets"}}, 1s);
        const auto own = std::ranges::find_if(asked.answers, [this](const Value& answer) {
            return !answer["targets"][target_].is_null() && answer["publish"].text() != "all";
        });
        return targets::publish_named(own != asked.answers.end() ? (*own)["publish"].text() : "")
            .value_or(targets::Publish::all);
    }

    /// Those that have no stream of values. A reload can change which they are.
    void choose_sampled() {
        const bool had_none = samples_.empty();
        for (const std::string& packet : packets_) {
            const targets::Publish publish = definitions_.find({telemetry, target_, packet})->publish.value_or(usual_);
            if (publish == targets::Publish::raw || publish == targets::Publish::latest) {
                samples_.try_emplace(packet);
            } else {
                samples_.erase(packet);
            }
        }
        if (had_none && !samples_.empty()) {
            complain(samples_.size() == packets_.size()
                         ? "The gateway writes no DECOM streams, so these are samples of the current values."
                         : "Some of these packets have no DECOM stream, so they are samples of the current values.");
        }
    }

    /// True if any of the sampled packets has changed.
    bool sample(bool prints) {
        bool has_changed = false;
        for (auto& [packet, last] : samples_) {
            const std::string json(tables_.call({"HGET", place_.keys.current_values(target_), packet}).text());
            const bool is_first = last.empty();
            if (std::exchange(last, json) != json) {
                has_changed = true;
                Value values = values_in(json);
                if (prints && (!is_first || values["RECEIVED_COUNT"].integer() != last_counts_[packet])) {
                    print(render_newest(packet, std::move(values)));
                }
            }
        }
        sampled_at_ = gateway::Clock::now();
        return has_changed;
    }

    std::string render(const std::string& packet_name, Value values, bool is_stored = false) {
        const auto packet = definitions_.find({telemetry, target_, packet_name});
        const std::vector<std::string> items = items_to_show(*packet);
        std::map<std::string, Value> overrides = gateway::overrides_by_item(*packet, overrides_[packet_name]);
        const ShownQuality::Verdict verdict = is_stored
                                                  ? ShownQuality::Verdict{Quality::stale, "it is stored telemetry"}
                                                  : qualities_.of(packet_name, values);
        const auto quality_of = [&](const std::string& item) {
            const bool is_readable =
                !shown_value(values, item).is_null() && verdict.items[item].text() != name_of(Quality::unreadable);
            const bool is_overridden =
                overrides.contains(item) || verdict.items[item].text() == name_of(Quality::overridden);
            return quality_of_item(verdict.quality, is_readable, is_overridden);
        };
        if (options_.json) {
            accessors::Object exceptions;
            for (const std::string& item : items) {
                if (const Quality own = quality_of(item); own != verdict.quality) {
                    exceptions.push_back({item, name_of(own)});
                }
            }
            std::erase_if(values.become<accessors::Object>(), [this](const accessors::Member& member) {
                const std::string& key = member.key;
                return !item_.empty() && key != item_ && key != item_ + "__C" && key != item_ + "__F" &&
                       key != item_ + "__L";
            });
            Value line = accessors::Object{
                {"target_name", target_}, {"packet_name", packet_name}, {"values", std::move(values)}};
            line.member("quality") = accessors::Object{
                {"packet", name_of(verdict.quality)}, {"why", verdict.why}, {"items", std::move(exceptions)}};
            for (const auto& [item, by_type] : overrides) {
                if (item_.empty() || item == item_) {
                    line.member("overrides").member(item) = by_type;
                }
            }
            return accessors::to_json(line) + "\n";
        }
        std::vector<Row> rows;
        rows.reserve(items.size());
        for (const std::string& item : items) {
            rows.push_back(
                row_of(item, values, quality_of(item), overrides.contains(item) ? overrides[item] : Value()));
        }
        return accessors::printable(heading(*packet, values, verdict), 1000) + "\n" + format_table(rows, "  ");
    }

    std::vector<std::string> items_to_show(const targets::Packet& packet) const {
        std::vector<std::string> names;
        for (const targets::Item& item : packet.items) {
            if (!item.hidden) {
                names.push_back(item.name);
            }
        }
        if (item_.empty()) {
            return names;
        }
        if (std::ranges::count(names, item_) + std::ranges::count(targets::receipt_item_names, item_) == 0) {
            throw std::runtime_error(fmt::format("Item '{} {}' does not exist{}", packet.full_name(), item_,
                                                 targets::did_you_mean(item_, {names.begin(), names.end()})));
        }
        return {item_};
    }

    const TlmOptions& options_;
    std::string target_;
    std::string item_;
    RedisPlace place_;
    StoredDefinitions definitions_;
    gateway::BlockingClient tables_;
    std::vector<std::string> packets_;
    std::map<std::string, Value> overrides_;  ///< By packet.
    ShownQuality qualities_;
    targets::Publish usual_ = targets::Publish::all;
    std::map<std::string, std::int64_t> last_counts_;  ///< Of the live packets that came from streams.
    std::map<std::string, std::string> samples_;       ///< The last JSON of each packet that has no stream of values.
    gateway::Instant sampled_at_;
    gateway::Instant refreshed_at_;
    std::set<std::string> refreshed_for_;  ///< Since then.
};

}  // namespace

int tlm(const TlmOptions& options) {
    Viewer viewer(options);
    if (options.follow) {
        viewer.follow();
    }
    viewer.show_current();
    return 0;
}

}  // namespace groundgate::tools
