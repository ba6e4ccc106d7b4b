#include "gateway/links/space_link_config.hpp"

#include <algorithm>
#include <set>

#include "accessors/text.hpp"
#include "protocols/ccsds/cadu_protocol.hpp"
#include "protocols/ccsds/frames_protocol.hpp"
#include "protocols/registry.hpp"

namespace groundgate::gateway {
namespace {

namespace ccsds = protocols::ccsds;
using targets::ConfigError;
using targets::ProtocolLine;

void read_uplink(LinkConfig& config, const ProtocolLine& line, const ccsds::TcFramesProtocol& frames) {
    if (config.is_router && line.reads) {
        throw ConfigError(line.where,
                          "a router cannot read TC frames: it has no FARM, so it would obey a retransmission too");
    }
    if (frames.is_numbered()) {
        throw ConfigError(line.where, "number= is for `groundgate frame`; a link takes V(S) from the spacecraft");
    }
    // COP-1 needs an UplinkSession. Each of these cases rules that out, by having another session or its own way of
    // writing.
    const std::string_view conflict = config.is_router                      ? "on a router"
                                      : config.code                         ? "on a link that has code of its own"
                                      : config.query_rules                  ? "beside CMD_RESPONSE or TEMPLATE"
                                      : config.transport->traits.has_topics ? "over MQTT"
                                      : config.uplink || !line.writes ? "but in the one TC_FRAMES that a link writes"
                                                                      : "";
    if (frames.cop1() && !conflict.empty()) {
        throw ConfigError(line.where, "COP-1 cannot run {}", conflict);
    }
    if (conflict.empty()) {
        config.uplink = {.where = line.where,
                         .depth = static_cast<std::size_t>(&line - config.protocols.data()),
                         .format = frames.format(),
                         .cop1 = frames.cop1()};
    }
}

void check_frame_length(const ProtocolLine& line, const ccsds::FrameFormat& format, std::size_t in_cadu) {
    if (in_cadu != 0 && (format.kind == ccsds::FrameKind::uslp ? in_cadu > format.length : in_cadu != format.length)) {
        throw ConfigError(line.where, "length= is {}, but CADU has frame={}", format.length, in_cadu);
    }
}

/// Whether this link would normally write the line's frames, or else read them. CCSDS frames go only one way, and a
/// router's go the opposite way to an interface's. Nothing for any other protocol.
std::optional<bool> is_usually_written(const ProtocolLine& line, const LinkConfig& config) {
    const std::string name = accessors::to_upper(line.words.front());
    const bool goes_up = name == "CLTU" || name == "TC_FRAMES";
    const bool is_of_frames =
        is_space_link_line(line, *config.interface) && (goes_up || name == "CADU" || name.ends_with("_FRAMES"));
    return is_of_frames ? std::optional(goes_up != config.is_router) : std::nullopt;
}

void check_order(const LinkConfig& config, targets::Warnings& warnings) {
    for (auto line = config.protocols.begin(); line != config.protocols.end(); ++line) {
        if (is_usually_written(*line, config) == !line->writes) {
            warnings.add(line->where, "{} is for the other direction; did you mean PROTOCOL {}?", line->words.front(),
                         line->writes ? "READ" : "WRITE");
        }
        for (auto earlier = config.protocols.begin(); earlier != line; ++earlier) {
            if (const std::string problem = protocols::misorder(earlier->words.front(), line->words.front());
                !problem.empty() && earlier->writes == line->writes) {
                throw ConfigError(line->where, "{}", problem);
            }
        }
    }
}

}  // namespace

bool is_space_link_line(const ProtocolLine& line, const targets::Interface& interface) {
    return protocols::is_space_link_layer(line.words.front()) && !interface.own_files.contains(line.words.front());
}

void direct_frame_lines(LinkConfig& config) {
    for (ProtocolLine& line : config.protocols) {
        if (const auto is_written = is_usually_written(line, config); is_written && line.reads && line.writes) {
            line.writes = *is_written;
            line.reads = !line.writes;
        }
    }
}

void read_space_link(LinkConfig& config, targets::Warnings& warnings) {
    check_order(config, warnings);
    const std::vector<ProtocolLine> none;
    std::size_t in_cadu = 0;  // The length of the frames that the last layer to read gives.
    for (const auto* lines : {&std::as_const(config.protocols), config.code ? &config.code->inner_protocols : &none}) {
        for (const ProtocolLine& line : *lines) {
            const auto layer =
                is_space_link_line(line, *config.interface) ? protocols::make_protocol(line.words) : nullptr;
            const auto* cadu = dynamic_cast<const ccsds::CaduProtocol*>(layer.get());
            const auto* frames = dynamic_cast<const ccsds::FramesProtocol*>(layer.get());
            if (const auto* uplink = dynamic_cast<const ccsds::TcFramesProtocol*>(layer.get())) {
                read_uplink(config, line, *uplink);
            }
            if (!line.reads) {
                continue;
            }
            if (frames != nullptr) {
                check_frame_length(line, frames->format(), in_cadu);
                config.reads_clcws = frames->can_carry_clcws() && config.transport->read_from &&
                                     !config.carries_stored_telemetry && !config.is_router;
            }
            config.reads_frames = config.reads_frames || cadu != nullptr || frames != nullptr;
            in_cadu = cadu != nullptr ? cadu->frame_bytes() : 0;
        }
        in_cadu = 0;
    }
}

void check_clcw_links(const std::vector<LinkConfig>& configs) {
    std::set<std::pair<std::string, int>> taken;
    for (const LinkConfig& config : configs) {
        if (!config.runs_cop1()) {
            continue;
        }
        const targets::SourceLocation& where = config.uplink->where;
        const std::string& name = config.clcw_link();
        const auto source = std::ranges::find_if(
            configs, [&name](const LinkConfig& own) { return !own.is_router && own.name() == name; });
        if (source == configs.end()) {
            throw ConfigError(where, "clcw= names {}, which is not among the interfaces", accessors::printable(name));
        }
        if (!source->reads_clcws && source->obstacle.empty()) {
            throw ConfigError(where,
                              "COP-1 needs CLCWs, and {} reads no live TM_FRAMES, USLP_FRAMES, or AOS_FRAMES with "
                              "ocf=TRUE; clcw= names the interface that does",
                              name);
        }
        // Each would take the other's acknowledgements for its own.
        if (!taken.emplace(name, config.uplink->format.vc).second) {
            throw ConfigError(where, "another interface already runs COP-1 on channel {}, with the CLCWs of {}",
                              config.uplink->format.vc, name);
        }
    }
}

}  // namespace groundgate::gateway
