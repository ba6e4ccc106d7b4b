#include "test/simulation/radio_referee.hpp"

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "protocols/big_endian.hpp"

namespace groundgate::test {
namespace {

namespace ccsds = protocols::ccsds;

void insist(bool holds, std::uint32_t number, std::string_view otherwise) {
    if (!holds) {
        throw BrokenPromise(fmt::format("command {} {}", number, otherwise));
    }
}

ccsds::TcFrame fields_of(accessors::ByteView frame) {
    return {static_cast<ccsds::TcType>(accessors::byte_at(frame, 0) >> 4), accessors::byte_at(frame, 4),
            frame.substr(5)};
}

}  // namespace

std::uint32_t RadioReferee::note_sent(gateway::Instant deadline, bool is_bypass) {
    sent_.push_back({deadline, is_bypass, run_});
    return static_cast<std::uint32_t>(sent_.size() - 1);
}

void RadioReferee::note_taken(accessors::ByteView frame, gateway::Instant began_at, bool is_in_one_piece) {
    const ccsds::TcFrame fields = fields_of(frame);
    if (is_in_one_piece && (is_inhibited || (waits_for_operator && fields.type != ccsds::TcType::bd))) {
        throw BrokenPromise(is_inhibited ? "a frame went while inhibited" : "a frame went before an operator had come");
    }
    // Only the last segment has the command's N, and only it can make the command run.
    if (fields.type == ccsds::TcType::bc || (accessors::byte_at(fields.data, 0) & 0x80) == 0) {
        return;
    }
    const auto number = static_cast<std::uint32_t>(protocols::number_at(frame, frame.size() - 5, 4));
    Sent& sent = sent_.at(number);
    insist(began_at <= sent.deadline, number, "went after its deadline");
    insist(sent.run == run_, number, "went after a restart");
    insist(sent.is_bypass == (fields.type == ccsds::TcType::bd), number, "went in the wrong type of frame");
    insist(++sent.transmissions == 1 || !sent.is_bypass, number, "bypassed COP-1 twice");
}

void RadioReferee::receive(accessors::ByteView frame) {
    const ccsds::TcFrame fields = fields_of(frame);
    if (!farm.accept(fields)) {
        return;
    }
    const std::uint8_t flags = accessors::byte_at(fields.data, 0);
    segments_ = ((flags & 0x40) != 0 ? "" : segments_) + accessors::Bytes(fields.data.substr(1));
    if ((flags & 0x80) != 0) {
        accept(std::exchange(segments_, ""));
    }
}

void RadioReferee::accept(accessors::ByteView command) {
    if (command.size() != command_bytes) {
        throw BrokenPromise("the spacecraft put together what is no command");
    }
    const std::uint32_t number = WireCommand(command).number;
    Sent& sent = sent_.at(number);
    insist(WireCommand(command).opcode == number % 2, number, "was joined to a segment of another");
    insist(!std::exchange(sent.is_accepted, true), number, "was accepted twice");
    if (!sent.is_bypass) {
        insist(std::exchange(last_accepted_, number) < number, number, "was accepted out of order");
    }
}

void RadioReferee::check_end() {
    using gateway::Stage;
    std::map<std::uint32_t, gateway::CommandNote> last_notes;
    for (const FakeDisk::Stored& stored : disk_.records) {
        if (const gateway::Record record = stored.entry().record; record.kind == gateway::RecordKind::request) {
            const auto note = gateway::CommandNote::from_json(*accessors::parse_json(record.bytes));
            if (!note.user.empty()) {
                last_notes[static_cast<std::uint32_t>(std::stoul(note.user))] = note;
            }
        }
    }
    for (const auto& [number, note] : last_notes) {
        const Sent& sent = sent_.at(number);
        const Stage stage = note.outcome.stage;
        insist(note.is_over(), number, fmt::format("was left {}", name_of(stage)));
        insist(stage != Stage::acknowledged || sent.is_accepted, number, "is acknowledged, but was never accepted");
        insist(stage != Stage::refused || sent.transmissions == 0, number,
               "went, but is refused: " + note.outcome.reason);
        insist(stage != Stage::written || (sent.is_bypass && sent.transmissions == 1), number, "is only written");
        const std::string_view remark = stage == Stage::written ? ", in bypass"
                                        : stage == Stage::uncertain
                                            ? (sent.is_accepted ? ", and accepted" : ", and not accepted")
                                        : sent.transmissions > 1 ? ", after a retransmission"
                                                                 : "";
        endings_.push_back(
            fmt::format("{}{}", stage == Stage::refused ? name_of(note.outcome.refusal) : name_of(stage), remark));
    }
}

void RadioReferee::count_endings(std::map<std::string, int>& counts) const {
    for (const std::string& ending : endings_) {
        ++counts[ending];
    }
}

}  // namespace groundgate::test
