#include <utility>

#include "accessors/json_writer.hpp"
#include "gateway/cosmos/ack_words.hpp"
#include "tools/recording/exporter.hpp"

namespace groundgate::recording {
namespace {

using accessors::Object;

class RawExporter final : public Exporter {
public:
    explicit RawExporter(Output output) : output_(std::move(output)) {}

    bool needs_values() const override { return false; }
    void write(const DecodedPacket& decoded) override { output_(decoded.record.bytes); }

private:
    Output output_;
};

class JsonLinesExporter final : public Exporter {
public:
    explicit JsonLinesExporter(Output output) : output_(std::move(output)) {}

    void write(const DecodedPacket& decoded) override {
        const gateway::Record& record = decoded.record;
        line_.clear();
        accessors::append_json(line_, Object{{"target_name", decoded.packet.target_name},
                                             {"packet_name", decoded.packet.name},
                                             {"time", decoded.packet_time.nanoseconds},
                                             {"received_time", record.received_time().nanoseconds},
                                             {"received_count", record.count},
                                             {"stored", record.stored},
                                             {"interface_name", decoded.definitions.link(record)}});
        line_.pop_back();
        if (record.command != 0) {
            line_ += fmt::format(R"(,"command_id":{})", record.command);
        }
        if (!record.extra.empty()) {
            line_.append(R"(,"extra":)").append(record.extra);
        }
        if (decoded.packet.target_name == targets::unknown_name) {
            line_.append(R"(,"hex":")").append(accessors::to_hex(record.bytes)) += '"';
        }
        output_(line_.append(R"(,"values":)").append(decoded.json_data).append("}\n"));
    }

    void write_outcome(const gateway::CommandNote& note, accessors::Time time) override {
        accessors::Value line = Object{{"target_name", note.target},
                                       {"request_id", note.request.id.text()},
                                       {"time", time.nanoseconds},
                                       {"username", note.user},
                                       {"cmd_string", note.text},
                                       {"result", ack_result(note.outcome, note.text)},
                                       {"stage", name_of(note.outcome.stage)}};
        if (note.outcome.stage == gateway::Stage::refused) {
            line.member("refusal") = name_of(note.outcome.refusal);
        }
        if (note.id != 0) {
            line.member("command_id") = note.id;
        }
        if (note.outcome.is_verification()) {
            line.member("evidence") = note.outcome.reason;
        }
        if (!note.verified_command.empty()) {
            line.member("verifying") = !note.is_over();
        }
        if (note.is_bypass) {
            line.member("bypass") = true;
        }
        if (!note.waived.empty()) {
            line.member("waived") = note.waived;
        }
        if (note.queue_entry != 0) {
            line.member("queue_entry") = note.queue_entry;
        }
        if (!note.interlock.empty()) {
            line.member("interlock") = note.interlock;
        }
        output_(to_json(line) + "\n");
    }

private:
    Output output_;
    std::string line_;
};

}  // namespace

std::unique_ptr<Exporter> make_raw_exporter(Output output) {
    return std::make_unique<RawExporter>(std::move(output));
}

std::unique_ptr<Exporter> make_json_lines_exporter(Output output) {
    return std::make_unique<JsonLinesExporter>(std::move(output));
}

}  // namespace groundgate::recording
