#include <algorithm>

#include "accessors/text.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/importing/yamcs_mission.hpp"

// What Yamcs's standard preprocessors and postprocessors do, by its manual.
namespace groundgate::importing {
namespace {

/// Such as `Pus`, for a class of Yamcs's own whose name is that and `ending`. Empty for any other.
std::string family_of(std::string_view class_name, std::string_view ending) {
    if (!class_name.starts_with("org.yamcs.") || !class_name.ends_with(ending)) {
        return "";
    }
    class_name.remove_suffix(ending.size());
    return std::string(class_name.substr(class_name.rfind('.') + 1));
}

/// Gives how many bytes the check word has.
int add_error_detection(const Setting& arguments, Processing& processing) {
    const Setting detection = arguments["errorDetection"];
    const std::string type =
        accessors::to_upper(detection.is_text() ? detection.text() : detection["type"].text("NONE"));
    if (type == "CRC-16-CCIIT") {
        processing.protocols.push_back(fmt::format(
            "CRC nil FALSE ERROR -16 16 {} {:#06x} {:#06x}", as_word(arguments["byteOrder"].text("BIG_ENDIAN")),
            static_cast<unsigned>(std::clamp(detection["polynomial"].number(0x1021), 0.0, 65535.0)),
            static_cast<unsigned>(std::clamp(detection["initialValue"].number(0xFFFF), 0.0, 65535.0))));
    } else if (type != "NONE") {
        processing.obstacle = fmt::format("groundgate has no {} check word", type);
    }
    return type != "NONE" ? 2 : 0;
}

/// Empty for a free-running clock.
std::string epoch_arguments(const Setting& encoding, std::string_view fallback) {
    const std::string epoch = accessors::to_upper(encoding["epoch"].text(fallback));
    if (epoch != "CUSTOM") {
        return epoch == "NONE" ? "" : as_word("epoch=" + epoch);
    }
    return fmt::format("{} leap_seconds={}", as_word("epoch=" + encoding["epochUTC"].text()),
                       encoding["timeIncludesLeapSeconds"].flag(true) ? "TRUE" : "FALSE");
}

/// Empty for a decoder of the project's own.
std::string code_arguments(const Setting& encoding, std::string_view fallback) {
    const std::string type = accessors::to_upper(encoding["type"].text(fallback));
    if (type == "FIXED") {
        return fmt::format("code={} unit={}/1000", encoding["size"].number(8) == 4 ? "INT32" : "INT64",
                           encoding["multiplier"].number(1));
    }
    if (type != "CUC" && type != "CDS") {
        return type == "FLOAT64" ? "code=FLOAT64" : "";
    }
    std::string pfield;
    for (const std::string_view key : {"implicitPField", "implicitPFieldCont"}) {
        if (const double byte = encoding[key].number(-1); byte >= 0 && byte <= 0xFF) {
            pfield += static_cast<char>(static_cast<unsigned char>(byte));
        }
    }
    return fmt::format("code={}{}", type, pfield.empty() ? "" : " pfield=0x" + accessors::to_hex(pfield));
}

/// PUS gives its time packets APID 0, and no secondary header.
bool is_time_packet(const targets::Packet& packet) {
    return std::ranges::any_of(packet.items, [](const targets::Item& item) {
        return item.field.bit_offset == 5 && item.field.bit_size == 11 && item.id_value == accessors::Value(0);
    });
}

void add_packet_time(const std::string& family, const Setting& link, const std::string& root, Mission& mission) {
    const Setting arguments = link["packetPreprocessorArgs"];
    const Setting encoding = arguments["timeEncoding"];
    const bool is_generic = family == "Generic";
    const double start = is_generic        ? arguments["timestampOffset"].number(-1)
                         : family == "Pus" ? arguments["pktTimeOffset"].number(13)
                                           : 6;
    if (start < 0 || arguments["useLocalGenerationTime"].flag(false)) {
        return;
    }
    // These two headers have four bytes of seconds, and then two bytes of a fraction, or one.
    const std::string code = family == "Cfs"   ? "code=CUC pfield=0x1e"
                             : family == "Iss" ? "code=CUC pfield=0x1d"
                                               : code_arguments(encoding, is_generic && !encoding ? "FIXED" : "CUC");
    const std::string epoch = epoch_arguments(encoding, is_generic && !encoding ? "UNIX" : "GPS");
    if (code.empty() || epoch.empty() || arguments["tcoService"]) {
        mission.leave_out(targets::LeftOut::Kind::other, "the packet time on " + link["name"].text(),
                          code.empty()
                              ? "groundgate does not have its decoder, so packets have the time of their receipt"
                              : "groundgate does no time correlation, so packets have the time of their receipt");
        return;
    }
    const bool is_little_endian =
        arguments["byteOrder"].text() == "LITTLE_ENDIAN" && (family == "Cfs" || !code.starts_with("code=C"));
    const auto add = [&](const std::string& subject, double byte) {
        const std::string opening = fmt::format("PACKET_TIME {} {} ", mission.target.name, as_word(subject));
        const std::string line = fmt::format("{}byte={} {} {}{}\n", opening, byte, code, epoch,
                                             is_little_endian ? " order=LITTLE_ENDIAN" : "");
        if (mission.operations.find(opening) == std::string::npos) {
            mission.operations += line;
        } else if (mission.operations.find(line) == std::string::npos) {
            mission.leave_out(targets::LeftOut::Kind::other, "the packet time on " + link["name"].text(),
                              "another link reads the time of the same packets differently, and its way is used");
        }
    };
    add(root.empty() ? "*" : root, start);
    for (const targets::Packet& packet : mission.target.telemetry) {
        if (family == "Pus" && is_time_packet(packet)) {
            add(packet.name, arguments["timePktTimeOffset"].number(7));
        }
    }
}

}  // namespace

Processing read_preprocessor(const Setting& link, const std::string& root, Mission& mission) {
    const std::string class_name = link["packetPreprocessorClassName"].text("org.yamcs.tctm.IssPacketPreprocessor");
    const std::string family = family_of(class_name, "PacketPreprocessor");
    if (family != "Generic" && family != "Cfs" && family != "Pus" && family != "Iss") {
        return {.obstacle = fmt::format("groundgate cannot run {}", class_name)};
    }
    Processing processing;
    add_error_detection(link["packetPreprocessorArgs"], processing);
    add_packet_time(family, link, root, mission);
    return processing;
}

Processing read_postprocessor(const Setting& link) {
    constexpr int ccsds_length_offset = 7;
    const std::string class_name =
        link["commandPostprocessorClassName"].text("org.yamcs.tctm.GenericCommandPostprocessor");
    const std::string family = family_of(class_name, "CommandPostprocessor");
    const Setting arguments = link["commandPostprocessorArgs"];
    if (family != "Generic" && family != "Cfs" && family != "Pus") {
        return {.obstacle = fmt::format("groundgate cannot run {}", class_name)};
    }
    Processing processing;
    const int appended = family == "Cfs" ? 0 : add_error_detection(arguments, processing);
    if (family != "Generic") {
        // The length is filled in before the check word is appended, and counts it.
        processing.protocols.push_back(
            fmt::format("LENGTH 32 16 {} 1 BIG_ENDIAN 0 nil nil TRUE", ccsds_length_offset - appended));
        processing.protocols.emplace_back("CCSDS_SEQUENCE");
    }
    if (family == "Cfs") {
        processing.protocols.emplace_back("CFS_CHECKSUM");
        processing.obstacle =
            arguments["swapChecksumFc"].flag(false) ? "groundgate cannot swap the checksum and the function code" : "";
    }
    return processing;
}

}  // namespace groundgate::importing
