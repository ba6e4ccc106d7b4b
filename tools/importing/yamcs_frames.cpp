#include <algorithm>

#include "accessors/text.hpp"
#include "protocols/registry.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/importing/yamcs_mission.hpp"

// The options of Yamcs's frame links, by its manual, as protocols of the space link.
namespace groundgate::importing {
namespace {

constexpr std::string_view no_security = "groundgate has no SDLS";

const char* flag_word(bool flag) {
    return flag ? "TRUE" : "FALSE";
}

std::string channel_list(const std::vector<Setting>& channels) {
    std::vector<std::string> numbers;
    numbers.reserve(channels.size());
    for (const Setting& channel : channels) {
        numbers.push_back(fmt::format("{}", channel["vcId"].number()));
    }
    return accessors::join(numbers, ",");
}

/// Yamcs takes some values that no standard allows, and those must not make the whole plugin unreadable.
Processing checked(Processing processing) {
    try {
        for (const std::string& protocol : processing.protocols) {
            protocols::make_protocol(accessors::split_words(protocol));
        }
    } catch (const protocols::ProtocolError& error) {
        processing.obstacle = processing.obstacle.empty() ? error.what() : processing.obstacle;
    }
    return processing;
}

/// Yamcs's decoder knows no marker, and no dual basis.
void add_raw_decoder(const Setting& decoder, double length, Processing& processing) {
    const std::string codec = accessors::to_upper(decoder["codec"].text("NONE"));
    if (codec != "NONE" && codec != "RS") {
        processing.obstacle = "groundgate has no codec " + codec;
    }
    const std::string code = codec == "RS" ? fmt::format("rs={} interleave={} basis=conventional",
                                                         255 - 2 * decoder["errorCorrectionCapability"].number(16),
                                                         decoder["interleavingDepth"].number(5))
                                           : "rs=nil";
    processing.protocols.push_back(fmt::format("CADU frame={} marker=nil randomize={} {}", length,
                                               flag_word(decoder["derandomize"].flag(false)), code));
}

std::string cop1_arguments(const Setting& channel, const std::string& clcw_link) {
    return fmt::format(" cop1=TRUE clcw={} window={} t1={} limit={} timeout=suspend start={}", clcw_link,
                       channel["slidingWindowWidth"].number(10), channel["cop1T1"].number(3),
                       channel["cop1TxLimit"].number(3), channel["initialClcwWait"].number(-1) > 0 ? "clcw" : "manual");
}

}  // namespace

Processing read_downlink_frames(const Setting& link, const DownlinkChannels& channels) {
    Processing processing;
    const std::string type = accessors::to_upper(link["frameType"].text());
    const double length = link["frameLength"].number(type == "USLP" ? std::optional(-1.0) : std::nullopt);
    if (const double stripped = link["initialBytesToStrip"].number(0); stripped > 0) {
        processing.protocols.push_back(fmt::format("BURST {}", stripped));
    }
    if (const Setting decoder = link["rawFrameDecoder"]) {
        add_raw_decoder(decoder, length, processing);
    }
    const std::string detection = accessors::to_upper(link["errorDetection"].text("NONE"));
    std::string frames =
        fmt::format("{}_FRAMES length={} scid={} fecf={}", as_word(type),
                    length > 0 ? length : link["maxFrameLength"].number(65535), link["spacecraftId"].number(),
                    detection == "CRC32" ? "32" : flag_word(detection != "NONE"));
    if (const double insert = link["insertZoneLength"].number(0); insert > 0) {
        frames += fmt::format(" insert={}", insert);
    }
    if (type == "AOS") {
        frames += link["frameHeaderErrorControlPresent"].flag(false) ? " fhec=TRUE" : "";
        frames += channels.with_ocf.empty() ? "" : " ocf_channels=" + channel_list(channels.with_ocf);
    }
    frames += " channels=" + channel_list(channels.read);
    frames += channels.stored.empty() ? "" : " stored=" + channel_list(channels.stored);
    frames += channels.read.front()["stripEncapsulationHeader"].flag(false) ? " strip=TRUE" : "";
    double longest = 0;
    for (const Setting& channel : channels.read) {
        longest = std::max(longest, channel["maxPacketLength"].number(65536));
    }
    processing.protocols.push_back(fmt::format("{} max_packet={}", frames, longest));
    return checked(std::move(processing));
}

std::string obstacle_to_channel(const Setting& channel) {
    if (channel["encryptionSpis"] || channel["encryptionSpi"]) {
        return std::string(no_security);
    }
    const std::string service = accessors::to_upper(channel["service"].text("PACKET"));
    return service == "PACKET" ? "" : fmt::format("its service is {}, and groundgate reads only packets", service);
}

Processing read_uplink_frames(const Setting& link, const Setting& channel, const std::string& clcw_link) {
    Processing processing{.obstacle = obstacle_to_channel(channel)};
    if (const std::string type = accessors::to_upper(link["frameType"].text("TC")); type != "TC") {
        processing.obstacle = fmt::format("groundgate sends commands in TC frames, and not in {} frames", type);
    }
    if (const std::string code = accessors::to_upper(link["cltuEncoding"].text()); code == "BCH") {
        const auto is_own = [&channel](const Setting& number) { return number.number() == channel["vcId"].number(); };
        const bool is_randomized =
            link["randomizeCltu"].flag(false) && std::ranges::none_of(link["skipRandomizationForVcs"].each(), is_own);
        std::string& cltu =
            processing.protocols.emplace_back(fmt::format("CLTU randomize={}", flag_word(is_randomized)));
        for (const auto& [name, key] :
             {std::pair("start", "cltuStartSequence"), std::pair("tail", "cltuTailSequence")}) {
            const std::string sequence = link[key].text();
            cltu += link[key] ? " " + as_word(fmt::format("{}={}", name, sequence.empty() ? "nil" : sequence)) : "";
        }
    } else if (!code.empty()) {
        processing.obstacle = fmt::format("groundgate's CLTUs have the BCH code, and not {}", code);
    }
    const Setting own = link.with_first(channel);
    std::string frames = fmt::format("TC_FRAMES scid={} vc={} fecf={} length={}", link["spacecraftId"].number(),
                                     channel["vcId"].number(),
                                     flag_word(accessors::to_upper(own["errorDetection"].text("CRC16")) != "NONE"),
                                     std::min(own["maxFrameLength"].number(), 1024.0));
    if (const double map = channel["mapId"].number(-1); map >= 0) {
        frames += fmt::format(" map={}", map);
    }
    if (channel["useCop1"].flag(false)) {
        frames += cop1_arguments(channel, clcw_link.empty() ? "nil" : clcw_link);
        if (clcw_link.empty() && processing.obstacle.empty()) {
            processing.obstacle = "its COP-1 needs CLCWs, and no frame link that is carried over gives that stream";
        }
    }
    processing.protocols.push_back(std::move(frames));
    return checked(std::move(processing));
}

}  // namespace groundgate::importing
