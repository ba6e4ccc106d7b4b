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

Value values_in(std::string_view json) {
    return accessors::parse_json(json).value_or(accessors::Object{});
}

/// One packet of a packed entry, as `json_data` would have it, but for the formatted text.
Value packed_values(const Value& columns, std::size_t row, std::int64_t received_count) {
    accessors::Object values{{"RECEIVED_COUNT", received_count}};
    for (const auto& [key, column] : columns.members()) {
        if (row < column.elements().size() && key != "size" && key != "extra" &&
            (!key.ends_with("__L") || !column.elements()[row].is_null())) {
            values.push_back({key, column.elements()[row]});
        }
    }
    return values;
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
        gateway::BlockingClient streams(place_.streams);
        Offsets offsets = choose_streams(streams);
        sample(false);
        show_current();
        while (true) {
            const gateway::Duration patience = samples_.empty() ? 1s : 200ms;
            if (offsets.empty()) {
                std::this_thread::sleep_for(patience);
            }
            const Value reply = offsets.empty() ? Value() : read_after(streams, offsets, patience);
            const bool has_quality_changed = gateway::Clock::now() - refreshed_at_ >= patience && refresh();
            for (const StreamEntry& entry : entries_of(reply)) {
                offsets.find(entry.stream)->second =
                    options_.json ? std::string(entry.id) : newest_id(streams, entry.stream);
                if (options_.json) {
                    print_entry(entry);
                }
            }
            const bool has_new_sample = gateway::Clock::now() - sampled_at_ >= patience && sample(options_.json);
            flush_output();
            // A terminal is redrawn in a silence too, to show the values' age.
            if (!options_.json && (!reply.is_null() || has_new_sample || has_quality_changed || output_is_terminal())) {
                show_current();
                std::this_thread::sleep_for(reply.is_null() ? 0ms : 200ms);
            }
        }
    }

private:
    using Offsets = std::map<std::string, std::string, std::less<>>;  ///< By stream.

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

    void print_entry(const StreamEntry& entry) {
        const std::string packet(entry.field("packet_name"));
        const auto print_values = [&](Value values) {
            print(entry.field("stored") == "true" ? render(packet, std::move(values), true)
                                                  : render_newest(packet, std::move(values)));
        };
        if (entry.field("columns").empty()) {
            print_values(values_in(entry.field("json_data")));
            return;
        }
        const Value columns = values_in(entry.field("columns"));
        const std::int64_t first = accessors::parse_number(entry.field("received_count")).integer();
        for (std::int64_t row = 0; row < std::ssize(columns["size"].elements()); ++row) {
            print_values(packed_values(columns, row, first + row));
        }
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

    /// Both streams of a packet that has values in either, since a reload or a restart may move it to the other. The
    /// rest of the packets are sampled.
    Offsets choose_streams(gateway::BlockingClient& streams) {
        const targets::Publish usual = usual_publishing();
        Offsets offsets;
        for (const std::string& packet : packets_) {
            const targets::Publish publish = definitions_.find({telemetry, target_, packet})->publish.value_or(usual);
            if (publish == targets::Publish::raw || publish == targets::Publish::latest) {
                samples_[packet];
                continue;
            }
            reads_packed_ = reads_packed_ || publish == targets::Publish::packed;
            for (const std::string& stream :
                 {place_.keys.decoded_stream(telemetry, target_, packet), place_.keys.packed_stream(target_, packet)}) {
                offsets[stream] = newest_id(streams, stream);
            }
        }
        if (!samples_.empty()) {
            complain(offsets.empty()
                         ? "The gateway writes no DECOM streams, so these are samples of the current values."
                         : "Some of these packets have no DECOM stream, so they are samples of the current values.");
        }
        return offsets;
    }

    /// True if any of the sampled packets has changed.
    bool sample(bool prints) {
        bool has_changed = false;
        for (auto& [packet, last] : samples_) {
            const std::string json(tables_.call({"HGET", place_.keys.current_values(target_), packet}).text());
            if (std::exchange(last, json) != json) {
                has_changed = true;
                print(prints ? render_newest(packet, values_in(json)) : "");
            }
        }
        sampled_at_ = gateway::Clock::now();
        return has_changed;
    }

    Value read_after(gateway::BlockingClient& streams, const Offsets& offsets, gateway::Duration patience) const {
        const std::string milliseconds = std::to_string(patience / 1ms);
        const std::string_view count = !options_.json ? "1" : reads_packed_ ? "50" : "1000";
        std::vector<std::string_view> words{"XREAD", "COUNT", count, "BLOCK", milliseconds, "STREAMS"};
        for (const auto& [stream, offset] : offsets) {
            words.emplace_back(stream);
        }
        for (const auto& [stream, offset] : offsets) {
            words.emplace_back(offset);
        }
        std::string request;
        gateway::append_request(request, words);
        return std::move(streams.pipeline(request, 1, patience).front());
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
    bool reads_packed_ = false;
    std::map<std::string, std::string> samples_;  ///< The last JSON of each packet that has no stream of values.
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
