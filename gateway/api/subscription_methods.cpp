// subscribe_packets and get_packets. A subscription's ID is a position in the journal and the names of its packets, so
// the gateway keeps nothing for it, and it outlasts a restart.

#include <algorithm>
#include <array>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway::api {
namespace {

struct PacketSubscription {
    Position position;
    std::set<std::string> packets;  ///< Each is `TARGET PACKET`.
    /// The caller has been told of damage, and goes on past it. The ID then starts with `~`.
    bool passes_over_damage = false;

    static PacketSubscription parse(const Value& id) {
        const bool passes_over = id.text().starts_with('~');
        const std::vector<std::string> words = accessors::split_words(id.text().substr(passes_over ? 1 : 0));
        PacketSubscription subscription{Position::parse(words.empty() ? "" : words.front()), {}, passes_over};
        if (subscription.position == Position() || words.size() % 2 == 0) {
            throw Failure("The ID must be one that subscribe_packets or get_packets gave");
        }
        for (std::size_t index = 1; index < words.size(); index += 2) {
            subscription.packets.insert(words[index] + ' ' + words[index + 1]);
        }
        return subscription;
    }

    std::string id_at(Position place) const {
        std::string id = (passes_over_damage ? "~" : "") + place.text();
        for (const std::string& packet : packets) {
            (id += ' ') += packet;
        }
        return id;
    }

    bool has_news(const Journal& journal) const {
        const auto& types = journal.state().types.all();
        return std::ranges::any_of(packets, [&](const std::string& packet) {
            const std::size_t space = packet.find(' ');
            const auto type = types.find(telemetry_type(packet.substr(0, space), packet.substr(space + 1)));
            return type != types.end() && type->second.last >= position;
        });
    }
};

Value subscribe_packets(Call& call) {
    const Array& names = call.next("packets").elements();
    PacketSubscription subscription;
    for (const Value& name : names) {
        if (name.elements().size() == 2) {
            subscription.packets.insert(
                find_packet(call.parts, PacketKind::telemetry, name.elements()[0].text(), name.elements()[1].text())
                    .full_name());
        }
    }
    if (names.empty() || std::ranges::any_of(names, [](const Value& name) { return name.elements().size() != 2; })) {
        throw Failure("packets must be a list of lists, as in [['TARGET', 'PACKET']]");
    }
    return subscription.id_at(call.parts.journal.segments().end());
}

/// The fields of its entry in a DECOM stream, which are text there, and then its values.
void append_subscribed_packet(std::string& out, const FoundPacket& found, targets::PacketDecoder& values) {
    const Record& record = found.record;
    accessors::append_json(out, Object{{"target_name", found.packet().target_name},
                                       {"packet_name", found.packet().name},
                                       {"time", std::to_string(values.packet_time().nanoseconds)},
                                       {"received_time", std::to_string(record.received_time().nanoseconds)},
                                       {"received_count", std::to_string(record.count)},
                                       {"stored", record.stored ? "true" : "false"}});
    out.pop_back();
    const std::size_t joint = out.size();
    values.append_json(out);
    out[joint] = ',';
}

/// One call of get_packets, which may have to wait for a packet.
struct PacketFetch {
    Parts& parts;
    PacketSubscription subscription;
    std::size_t count;
    Instant deadline;

    void attempt(Answer& answer) const {
        const SegmentStore& segments = parts.journal.segments();
        if (subscription.has_news(parts.journal)) {
            read(answer);
        } else if (Clock::now() >= deadline || *parts.is_stopping) {
            answer.give(Array{subscription.id_at(segments.end()), Array()});
        } else {
            answer.try_again([*this, &answer] {
                try {
                    attempt(answer);
                } catch (const Failure& failure) {
                    answer.fail(failure);
                }
            });
        }
    }

    void read(Answer& answer) const {
        Search search{.start = AnswerPlace{.position = subscription.position}, .needs_settings = true};
        if (subscription.position > parts.journal.state().last_settings_change) {
            search.settings = parts.settings.get();
        }
        answer.give_off_loop(
            *parts.subscription_worker,
            [open = history_opener(parts), own = subscription, search, most = count,
             end = parts.journal.segments().end()](std::string& out) { write(out, open, own, search, most, end); });
    }

    static void write(std::string& out, const std::function<History(LossHandler)>& open, PacketSubscription own,
                      Search search, std::size_t most, Position end) {
        constexpr std::size_t most_bytes = std::size_t{16} << 20;
        const bool was_told = std::exchange(own.passes_over_damage, false);
        History history = open([&](const Loss& loss) {
            if (loss.kind == Loss::Kind::unopened) {
                throw Failure(loss.message);
            }
            own.passes_over_damage = own.passes_over_damage || loss.kind == Loss::Kind::records;
            if (own.passes_over_damage && !was_told) {
                throw Failure(
                    fmt::format("{}. To go on without them, use the ID '{}'", loss.message, own.id_at(own.position)));
            }
        });
        if (own.position.segment_start().nanoseconds <
            history.deleted_before().value_or(accessors::Time()).nanoseconds) {
            throw Failure("The journal no longer goes back to this ID, so packets may be missing; subscribe again");
        }
        ByPacketType<TypeDecoder> decoders;
        targets::PacketBytes bytes;
        std::string packets;
        std::size_t taken = 0;
        search.wants = [&own](const Packet& packet) { return own.packets.contains(packet.full_name()); };
        search.on_packet = [&](const FoundPacket& found) {
            if (found.place.position >= end || taken++ >= most || packets.size() >= most_bytes) {
                end = std::min(end, found.place.position);
                return false;
            }
            TypeDecoder& decoder = decoders.get(*found.definitions, found.record.packet_index,
                                                [](const Packet&) { return TypeDecoder(); });
            decoder.prepare(found.definitions, found.record, found.settings);
            append_subscribed_packet(packets += packets.empty() ? "" : ",", found, decoder.decode(found.record, bytes));
            return true;
        };
        history.run(search);
        accessors::append_json_text(out += '[', own.id_at(end));
        out.append(",[").append(packets).append("]]");
    }
};

Value get_packets(Call& call) {
    constexpr double longest_block_ms = 600'000;
    PacketSubscription subscription = PacketSubscription::parse(call.next("id"));
    const Value& block = call.next("block");
    const Value& count = call.next("count");
    const double block_ms = block.to_double().value_or(block.is_null() ? 0 : -1);
    if (block_ms < 0 || block_ms > longest_block_ms || (!count.is_null() && count.integer() < 1)) {
        throw Failure(fmt::format("block must be from 0 to {} milliseconds, and count at least 1", longest_block_ms));
    }
    const Duration wait = from_seconds(block_ms / 1000);
    call.answer->await(wait + std::chrono::minutes(1), "The answer has taken too long to make");
    PacketFetch{call.parts, std::move(subscription), count.is_null() ? 1000 : static_cast<std::size_t>(count.integer()),
                Clock::now() + wait}
        .attempt(*call.answer);
    return {};
}

constexpr auto subscription_table = std::to_array<Method>({
    {"subscribe_packets", false, subscribe_packets},
    {"get_packets", false, get_packets},
});

}  // namespace

std::span<const Method> subscription_methods() {
    return subscription_table;
}

}  // namespace groundgate::gateway::api
