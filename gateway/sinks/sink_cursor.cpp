#include "gateway/sinks/sink_cursor.hpp"

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "gateway/io/file.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view cursor_heading = "1 groundgate cursor\n";

}  // namespace

std::int64_t SinkCursor::next_stamp(Stamp& last, std::int64_t own) {
    const bool is_taken = own >= last.own && own <= last.given && last.given < std::numeric_limits<std::int64_t>::max();
    last = is_taken ? Stamp{last.own, last.given + 1} : Stamp{own, own};
    return last.given;
}

std::optional<SinkCursor> SinkCursor::read(const std::filesystem::path& path) {
    if (!std::filesystem::exists(path)) {
        return std::nullopt;
    }
    const std::string text = read_whole_file(path);
    const auto json =
        text.starts_with(cursor_heading) ? accessors::parse_json(text.substr(cursor_heading.size())) : std::nullopt;
    if (!json) {
        throw std::runtime_error(
            fmt::format("{} is damaged, or of a later format; delete it to start afresh", path.string()));
    }
    SinkCursor cursor{.position = Position::parse((*json)["position"].text()),
                      .received_from = (*json)["received_from"].integer()};
    if (const accessors::Value& serial = (*json)["serial"]; !serial.is_null()) {
        cursor.serial = serial.integer();
    }
    for (const auto& [type, stamp] : (*json)["stamps"].members()) {
        cursor.stamps[type] = {stamp["own"].integer(), stamp["given"].integer()};
    }
    return cursor;
}

void SinkCursor::write(const std::filesystem::path& path) const {
    accessors::Object all;
    for (const auto& [type, stamp] : stamps) {
        if (stamp.given != 0) {
            all.push_back({type, accessors::Object{{"own", stamp.own}, {"given", stamp.given}}});
        }
    }
    const accessors::Value json = accessors::Object{{"position", position.text()},
                                                    {"serial", serial ? accessors::Value(*serial) : accessors::Value()},
                                                    {"received_from", received_from},
                                                    {"stamps", std::move(all)}};
    replace_file(path, std::string(cursor_heading) + to_json(json) + "\n", true);
}

}  // namespace groundgate::gateway
