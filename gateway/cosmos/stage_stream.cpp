#include "gateway/cosmos/stage_stream.hpp"

namespace groundgate::gateway {

StageStream::StageStream(CommandHistory& history, const Keys& keys, Outbox& outbox, Retention& retention)
    : history_(history), outbox_(outbox), retention_(retention), stream_(retention.stream(keys.command_stages())) {
    history_.listen(this, [this](const CommandHistory::Conclusion& conclusion) {
        if (!conclusion.note.verified_command.empty()) {
            write(conclusion);
        }
    });
}

void StageStream::write(const CommandHistory::Conclusion& conclusion) {
    if (outbox_.is_full(stream_.key)) {
        ++dropped_;
        return;
    }
    if (!std::exchange(has_written_, true)) {
        retention_.survey(stream_.key);
    }
    const CommandNote& note = conclusion.note;
    // clang-format off
    const std::string xadd = request({"XADD", stream_.key, "*",
                                      "command_id", std::to_string(note.id),
                                      "request_id", note.request.stream.empty() ? "" : note.request.id.text(),
                                      "target_name", note.target,
                                      "cmd_name", note.verified_command,
                                      "cmd_string", note.text,
                                      "username", note.user,
                                      "stage", name_of(note.outcome.stage),
                                      "reason", note.outcome.reason,
                                      "final", note.is_over() ? "true" : "false",
                                      "time", std::to_string(conclusion.time.nanoseconds)});
    // clang-format on
    outbox_.add(xadd,
                [this, cost = xadd.size()](Reply id) { retention_.added(stream_, StreamId::parse(id.text()), cost); });
}

}  // namespace groundgate::gateway
