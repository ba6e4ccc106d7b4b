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
#include "tools/cli/stream_entries.hpp"
#include "tools/cli/terminal.hpp"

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
            text += (options_.json || text.empty() ? "" : "\n") + render(packets_[index], current[index].text());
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
        if (!has_decom_streams()) {
            sample();
        }
        gateway::BlockingClient streams(place_.streams);
        std::map<std::string, std::string, std::less<>> offsets;
        for (const std::string& packet : packets_) {
            const std::string stream = place_.keys.decoded_stream(telemetry, target_, packet);
            offsets[stream] = newest_id(streams, stream);
        }
        show_current();
        while (true) {
            const Value reply = read_after(streams, offsets);
            const bool has_quality_changed = gateway::Clock::now() - refreshed_at_ > 1s && refresh();
            for (const StreamEntry& entry : entries_of(reply)) {
                offsets.find(entry.stream)->second =
                    options_.json ? std::string(entry.id) : newest_id(streams, entry.stream);
                if (options_.json) {
                    print(render_entry(entry));
                }
            }
            flush_output();
            // A terminal is redrawn in a silence too, to show the values' age.
            if (!options_.json && (!reply.is_null() || has_quality_changed || output_is_terminal())) {
                show_current();
                std::this_thread::sleep_for(200ms);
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
    std::string render_newest(const std::string& packet, std::string_view json) {
        if (!qualities_.is_live(packet) && !refreshed_for_.contains(packet)) {
            qualities_.refresh();
            refreshed_for_.insert(packet);
        }
        return render(packet, json);
    }

    std::string render_entry(const StreamEntry& entry) {
        const std::string packet(entry.field("packet_name"));
        return entry.field("stored") == "true" ? render(packet, entry.field("json_data"), true)
                                               : render_newest(packet, entry.field("json_data"));
    }

    void read_overrides() {
        overrides_.clear();
        const Value fields = tables_.call({"HGETALL", place_.keys.overrides(target_)});
        for (std::size_t index = 0; index + 1 < fields.elements().size(); index += 2) {
            overrides_[std::string(fields.elements()[index].text())] =
                accessors::parse_json(fields.elements()[index + 1].text()).value_or(Value());
        }
    }

    bool has_decom_streams() const {
        const gateway::Answers asked =
            gateway::GatewayClient(place_.streams, place_.keys).ask(accessors::Object{{"ask", "targets"}}, 1s);
        return std::ranges::none_of(asked.answers, [this](const Value& answer) {
            return !answer["targets"][target_].is_null() && answer["publish"].text() != "all";
        });
    }

    [[noreturn]] void sample() {
        complain("The gateway writes no DECOM streams, so these are samples of the current values.");
        std::map<std::string, std::string> last;
        while (true) {
            bool has_changed = refresh();
            for (const std::string& packet : packets_) {
                const std::string json(tables_.call({"HGET", place_.keys.current_values(target_), packet}).text());
                if (std::exchange(last[packet], json) != json) {
                    has_changed = true;
                    print(options_.json ? render_newest(packet, json) : "");
                }
            }
            if (!options_.json && (has_changed || output_is_terminal())) {
                show_current();
            }
            flush_output();
            std::this_thread::sleep_for(200ms);
        }
    }

    Value read_after(gateway::BlockingClient& streams,
                     const std::map<std::string, std::string, std::less<>>& offsets) const {
        std::vector<std::string_view> words{"XREAD", "COUNT", options_.json ? "1000" : "1", "BLOCK", "1000", "STREAMS"};
        for (const auto& [stream, offset] : offsets) {
            words.emplace_back(stream);
        }
        for (const auto& [stream, offset] : offsets) {
            words.emplace_back(offset);
        }
        std::string request;
        gateway::append_request(request, words);
        return std::move(streams.pipeline(request, 1, 1s).front());
    }

    std::string render(const std::string& packet_name, std::string_view json, bool is_stored = false) {
        const auto packet = definitions_.find({telemetry, target_, packet_name});
        const std::vector<std::string> items = items_to_show(*packet);
        Value values = accessors::parse_json(json).value_or(accessors::Object{});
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
