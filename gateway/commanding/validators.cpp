#include "gateway/commanding/validators.hpp"

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/hosts/packet_calls.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

namespace {

/// An interlock's command may overlap another of its kind, so it has an object of its own.
std::string object_of(const Validation& validation) {
    return object_key(*validation.code) + (validation.is_urgent ? " urgent" : "");
}

/// A check gives true, false or nothing, and may add some words.
std::string words_of(const Value& answer, const std::string& otherwise) {
    const Value& words = answer["value"]["message"];
    return words.is_null() ? otherwise : accessors::printable(plain_text(words), 1000);
}

Outcome stage_after(const Validation& validation, const Value& answer) {
    const Value& verdict = answer["value"]["verdict"];
    const auto with = [&validation](Stage stage, const std::string& words) {
        return Outcome{.stage = stage, .reason = fmt::format("{}: {}", validation.code->name, words)};
    };
    if (const std::string error = error_in(answer); !error.empty()) {
        return with(answer["check"].is_true() ? Stage::timed_out : Stage::unknown, error);
    }
    if (verdict.is_true() && validation.is_overlapped) {
        return with(Stage::unknown,
                    "post_check passed, but an interlock's command did not wait, so that could be another's doing");
    }
    return verdict.is_null()   ? with(Stage::unknown, words_of(answer, "post_check could not tell"))
           : verdict.is_true() ? with(Stage::completed, words_of(answer, "post_check passed"))
                               : with(Stage::failed, words_of(answer, "post_check failed"));
}

}  // namespace

std::string Validators::obstacle_to(const Command& command, Instant now) {
    // The command may have waited for something else since, and what the check read may have changed.
    constexpr Duration longest_kept = std::chrono::milliseconds(500);
    Validation& own = *command.validation;
    auto& open = open_[command.target];
    std::erase_if(open,
                  [](const auto& other) { return other.expired() || other.lock()->state == Validation::State::over; });
    if (!open.empty() && !command.takes_no_turn()) {
        own.state = Validation::State::unasked;
        return "the validator of an earlier command had not finished";
    }
    if (own.state == Validation::State::unasked ||
        (own.state == Validation::State::answered && own.objection.empty() && now - own.answered_at > longest_kept)) {
        check_before(command);
    }
    return own.state == Validation::State::answered ? "" : "its validator had not answered";
}

void Validators::check_before(const Command& command) {
    const std::shared_ptr<Validation>& own = command.validation;
    own->state = Validation::State::asked;
    own->is_urgent = command.is_urgent();
    own->objection.clear();
    own->packet = packet_message(*command.built.definition, command.built.bytes);
    const auto is_current = [own, round = ++own->round] {
        return own->round == round && own->state == Validation::State::asked;
    };
    // The validator cannot tell a stale value from a live one. So reading a stale one counts as an objection to the
    // command.
    const auto serve = [this, own, is_current](const Value& call, const HostContext::Reply& reply) {
        context_.serve(call, own->code->name, [own, is_current, reply](Value answer) {
            if (const std::string_view doubt = answer["value"]["doubt"].text(); !doubt.empty() && is_current()) {
                own->objection = doubt;
            }
            reply(std::move(answer));
        });
    };
    const auto done = [this, own, is_current](const Value& answer) {
        if (!is_current()) {
            return;
        }
        const Value& verdict = answer["value"]["verdict"];
        if (const std::string error = error_in(answer); !error.empty() || !verdict.is_true()) {
            own->objection =
                !error.empty() ? error
                               : words_of(answer, verdict.is_null() ? "pre_check could not tell" : "pre_check failed");
        }
        own->state = Validation::State::answered;
        own->answered_at = Clock::now();
        on_free_();
    };
    if (!hosts_.add({own->code, object_of(*own), Object{{"call", "pre_check"}, {"packet", own->packet}},
                     pre_check_limit, command.deadline, serve, done})) {
        own->state = Validation::State::answered;
        own->objection = "too many checks are waiting";
    }
}

void Validators::note_released(const Command& command) {
    Validation& own = *command.validation;
    own.state = Validation::State::released;
    for (const std::weak_ptr<Validation>& entry : open_[command.target]) {
        if (const auto other = entry.lock(); other && other->state == Validation::State::released) {
            other->is_overlapped = own.is_overlapped = true;
        }
    }
    open_[command.target].push_back(command.validation);
}

void Validators::check_after(const std::shared_ptr<Validation>& validation, Instant written_at,
                             const std::function<void(Outcome)>& done) {
    // Only a packet from after the write can show what the command did. An older value is marked with a `doubt`, which
    // makes wait_check ignore it.
    const auto serve = [this, validation, written_at](const Value& call, const HostContext::Reply& reply) {
        context_.serve(call, validation->code->name, [written_at, reply, asked_at = Clock::now()](Value answer) {
            if (const auto age = answer["value"]["age"].to_double();
                age && from_seconds(*age) > asked_at - written_at) {
                answer.member("value").member("doubt") = "no packet has come since the command";
            }
            reply(std::move(answer));
        });
    };
    const auto finish = [this, validation, done](const Value& answer) {
        done(stage_after(*validation, answer));
        end(*validation);
    };
    if (!hosts_.add({validation->code, object_of(*validation),
                     Object{{"call", "post_check"}, {"packet", validation->packet}}, post_check_limit,
                     Clock::now() + pre_check_limit, serve, finish})) {
        finish(Object{{"error", "too many checks are waiting"}});
    }
}

void Validators::end(Validation& validation) {
    validation.state = Validation::State::over;
    on_free_();
}

}  // namespace groundgate::gateway
