#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/journal/journal_state.hpp"

namespace groundgate::gateway {

/// The journal, as those who add to it see it: it keeps its state up to date with each record. Where the records go is
/// left to Journal, so that a test can keep them in memory.
class JournalWriter {
public:
    /// `problem` is empty if all is on the disk.
    using Synced = std::function<void(const std::string& problem)>;

    virtual ~JournalWriter() = default;

    /// Makes a packet type's counts carry on from `count`, if that is higher. False if it is not.
    bool raise_count(const Definitions& definitions, std::uint32_t packet_index, std::uint64_t count);
    /// Gives the record its place among all packets, and its count unless it has one. Follow with append_packet().
    void number_packet(const Definitions& definitions, Record& record);
    /// Takes it even when full.
    void append_packet(const Definitions& definitions, const Record& record);
    void append_command(const CommandNote& note, accessors::Time time);
    /// For a command that is refused before it is admitted. Anyone can ask for those without end, so one that finds no
    /// room only takes its ID, and this gives false.
    bool append_refusal(const CommandNote& note, accessors::Time time);
    /// An empty change declares that the settings so far are all that there are.
    void append_settings(const accessors::Object& changed, accessors::Time time);
    /// Keeps `value` under `key`, through restarts. If it `has_ended`, it is recorded, but no longer kept.
    void append_standing(const std::string& key, accessors::Value value, accessors::Time time, bool has_ended = false);
    void append_event(const accessors::Value& event, accessors::Time time);
    /// Called after each record.
    void set_listener(std::function<void()> listener) { listener_ = std::move(listener); }

    /// Writes what was appended, so that it survives the process. False while the disk is failing.
    virtual bool flush() = 0;
    /// Makes it survive a power cut too, without waiting for the usual half second.
    virtual void sync(Synced done) = 0;
    virtual bool has_room_for_packets() const = 0;
    /// This is false a little sooner, so that the links that are not flooding can go on.
    virtual bool has_room_for_flood() const { return has_room_for_packets(); }
    /// Whether Redis is taking packets, but is well behind.
    virtual bool is_flooded() const { return false; }
    virtual bool has_room_for_commands() const = 0;
    /// Why the disk is failing, while it is.
    virtual const std::string& problem() const = 0;

    /// Whether all the packets from here to the end are of one type, and of one version of the definitions.
    bool has_one_type_from(Position position) const { return last_type_ != nullptr && position >= last_type_from_; }

    const JournalState& state() const { return state_; }
    std::vector<CommandNote> take_interrupted_commands() { return std::exchange(state_.interrupted_commands, {}); }

protected:
    virtual Position store(const Record& record) = 0;
    /// Counts it against the room that refusals have, if there is any left.
    virtual bool admit_refusal(std::size_t /*bytes*/) { return true; }
    void tell_listener() const;

    JournalState state_;

private:
    Position append(const Record& record);

    std::function<void()> listener_;
    std::string json_;
    const targets::Packet* last_type_ = nullptr;
    std::uint64_t last_definitions_ = 0;
    Position last_type_from_;
};

}  // namespace groundgate::gateway
