#include "gateway/archive/history.hpp"

#include <algorithm>
#include <thread>

#include "gateway/archive/packet_sorter.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {

/// One walk through the journal for a search. Putting packets in order of their own times may take several.
class History::Pass {
public:
    Pass(History& history, const Search& search, std::optional<AnswerPlace> start)
        : history_(history),
          search_(search),
          is_by_packet_time_(search.selection.by == TimeAxis::packet),
          start_(start),
          range_(search.selection.range()),
          settings_(search.settings.value_or(Settings())) {
        if (is_by_packet_time_ && start_) {
            range_.first = std::max(range_.first, start_->time);
        }
        if (is_by_packet_time_ && search.sorting_bytes > 0) {
            sorter_.emplace(search.sorting_bytes);
        }
    }

    /// Gives where the next pass starts, if one is needed.
    std::optional<AnswerPlace> run() {
        JournalScan::Visitor visitor{.wants_block = [this](const BlockFacts& block) { return wants(block); },
                                     .on_record = [this](const Entry& entry) { return take(entry); },
                                     .on_loss = [this](const Loss& loss) { history_.report_loss(loss); },
                                     .on_progress = [this](double share) { history_.report_progress(share); }};
        if (start_ && !is_by_packet_time_) {
            const bool must_find_settings = search_.needs_settings && !search_.settings;
            visitor.start = {start_->position.segment, must_find_settings ? 0 : start_->position.offset};
        }
        if (sorter_ || search_.selection.has_from() || search_.selection.has_to()) {
            visitor.wants_segment = [this](const RecordTimes& times) { return may_have_any(times); };
        }
        if (search_.on_block) {
            visitor.on_block = [this](Block& block) { take(block); };
        }
        history_.scan_.run(visitor);
        const bool goes_on =
            sorter_ && sorter_->visit_in_order([this](const FoundPacket& found) { return give(found); });
        return goes_on ? sorter_->ceiling() : std::nullopt;
    }

private:
    /// What becomes of the records of one packet type.
    struct Treatment {
        bool is_wanted = false;
        const targets::Packet* packet = nullptr;  ///< Null if each has to be identified again.
        bool has_own_time = false;
    };
    struct Version {
        SharedDefinitions recorded;
        SharedDefinitions used;
        std::vector<std::optional<Treatment>> treatments;  ///< By the recorded index.
    };

    bool may_have_any(const RecordTimes& times) const {
        // Corrected definitions may give other packet times than those of the index.
        return !is_by_packet_time_ ? range_.overlaps(times.received)
                                   : history_.corrected_ || range_.overlaps(times.packet);
    }

    bool wants(const targets::Packet& packet) const {
        return search_.has_both_kinds ||
               (search_.selection.has_packet(packet) && (!search_.wants || search_.wants(packet)));
    }

    bool wants(const BlockFacts& block) {
        const BlockType& type = block.type;
        if (search_.needs_settings && (type.kind == RecordKind::checkpoint || type.kind == RecordKind::settings)) {
            return true;
        }
        if (!may_have_any(block.times)) {
            return false;
        }
        return type.kind == RecordKind::packet
                   ? search_.on_packet && treatment_of(type.definitions, type.packet_index).is_wanted
                   : search_.other_kinds.contains(type.kind) &&
                         (search_.wants_automatic_commands || type.is_automatic == 0);
    }

    void load_version(std::uint64_t id) {
        version_id_ = id;
        version_.recorded = history_.versions_.find(id);
        version_.used = version_.recorded && history_.corrected_ ? history_.corrected_->in_place_of(*version_.recorded)
                                                                 : version_.recorded;
        version_.treatments.assign(version_.recorded ? version_.recorded->catalog->packets().size() : 0, std::nullopt);
    }

    /// Afterwards, `version_` is that of these definitions.
    Treatment treatment_of(std::uint64_t definitions, std::uint32_t packet_index) {
        if (definitions != version_id_) {
            load_version(definitions);
        }
        if (packet_index >= version_.treatments.size()) {
            history_.report_loss({fmt::format(
                "the definitions {:016x} are missing or damaged, so their packets are passed over", definitions)});
            return {};
        }
        std::optional<Treatment>& known = version_.treatments[packet_index];
        if (!known) {
            const targets::Packet& recorded = *version_.recorded->catalog->packets()[packet_index];
            const targets::Packet* packet =
                history_.corrected_ ? history_.corrected_->counterpart(recorded) : &recorded;
            known = packet != nullptr ? Treatment{wants(*packet), packet, has_own_time(*packet)}
                                      : Treatment{recorded.kind == search_.selection.kind, nullptr, true};
        }
        return *known;
    }

    void take(Block& block) {
        if (block.type().kind == RecordKind::packet) {
            const Treatment treatment = treatment_of(block.type().definitions, block.type().packet_index);
            if (treatment.packet != nullptr && history_.options_.set_aside.empty() &&
                search_.on_block(version_.used, *treatment.packet, block)) {
                return;
            }
        }
        for (std::size_t row = 0; row < block.size(); ++row) {
            take(block.entry(row));
        }
    }

    bool take(const Entry& entry) {
        const Record& record = entry.record;
        if (record.kind != RecordKind::packet) {
            if (search_.needs_settings) {
                settings_.follow(record);
            }
            if (search_.other_kinds.contains(record.kind) && range_.has(record.received_time())) {
                search_.on_other(record);
            }
            return true;
        }
        if (!search_.on_packet || (!is_by_packet_time_ && !range_.has(record.received_time()))) {
            return true;
        }
        const Treatment treatment = treatment_of(record.definitions, record.packet_index);
        if (treatment.is_wanted && history_.options_.set_aside.contains(record.serial)) {
            history_.report_loss(
                {fmt::format("the packet {} is set aside, since runs ended while decoding it", record.serial)});
            return true;
        }
        if (!treatment.is_wanted || !history_.corrected_) {
            return !treatment.is_wanted || take_packet(entry.position, record, treatment.has_own_time);
        }
        const targets::Packet& packet =
            treatment.packet != nullptr
                ? *treatment.packet
                : history_.corrected_->identify(record.bytes, search_.selection.kind, version_.recorded->link(record));
        Record corrected = record;
        corrected.definitions = version_.used->id;
        corrected.packet_index = packet.index;
        return (treatment.packet == nullptr && !wants(packet)) ||
               take_packet(entry.position, corrected, treatment.has_own_time);
    }

    bool take_packet(Position position, const Record& record, bool may_have_own_time) {
        FoundPacket found{version_.used, record, {.position = position}, settings_};
        if (is_by_packet_time_) {
            bytes_.assign(record.bytes);
            found.place.time =
                (may_have_own_time ? packet_time_of(found.packet(), record, bytes_) : record.received_time())
                    .nanoseconds;
        }
        if ((start_ && found.place < *start_) || (is_by_packet_time_ && !range_.has({found.place.time}))) {
            return true;
        }
        if (!sorter_) {
            return give(found);
        }
        sorter_->add(found);
        range_.last = sorter_->ceiling() ? sorter_->ceiling()->time : range_.last;
        return true;
    }

    bool give(const FoundPacket& found) {
        if (!history_.corrected_) {
            return search_.on_packet(found);
        }
        Record record = found.record;
        history_.corrected_->work_out_again(*found.definitions, record);
        return search_.on_packet({found.definitions, record, found.place, found.settings});
    }

    History& history_;
    const Search& search_;
    bool is_by_packet_time_;
    std::optional<AnswerPlace> start_;
    TimeRange range_;
    Settings settings_;
    std::optional<std::uint64_t> version_id_;
    Version version_;
    std::optional<PacketSorter> sorter_;
    targets::PacketBytes bytes_;
};

History::History(const std::filesystem::path& folder, Options options)
    : options_(std::move(options)), scan_(folder), versions_(folder, options_.at_hand) {
    if (options_.corrected) {
        corrected_.emplace(options_.corrected);
    }
}

void History::run(const Search& search) {
    std::optional<AnswerPlace> start = search.start;
    do {
        start = Pass(*this, search, start).run();
    } while (start);
}

void History::for_each_catalog(const std::function<bool(const targets::Catalog&)>& visit) {
    if (corrected_) {
        visit(corrected_->catalog());
        return;
    }
    if (options_.at_hand && !visit(*options_.at_hand->catalog)) {
        return;
    }
    for (const std::uint64_t id : list_definitions(scan_.folder())) {
        if (const SharedDefinitions& definitions = versions_.find(id); definitions && !visit(*definitions->catalog)) {
            return;
        }
    }
}

std::optional<accessors::Time> History::deleted_before() const {
    const auto oldest = std::ranges::find_if(scan_.segments(), &StoredSegment::is_whole);
    if (oldest == scan_.segments().end()) {
        return std::nullopt;
    }
    std::uint64_t packets_before = 0;
    scan_.read(oldest - scan_.segments().begin(),
               {.wants_block = [](const BlockFacts& block) { return block.type.kind == RecordKind::checkpoint; },
                .on_record =
                    [&packets_before](const Entry& first) {
                        packets_before = first.record.serial;
                        return false;
                    }});
    return packets_before > 0 ? std::optional(Position{oldest->id}.segment_start()) : std::nullopt;
}

void History::report_progress(double share_done) {
    // With more than this, a reader has a core to itself.
    constexpr unsigned most_shared_threads = 4;
    static const bool shares_a_core = std::thread::hardware_concurrency() <= most_shared_threads;
    options_.on_progress(share_done);
    if (shares_a_core) {
        std::this_thread::sleep_for(pacer_.pause_at(Clock::now()));
    }
}

void History::report_loss(const Loss& loss) {
    constexpr std::size_t most_told = 10'000;
    if (losses_.size() < most_told && losses_.insert(content_hash(loss.message)).second && options_.on_loss) {
        options_.on_loss(loss);
    }
}

}  // namespace groundgate::gateway
