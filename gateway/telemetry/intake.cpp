#include "gateway/telemetry/intake.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::size_t sample_bytes = std::size_t{64} << 10;
constexpr std::size_t least_shared_bytes = std::size_t{1} << 20;
constexpr std::size_t shown_bytes = 32;
constexpr std::string_view set_aside_reason = "it is a reply that came late, or does not fit its query";

}  // namespace

std::string extra_of(const protocols::Label& label) {
    if (label.extra.empty() && !label.has_bad_crc) {
        return "";
    }
    accessors::Value extra = accessors::parse_json(label.extra).value_or(accessors::Value());
    if (extra.get_if<accessors::Object>() == nullptr && !label.extra.empty()) {
        extra = accessors::Object{{"unreadable", label.extra.substr(0, sample_bytes)}};
    }
    if (label.has_bad_crc) {
        extra.member("bad_crc") = true;
    }
    const std::string text = to_json(extra);
    return text.size() <= accessors::max_packet_bytes ? text : R"({"unreadable":"too long"})";
}

Identification::Identification(SharedDefinitions version) : definitions(std::move(version)) {
    for (const targets::Packet* packet : definitions->catalog->packets()) {
        sizes.emplace_back(*packet);
    }
}

Intake::Intake(const LinkConfig& config, PacketRecorder& recorder, DecodeWorker& worker, Log& log, Callback on_room)
    : config_(config),
      link_name_(config.name()),
      recorder_(recorder),
      log_(log),
      lookup_(*config.interface),
      documents_(worker, std::bind_front(&Intake::take, this), std::move(on_room)) {}

void Intake::use(Identification& identification) {
    identification_ = &identification;
    const std::vector<std::string>& links = identification.definitions->links;
    link_index_ = static_cast<std::uint16_t>(std::ranges::find(links, link_name_) - links.begin());
    identifiers_ = {};
    has_documents_ = false;
    const std::vector<std::string>& roots = config_.interface->root_containers;
    for (const targets::MappedTarget& target : config_.interface->telemetry_targets) {
        const auto replies =
            config_.query_rules ? targets::Identifier::Replies::left_out : targets::Identifier::Replies::included;
        identifiers_.add(identification.identifiers
                             .try_emplace({target.name, replies, roots},
                                          identification.definitions->catalog->find(target.name)->telemetry, replies,
                                          roots)
                             .first->second);
        // A query's outcome must not come before its reply is among the current values.
        has_documents_ =
            has_documents_ ||
            (!config_.query_rules &&
             std::ranges::any_of(identification.definitions->catalog->find(target.name)->telemetry,
                                 [](const auto& own) { return own.accessor != targets::Accessor::binary; }));
    }
    lookup_.use(identification.definitions->catalog);
    unknown_.explain_again();
}

void Intake::enable(const std::string& target, bool enabled) {
    if (enabled) {
        disabled_targets_.erase(target);
    } else {
        disabled_targets_.insert(target);
    }
}

void Intake::receive(accessors::ByteView packet, const ReadTime& time, const protocols::Label& label) {
    inflow_.note(record_header_bytes + packet.size(), time.now.steady.time_since_epoch());
    const bool is_large = has_documents_ && packet.size() >= least_large_document;
    if (is_large || !documents_.is_empty()) {
        note_loss(packet.size(),
                  failure_from([&] { documents_.push(packet, time, label, is_large ? parse_ahead(label) : nullptr); }));
        return;
    }
    identification_->bytes.assign(packet);
    take(identification_->bytes, nullptr, time, label, "");
    if (packet.size() >= least_large_document) {
        identification_->bytes.reset();
    }
}

bool Intake::waits_for_conversions() const {
    return std::ranges::any_of(config_.interface->telemetry_targets, [this](const targets::MappedTarget& target) {
        return recorder_.behind().contains(target.name);
    });
}

DocumentQueue::Parse Intake::parse_ahead(const protocols::Label& label) const {
    const auto catalog = identification_->definitions->catalog;
    return [catalog, link = config_.interface,
            labelled = labelled_packet(*catalog, label, targets::PacketKind::telemetry)](targets::PacketBytes& bytes) {
        const targets::Packet* packet = labelled;
        for (auto target = link->telemetry_targets.begin();
             packet == nullptr && target != link->telemetry_targets.end(); ++target) {
            packet = targets::Identifier(catalog->find(target->name)->telemetry, targets::Identifier::Replies::included,
                                         link->root_containers)
                         .identify(bytes);
        }
        // Finding its items indexes the way to them.
        if (packet != nullptr && packet->accessor != targets::Accessor::binary && bytes.problem_as(*packet).empty()) {
            targets::PacketDecoder(*packet).decode_within(bytes, {}, targets::PacketDecoder::LimitsUse::ignore, 0);
        }
    };
}

void Intake::take(targets::PacketBytes& bytes, DocumentQueue::SharedBytes shared, const ReadTime& time,
                  const protocols::Label& label, std::string failure) {
    const accessors::ByteView packet = bytes.view();
    const bool stored = config_.carries_stored_telemetry || label.stored;
    if (const auto gap = stored ? protocols::SequenceTracker::Gap{} : sequences_.observe(packet); gap.missing > 0) {
        log_.warn(gap_messages_, "{}: the sequence count of APID {} skipped {}", link_name_, gap.apid, gap.missing);
    }
    const targets::Packet* definition = nullptr;
    if (failure.empty()) {
        failure = failure_from([&] { definition = identify(bytes, label); });
    }
    note_loss(packet.size(), failure_from([&] {
                  if (!failure.empty()) {
                      bytes.reset();
                      bytes.assign(packet);
                      definition = &note_unknown(bytes, "it could not be identified: " + failure);
                  }
                  if (definition != nullptr) {
                      if (!shared && packet.size() >= least_shared_bytes) {
                          shared = std::make_shared<const accessors::Bytes>(packet);
                      }
                      recorder_.add(identification_->definitions,
                                    {.stored = stored,
                                     .link = link_index_,
                                     .packet_index = definition->index,
                                     .time = time.now.wall,
                                     .sender_time = label.time,
                                     .bytes = shared ? accessors::ByteView(*shared) : packet,
                                     .shared_bytes = shared,
                                     .extra = extra_of(label)},
                                    bytes, {Origin::link, time.now.steady, label.has_bad_crc});
                  }
              }));
}

void Intake::note_loss(std::size_t size, const std::string& failure) {
    if (!failure.empty()) {
        ++counters_.no_memory;
        log_.warn(content_messages_, "{}: a packet of {} bytes is lost: {}", link_name_, size, failure);
    }
}

const targets::Packet* Intake::identify(targets::PacketBytes& bytes, const protocols::Label& label) {
    if (label.is_set_aside) {
        return &note_unknown(bytes, set_aside_reason);
    }
    const targets::Packet* definition =
        labelled_packet(*identification_->definitions->catalog, label, targets::PacketKind::telemetry);
    definition = definition != nullptr ? definition : identifiers_.identify(bytes);
    if (definition == nullptr) {
        return &note_unknown(bytes, "");
    }
    if (disabled_targets_.contains(definition->target_name)) {
        ++counters_.target_disabled;
        return nullptr;
    }
    check_content(*definition, bytes);
    return definition;
}

const targets::Packet& Intake::note_unknown(targets::PacketBytes& bytes, std::string_view known_reason) {
    const accessors::ByteView packet = bytes.view();
    unknown_.add(bytes, known_reason, Now::read());
    if (unknown_messages_.admit()) {
        log_.warn("{}: unknown packet of {} bytes, starting {}: {}{}", link_name_, packet.size(),
                  accessors::to_hex(packet.substr(0, shown_bytes)),
                  known_reason.empty() ? identifiers_.explain(bytes) : std::string(known_reason),
                  unknown_messages_.note());
    }
    return identification_->definitions->catalog->unknown(targets::PacketKind::telemetry);
}

void Intake::check_content(const targets::Packet& definition, targets::PacketBytes& bytes) {
    const targets::ExpectedSize& size = identification_->sizes[definition.index];
    const bool is_binary = definition.accessor == targets::Accessor::binary;
    if (is_binary ? size.allows(bytes) : bytes.problem_as(definition).empty()) {
        return;
    }
    ++(is_binary                                        ? counters_.wrong_length
       : definition.accessor == targets::Accessor::json ? counters_.not_json
                                                        : counters_.malformed);
    if (content_messages_.admit()) {
        log_.error("{}: {} {}{}", link_name_, definition.full_name(),
                   is_binary ? size.problem(bytes) : "is " + bytes.problem_as(definition), content_messages_.note());
    }
}

}  // namespace groundgate::gateway
