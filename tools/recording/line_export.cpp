#include <utility>

#include "accessors/json_writer.hpp"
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
                                             {"received_time", record.time.nanoseconds},
                                             {"received_count", record.count},
                                             {"stored", record.stored},
                                             {"interface_name", decoded.definitions.link(record)}});
        line_.pop_back();
        if (!record.extra.empty()) {
            line_.append(R"(,"extra":)").append(record.extra);
        }
        if (decoded.packet.target_name == targets::unknown_name) {
            line_.append(R"(,"hex":")").append(accessors::to_hex(record.bytes)) += '"';
        }
        output_(line_.append(R"(,"values":)").append(decoded.json_data).append("}\n"));
    }

    void write_outcome(const gateway::RequestNote& request, accessors::Time time) override {
        output_(accessors::to_json(Object{{"target_name", request.target},
                                          {"request_id", request.name.id.text()},
                                          {"time", time.nanoseconds},
                                          {"username", request.user},
                                          {"cmd_string", request.text},
                                          {"result", request.result.value_or("")}}) +
                "\n");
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
