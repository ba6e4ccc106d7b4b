#include "protocols/ccsds/downlink_status.hpp"

#include "protocols/frame_layer.hpp"

namespace groundgate::protocols::ccsds {

void DownlinkStatus::reject(PacketSink& sink, ByteView frame, FrameFault fault, std::string detail) {
    ++bad_frames[static_cast<std::size_t>(fault)];
    report_drop(sink, frame, DropReason::bad_frame, std::move(detail));
}

accessors::Value DownlinkStatus::describe() const {
    using accessors::Object;
    Object faults;
    for (std::size_t fault = 0; fault < bad_frames.size(); ++fault) {
        faults.push_back({std::string(frame_fault_names[fault]), bad_frames[fault]});
    }
    accessors::Array list;
    for (const auto& [vc, own] : channels) {
        list.emplace_back(Object{{"vc", vc},
                                 {"frames", own.frames},
                                 {"idle_frames", own.idle_frames},
                                 {"unread_frames", own.unread_frames},
                                 {"repeats", own.repeats},
                                 {"gaps", own.gaps},
                                 {"missing", own.missing},
                                 {"packets", own.packets}});
    }
    return Object{{"locked", is_locked ? accessors::Value(*is_locked) : accessors::Value()},
                  {"inverted", is_inverted},
                  {"lock_losses", lock_losses},
                  {"codeblocks", codeblocks},
                  {"corrected_symbols", corrected_symbols},
                  {"bad_frames", std::move(faults)},
                  {"clcws", clcws},
                  {"channels", std::move(list)}};
}

}  // namespace groundgate::protocols::ccsds
