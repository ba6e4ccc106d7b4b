#include "tools/cli/code_framing.hpp"

#include "tools/cli/plugin_options.hpp"

namespace groundgate::tools {

using accessors::Object;
using accessors::Value;

CodeFraming::CodeFraming(const gateway::LinkConfig& link, const protocols::Definitions& definitions,
                         std::shared_ptr<const targets::Catalog> catalog, protocols::PacketSink& sink)
    : link_(link),
      sink_(sink),
      context_(make_host_context(std::move(catalog))),
      outer_(link.make_stack(definitions)),
      child_({link, definitions, *context_, context_->add_status(link.name())},
             {.on_packet = [this](accessors::ByteView packet, const protocols::Label& label,
                                  const gateway::ReadTime&) { sink_.on_packet(packet, label); },
              .on_drop = [this](const protocols::Drop& drop) { sink_.on_drop(drop); },
              .on_call = std::bind_front(&CodeFraming::take_call, this),
              .on_read_done = [] {},
              .downlink = link.reads_frames ? sink.downlink() : nullptr},
             "decode", [this] {
                 child_.host().call(Object{{"call", "connect"}}, {gateway::host_load_time},
                                    [this](const Value& answer) {
                                        const std::string error = gateway::error_in(answer);
                                        error.empty() ? void(is_ready_ = true) : child_.host().end(error);
                                    });
             }) {
    wait_until([this] { return is_ready_; });
}

bool CodeFraming::take_call(const Value& call) {
    const std::string_view name = call["call"].text();
    if (name == "cmd" || name == "tlm") {
        context_->serve(call, "", [&](Value answer) { child_.host().answer(call["id"], std::move(answer)); });
    }
    is_closed_ = is_closed_ || name == "closed";
    return name == "cmd" || name == "tlm" || name == "closed";
}

void CodeFraming::wait_until(const std::function<bool()>& is_done) {
    child_.host().exchange_until([&] { return is_closed_ || is_done(); });
    if (child_.host().has_failed()) {
        throw std::runtime_error(fmt::format("{}: {}", link_.name(), child_.host().failure()));
    }
}

void CodeFraming::on_packet(accessors::ByteView packet, const protocols::Label& label) {
    wait_until([this] { return child_.has_room(); });
    child_.read(1, packet, label, {});
}

bool CodeFraming::read(accessors::ByteView bytes) {
    const bool is_in_step = outer_.read(bytes, *this);
    // Standard input may be a live stream, whose packets should not wait for its next bytes.
    wait_until([this] { return !child_.has_unread(); });
    return is_in_step && !is_closed_;
}

void CodeFraming::finish() {
    outer_.reset(*this);
    child_.reset();
}

}  // namespace groundgate::tools
