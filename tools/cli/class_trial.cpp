#include "tools/cli/class_trial.hpp"

#include "gateway/hosts/class_hosts.hpp"
#include "gateway/io/failure.hpp"
#include "targets/conversions/hosted.hpp"

namespace groundgate::tools {
namespace {

class ClassTrial {
public:
    explicit ClassTrial(targets::Warnings& warnings) : warnings_(warnings) {}

    void try_packet(const targets::Packet& packet) {
        using Kind = targets::LeftOut::Kind;
        const bool is_command = packet.kind == targets::PacketKind::command;
        try_class(packet.validator_code.get(), Kind::command, packet.full_name());
        for (const targets::Processor& processor : packet.processors) {
            try_class(processor.code.get(), Kind::action, fmt::format("{} of {}", processor.name, packet.full_name()));
        }
        for (const targets::Item& item : packet.items) {
            const std::string name = packet.full_name() + ' ' + item.name;
            if (const auto* hosted = as_hosted(is_command ? item.write_conversion : item.read_conversion)) {
                try_class(hosted->code().get(), is_command ? Kind::command : Kind::item,
                          is_command ? packet.full_name() : name);
            }
            try_class(item.limits_response.get(), Kind::action, "the response of " + name);
        }
    }

    /// So that a plugin of many targets does not have a child for each at once.
    void end_children() { hosts_.clear(); }

private:
    void try_class(const targets::PluginClass* own, targets::LeftOut::Kind kind, const std::string& what) {
        if (own == nullptr) {
            return;
        }
        if (const std::string problem = gateway::failure_from([&] { hosts_.load(*own, gateway::object_key(*own)); });
            !problem.empty()) {
            warnings_.leave_out({kind, what, own->where, fmt::format("{} cannot be loaded: {}", own->name, problem)});
        }
    }

    targets::Warnings& warnings_;
    gateway::ClassHosts hosts_{std::make_shared<gateway::HostContext>([](gateway::Level, const std::string&) {}),
                               "classes",
                               {gateway::host_load_time, gateway::host_load_time}};
};

}  // namespace

void try_classes(targets::Plugin& plugin) {
    if (!plugin.code) {
        return;
    }
    ClassTrial trial(plugin.warnings);
    for (const targets::Target& target : plugin.catalog->targets()) {
        for (const targets::PacketList* packets : {&target.telemetry, &target.commands}) {
            for (const targets::Packet& packet : *packets) {
                trial.try_packet(packet);
            }
        }
        trial.end_children();
    }
}

}  // namespace groundgate::tools
