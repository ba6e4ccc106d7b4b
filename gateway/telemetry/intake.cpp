#include "gateway/telemetry/intake.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {
namespace {

constexpr std::size_t sample_bytes = std::size_t{64} << 10;
constexpr std::size_t shown_bytes = 32;

}  // namespace

Recognition::Recognition(SharedDefinitions version) : definitions(std::move(version)) {
    for (const targets::Target& target : definitions->catalog->targets()) {
        identifiers.try_emplace(target.name, target.telemetry);
    }
    for (const targets::Packet* packet : definitions->catalog->packets()) {
        sizes.emplace_back(*packet);
    }
}

Intake::Intake(const LinkConfig& config, Publication& publication, Log& log)
    : config_(config), link_name_(config.name()), publication_(publication), log_(log) {
    for (const targets::MappedTarget& target : config.interface->telemetry_targets) {
        enable(target.name, target.enabled);
    }
}

void Intake::use(Recognition& recognition) {
    recognition_ = &recognition;
    const std::vector<std::string>& links = recognition.definitions->links;
    link_index_ = static_cast<std::uint16_t>(std::ranges::find(links, link_name_) - links.begin());
    identifiers_ = {};
    for (const targets::MappedTarget& target : config_.interface->telemetry_targets) {
        identifiers_.add(recognition.identifiers.at(target.name));
    }
}

void Intake::enable(const std::string& target, bool enabled) {
    if (enabled) {
        disabled_targets_.erase(target);
    } else {
        disabled_targets_.insert(target);
    }
}

void Intake::receive(accessors::ByteView packet, accessors::Time time) {
    const bool stored = config_.carries_stored_telemetry;
    if (const auto gap = stored ? protocols::SequenceTracker::Gap{} : sequences_.observe(packet); gap.missing > 0) {
        log_.warn(gap_messages_, "{}: the sequence count of APID {} skipped {}", link_name_, gap.apid, gap.missing);
    }
    recognition_->bytes.assign(packet);
    const targets::Packet* definition = identifiers_.identify(recognition_->bytes);
    if (definition == nullptr) {
        definition = &note_unknown(packet);
    } else if (disabled_targets_.contains(definition->target_name)) {
        ++counters_.target_disabled;
        return;
    } else {
        check_content(*definition, packet.size());
    }
    publication_.add(
        recognition_->definitions,
        {.stored = stored, .link = link_index_, .packet_index = definition->index, .time = time, .bytes = packet},
        recognition_->bytes);
}

void Intake::inject(const targets::Packet& definition, Record record) {
    record.link = link_index_;
    record.packet_index = definition.index;
    recognition_->bytes.assign(record.bytes);
    publication_.add(recognition_->definitions, record, recognition_->bytes);
    publication_.wake();
}

const targets::Packet& Intake::note_unknown(accessors::ByteView packet) {
    Sample& sample = unknown_samples_[counters_.unknown++ % unknown_samples_.size()];
    sample.head = packet.substr(0, sample_bytes);
    sample.size = packet.size();
    if (unknown_messages_.admit()) {
        log_.warn("{}: unknown packet of {} bytes, starting {}: {}{}", link_name_, packet.size(),
                  accessors::to_hex(packet.substr(0, shown_bytes)), identifiers_.explain(recognition_->bytes),
                  unknown_messages_.note());
    }
    return recognition_->definitions->catalog->unknown(targets::PacketKind::telemetry);
}

void Intake::check_content(const targets::Packet& definition, std::size_t size) {
    const bool is_json = definition.accessor == targets::Accessor::json;
    if (is_json ? recognition_->bytes.is_json() : recognition_->sizes[definition.index].allows(size)) {
        return;
    }
    ++(is_json ? counters_.not_json : counters_.wrong_length);
    if (content_messages_.admit()) {
        log_.error(
            "{}: {} {}{}", link_name_, definition.full_name(),
            is_json ? fmt::format("is not JSON: {}", recognition_->bytes.json_problem())
                    : fmt::format("has a length of {} bytes, but is defined with {}", size, definition.defined_bytes()),
            content_messages_.note());
    }
}

accessors::Array Intake::explain_unknown() const {
    accessors::Array explained;
    for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(counters_.unknown, unknown_samples_.size()); ++age) {
        const Sample& sample = unknown_samples_[(counters_.unknown - age) % unknown_samples_.size()];
        recognition_->bytes.assign(sample.head);
        const std::string reason = identifiers_.explain(recognition_->bytes) +
                                   (sample.size > sample_bytes ? " (judged by its first 64 KiB)" : "");
        if (std::ranges::none_of(explained,
                                 [&](const accessors::Value& newer) { return newer["reason"].text() == reason; })) {
            explained.emplace_back(accessors::Object{{"reason", reason},
                                                     {"size", sample.size},
                                                     {"hex", accessors::to_hex(sample.head.substr(0, shown_bytes))}});
        }
    }
    return explained;
}

}  // namespace groundgate::gateway
