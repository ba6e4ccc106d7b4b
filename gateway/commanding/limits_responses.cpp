#include "gateway/commanding/limits_responses.hpp"

#include "gateway/hosts/packet_calls.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

void LimitsResponses::observe(const ReceivedPacket& received) {
    if (received.limits == nullptr || !received.is_live()) {
        return;
    }
    for (const targets::LimitsChange& change : received.limits->limits_changes()) {
        if (change.item->limits_response && change.after != targets::LimitsState::none) {
            respond(received, change);
        }
    }
}

void LimitsResponses::respond(const ReceivedPacket& received, const targets::LimitsChange& change) {
    const std::shared_ptr<const targets::PluginClass>& code = change.item->limits_response;
    const targets::ItemName item{received.packet.target_name, received.packet.name, change.item->name};
    const RecordReceipt receipt(received.record);
    Value packet = packet_message(received.packet, received.record.bytes, &receipt.get());
    packet.member("results") = receipt.annex();
    const Value call =
        Object{{"call", "respond"},
               {"packet", std::move(packet)},
               {"item", item.item},
               {"state", name_of(change.after)},
               {"old_state", change.before == targets::LimitsState::none ? Value() : Value(name_of(change.before))}};
    const auto done = [this, item, name = code->name, state = name_of(change.after)](const Value& answer) {
        if (const std::string error = error_in(answer); !error.empty()) {
            raise(item, name, fmt::format("for {}: {}", state, error));
        }
    };
    if (!hosts_.add({code, object_key(*code), call, time_limit, received.reception.time + max_age_, nullptr, done})) {
        done(Object{{"error", "too many are waiting"}});
    }
}

/// An item that flaps must not fill the journal, so while its alarm is open the rest go only to the log.
void LimitsResponses::raise(const targets::ItemName& item, const std::string& name, const std::string& problem) {
    const AlarmName alarm{item, AlarmName::Kind::interlock};
    const std::string words = fmt::format("LIMITS_RESPONSE {} {}", name, problem);
    if (alarms_.all().contains(alarm)) {
        log_.warn(messages_, "{}: {}", item.text(), words);
    } else {
        alarms_.report_incident(alarm, "FAILED", words, Now::read());
    }
}

}  // namespace groundgate::gateway
