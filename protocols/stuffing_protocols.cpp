#include "protocols/stuffing_protocols.hpp"

#include <algorithm>

#include "accessors/text_buffer.hpp"
#include "protocols/terminated_protocol.hpp"

namespace groundgate::protocols {
namespace {

constexpr std::size_t longest_run = 254;

char byte_argument(Arguments& arguments, std::string_view name, int fallback) {
    return static_cast<char>(arguments.integer(name, 0, 255).value_or(fallback));
}

SyncPattern start_argument(Arguments& arguments) {
    const auto start = arguments.integer("start byte", 0, 255);
    return {.pattern = start ? Bytes(1, static_cast<char>(*start)) : ""};
}

}  // namespace

Scan CobsProtocol::scan(ByteView pending, Label& label) {
    label.is_whole = true;
    Scan result = scan_to(pending, ByteView("\0", 1), 0, {});
    if (auto* frame = std::get_if<Frame>(&result)) {
        decoded_.clear();
        accessors::shrink_if_large(decoded_);
        for (ByteView rest = frame->packet.substr(0, frame->size - 1); !rest.empty();) {
            const std::size_t run = accessors::byte_at(rest, 0) - 1U;
            decoded_ += rest.substr(1, run);
            rest.remove_prefix(std::min(rest.size(), run + 1));
            decoded_.append(run < longest_run && !rest.empty() ? 1 : 0, '\0');
        }
        frame->packet = decoded_;
        frame->is_filler = frame->size == 1;
    }
    return result;
}

void CobsProtocol::wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const {
    Bytes encoded;
    for (ByteView rest = bytes;;) {
        const ByteView run = rest.substr(0, std::min(rest.substr(0, longest_run).find('\0'), longest_run));
        (encoded += static_cast<char>(run.size() + 1)) += run;
        if (run.size() == rest.size()) {
            break;
        }
        rest.remove_prefix(run.size() + (run.size() < longest_run ? 1 : 0));
    }
    bytes = std::move(encoded += '\0');
}

SlipProtocol::SlipProtocol(Arguments& arguments)
    : start_(start_argument(arguments)),
      strips_(arguments.boolean("strip").value_or(true)),
      unescapes_(arguments.boolean("read unescape").value_or(true)),
      escapes_(arguments.boolean("write escape").value_or(true)),
      end_(byte_argument(arguments, "end", 0xC0)),
      escape_(byte_argument(arguments, "escape", 0xDB)),
      escaped_end_(byte_argument(arguments, "escaped end", 0xDC)),
      escaped_escape_(byte_argument(arguments, "escaped escape", 0xDD)) {}

Scan SlipProtocol::scan(ByteView pending, Label& label) {
    label.is_whole = true;
    if (auto unsynchronised = start_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    Scan result = scan_to(pending, ByteView(&end_, 1), start_.pattern.size(), start_);
    auto* frame = std::get_if<Frame>(&result);
    if (frame == nullptr) {
        return result;
    }
    const ByteView content = frame->packet.substr(start_.pattern.size(), frame->size - start_.pattern.size() - 1);
    // If the start byte is also the end byte, two in a row are the end of one frame and the start of the next. So only
    // the first is consumed.
    if (content.empty() && strips_ && start_.pattern.starts_with(end_)) {
        return Frame{.size = 1, .is_filler = true};
    }
    decoded_ = strips_ ? "" : start_.pattern;
    accessors::shrink_if_large(decoded_);
    for (std::size_t index = 0; index < content.size(); ++index) {
        const bool is_escaped = unescapes_ && content[index] == escape_ && index + 1 < content.size() &&
                                (content[index + 1] == escaped_end_ || content[index + 1] == escaped_escape_);
        index += is_escaped ? 1 : 0;
        decoded_ += !is_escaped ? content[index] : content[index] == escaped_end_ ? end_ : escape_;
    }
    frame->packet = decoded_.append(strips_ ? 0 : 1, end_);
    frame->is_filler = decoded_.empty();
    return result;
}

void SlipProtocol::wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const {
    Bytes encoded = start_.pattern;
    for (const char byte : bytes) {
        if (escapes_ && (byte == end_ || byte == escape_)) {
            (encoded += escape_) += byte == end_ ? escaped_end_ : escaped_escape_;
        } else {
            encoded += byte;
        }
    }
    bytes = std::move(encoded += end_);
}

}  // namespace groundgate::protocols
