#pragma once

#include "gateway/commanding/safeguards.hpp"
#include "gateway/links/transmitter.hpp"
#include "gateway/links/uplink_session.hpp"
#include "gateway/telemetry/alarms.hpp"

namespace groundgate::gateway {

/// Stands between one interface's COP-1 and its operators: takes their directives, and raises an alarm when it stops.
///
/// The journal keeps that it has stopped, and the parameters that operators have set. It keeps no frame and no number,
/// so a new run starts with V(S) unknown.
class Cop1Supervisor final : private UplinkSession::Supervisor {
public:
    struct Parts {
        JournalWriter& journal;
        Alarms& alarms;
        const Safeguards& safeguards;
        Log& log;
    };

    /// The session must be that of the transmitter.
    Cop1Supervisor(const Parts& parts, const LinkConfig& config, UplinkSession& session, Transmitter& transmitter,
                   Now now);
    Cop1Supervisor(const Cop1Supervisor&) = delete;
    Cop1Supervisor& operator=(const Cop1Supervisor&) = delete;
    ~Cop1Supervisor() override = default;

    /// At the start, before CommandHistory::conclude_interrupted(): stops each COP-1 whose frames the last run may have
    /// left unacknowledged.
    static void stop_interrupted(JournalWriter& journal, Now now);

    /// `value` is empty for a directive that takes none. Throws std::runtime_error.
    void direct(std::string_view directive, std::string_view value, const std::string& user, Now now);
    accessors::Value describe(Now now) const;

private:
    using Fop1 = UplinkSession::Fop1;

    void on_alert(Fop1::Alert alert, const std::string& why, std::size_t frames, Now now) override;
    void on_suspended(Now now) override;
    void on_active(Now now) override;
    std::string why_stopped() const override;
    bool allows_control_commands() const override { return obstacle_to_control_commands().empty(); }

    std::string obstacle_to_control_commands() const;
    void obey(std::string_view directive, std::string_view value, Fop1& fop, Fop1::Time time) const;
    void set_parameter(std::string_view name, std::string_view value, Now now);
    /// Those of the plugin, with those that operators have set.
    Fop1::Parameters parameters() const;
    void stop(std::string why, std::string_view alarm_state, Now now);
    void save(Now now);
    void record_event(Level level, const std::string& words, Now now);

    Parts parts_;
    const LinkConfig& config_;
    UplinkSession& session_;
    Transmitter& transmitter_;
    std::string why_stopped_;  ///< Empty unless it waits for an operator. It stays until it is active again.
    accessors::Value set_parameters_ = accessors::Object{};
    std::string directed_by_;  ///< The operator, while a `terminate` directive runs.
};

}  // namespace groundgate::gateway
