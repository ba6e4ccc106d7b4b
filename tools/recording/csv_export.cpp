#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/archive/occurrences.hpp"
#include "gateway/cosmos/ack_words.hpp"
#include "tools/recording/exporter.hpp"

namespace groundgate::recording {
namespace {

using accessors::Value;

constexpr std::size_t most_columns = 16'000;  // Spreadsheets end at 16,384.

/// RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe before it.
void append_text(std::string& out, std::string_view text) {
    const bool is_formula = !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
    const bool needs_quotes = text.find_first_of(",;\"\r\n\t") != std::string_view::npos;
    out.append(needs_quotes ? "\"" : "").append(is_formula ? "'" : "");
    for (const char character : text) {
        out.append(character == '"' ? 2 : 1, character);
    }
    out += needs_quotes ? "\"" : "";
}

void append_cell(std::string& out, const Value& value) {
    if (const auto* blob = value.get_if<accessors::Blob>()) {
        out.append("0x").append(accessors::to_hex(blob->bytes));
    } else if (!accessors::is_utf8(value.text())) {
        out.append("0x").append(accessors::to_hex(value.text()));
    } else if (value.is_number()) {
        append_plain_text(out, value);
    } else if (!value.is_null()) {
        append_text(out, plain_text(value));
    }
}

/// One row a packet. The columns are those of all the packets, and of all their versions, together.
class CsvExporter final : public Exporter {
public:
    CsvExporter(Output output, bool has_outcomes) : output_(std::move(output)), has_outcomes_(has_outcomes) {}

    bool needs_foresight() const override { return true; }

    void foresee(const targets::Packet& packet) override {
        for (const targets::Item& item : packet.items) {
            add_column(!item.hidden, item.name);
            add_column(!item.hidden && (!item.states.empty() || (item.read_conversion && !item.is_derived()) ||
                                        item.write_conversion),
                       item.name + "__C");
            add_column(!item.hidden && item.limits.enabled, item.name + "__L");
        }
    }

    void foresee_outcome(const gateway::CommandNote& note) override {
        if (note.outcome.is_verification() || !note.waived.empty()) {
            Fate& fate = fates_[note.id];
            fate.waived = note.waived;
            fate.verification = note.outcome.is_verification() ? note.outcome : fate.verification;
        }
        if (note.id != 0 && !note.outcome.is_written() && !note.outcome.is_verification() &&
            note.outcome.stage != gateway::Stage::refused) {
            setbacks_[note.id] = note.outcome;
        }
    }

    void write(const DecodedPacket& decoded) override {
        write_heading_once();
        const gateway::Record& record = decoded.record;
        append_time(line_ = "", record.received_time(), accessors::TimeStyle::iso);
        append_time(line_ += ',', decoded.packet_time, accessors::TimeStyle::iso);
        for (const Value& fact : {Value(decoded.packet.target_name), Value(decoded.packet.name), Value(record.count),
                                  Value(record.stored)}) {
            append_cell(line_ += ',', fact);
        }
        const Value values = accessors::parse_json_or_throw(decoded.json_data, "a decoded packet");
        cells_.assign(columns_.size(), nullptr);
        for (const auto& [key, value] : values.members()) {
            if (const auto column = positions_.find(key); column != positions_.end()) {
                cells_[column->second] = &value;
            }
        }
        for (const Value* cell : cells_) {
            line_ += ',';
            if (cell != nullptr) {
                append_cell(line_, *cell);
            }
        }
        if (has_outcomes_) {
            const Value extra = accessors::parse_json(record.extra).value_or(Value());
            gateway::CommandNote note;
            note.id = record.command;
            note.user = extra["username"].text();
            note.text = extra["cmd_string"].text();
            if (const auto setback = setbacks_.extract(record.command)) {
                note.outcome = setback.mapped();
            }
            append_outcome(note, record.command != 0);
        }
        output_(line_ += "\r\n");
    }

    /// A command that was written has had its row. One that was not gets a row without values.
    void write_outcome(const gateway::CommandNote& note, accessors::Time time) override {
        const bool lacks_row = note.outcome.stage == gateway::Stage::refused || setbacks_.contains(note.id) ||
                               (note.id == 0 && note.outcome.stage == gateway::Stage::uncertain);
        if (lacks_row && !note.outcome.is_verification()) {
            write_heading_once();
            append_time(line_ = "", time, accessors::TimeStyle::iso);
            append_time(line_ += ',', time, accessors::TimeStyle::iso);
            append_text(line_ += ',', note.target);
            line_.append(3 + columns_.size(), ',');
            append_outcome(note, true);
            output_(line_ += "\r\n");
        }
    }

    void finish() override { write_heading_once(); }

private:
    struct Fate {
        std::optional<gateway::Outcome> verification;  ///< Its last stage.
        std::string waived;
    };

    /// A journal of format 1 does not tie a command's bytes to its result.
    void append_outcome(const gateway::CommandNote& note, bool knows_result) {
        append_cell(line_ += ',', note.id != 0 ? Value(note.id) : Value());
        append_text(line_ += ',', note.user);
        append_text(line_ += ',', note.text);
        const auto found = fates_.find(note.id);
        const Fate fate = found != fates_.end() ? found->second : Fate();
        const gateway::Outcome outcome = gateway::fate_of(note.outcome, fate.verification);
        append_text(line_ += ',', ack_kind(outcome));
        append_text(line_ += ',', knows_result ? ack_result(outcome, note.text) : "");
        append_text(line_ += ',', fate.waived);
    }

    void add_column(bool is_wanted, const std::string& name) {
        if (is_wanted && positions_.try_emplace(name, columns_.size()).second) {
            columns_.push_back(name);
        }
        if (columns_.size() > most_columns) {
            throw std::runtime_error(
                fmt::format("there would be over {} columns; choose a --target and a --packet", most_columns));
        }
    }

    void write_heading_once() {
        if (!std::exchange(has_heading_, true)) {
            line_ = "received_time,time,target_name,packet_name,received_count,stored";
            for (const std::string& column : columns_) {
                append_text(line_ += ',', column);
            }
            line_ += has_outcomes_ ? ",command_id,username,cmd_string,outcome,result,waived" : "";
            output_(line_ += "\r\n");
        }
    }

    Output output_;
    bool has_outcomes_;
    /// For commands that were released but did not end as written, until their row is out.
    std::map<gateway::CommandId, gateway::Outcome> setbacks_;
    std::map<gateway::CommandId, Fate> fates_;
    std::vector<std::string> columns_;
    targets::NameIndex positions_;
    std::vector<const Value*> cells_;
    std::string line_;
    bool has_heading_ = false;
};

}  // namespace

std::unique_ptr<Exporter> make_csv_exporter(Output output, bool has_outcomes) {
    return std::make_unique<CsvExporter>(std::move(output), has_outcomes);
}

std::string csv_line(const accessors::Array& cells) {
    std::string line;
    for (const Value& cell : cells) {
        append_cell(line += &cell == cells.data() ? "" : ",", cell);
    }
    return line += "\r\n";
}

}  // namespace groundgate::recording
