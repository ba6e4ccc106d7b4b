#include "targets/operations/condition_parser.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

using accessors::printable;
using accessors::to_upper;

constexpr std::size_t longest_condition = 16'384;
constexpr int deepest_condition = 32;
/// In the order of Term::Kind.
constexpr auto comparison_signs = std::to_array<std::string_view>({"==", "!=", "<", "<=", ">", ">="});

template <typename... Args>
[[noreturn]] void refuse_condition(fmt::format_string<Args...> problem, Args&&... args) {
    throw ConditionError(fmt::format(problem, std::forward<Args>(args)...));
}

struct Lexeme {
    enum class Kind : std::uint8_t { word, quoted, parameter, sign, end };

    Kind kind;
    std::string_view text;

    bool is(std::string_view wanted) const {
        return (kind == Kind::word || kind == Kind::sign) && accessors::equal_ignoring_case(text, wanted);
    }
};

Lexeme take_lexeme(std::string_view& rest) {
    constexpr std::string_view signs = "=!<>&|";
    constexpr std::string_view word_ends = "=!<>&|()'\" \t";
    const auto take = [&rest](Lexeme::Kind kind, std::size_t size, std::size_t margin = 0) {
        const std::string_view whole = rest.substr(0, size);
        rest.remove_prefix(whole.size());
        return Lexeme{kind, whole.substr(margin, whole.size() - 2 * margin)};
    };
    if (rest.front() == '\'' || rest.front() == '"') {
        const std::size_t close = rest.find(rest.front(), 1);
        if (close == std::string_view::npos) {
            refuse_condition("a quotation mark is not closed");
        }
        return take(Lexeme::Kind::quoted, close + 1, 1);
    }
    if (const std::size_t end = rest.find_first_of(word_ends, 1);
        rest.front() == '<' && end > 1 && end < rest.size() && rest[end] == '>') {
        return take(Lexeme::Kind::parameter, end + 1, 1);
    }
    if (rest.front() == '(' || rest.front() == ')') {
        return take(Lexeme::Kind::sign, 1);
    }
    if (signs.find(rest.front()) != std::string_view::npos) {
        return take(Lexeme::Kind::sign, rest.size() > 1 && std::string_view("=&|").find(rest[1]) != rest.npos ? 2 : 1);
    }
    return take(Lexeme::Kind::word, rest.find_first_of(word_ends));
}

std::vector<Lexeme> lexemes_of(std::string_view text) {
    std::vector<Lexeme> lexemes;
    while (!(text = accessors::trim(text)).empty()) {
        lexemes.push_back(take_lexeme(text));
    }
    lexemes.push_back({Lexeme::Kind::end, ""});
    return lexemes;
}

/// One side of a comparison, with the definition that tells what it can be compared with.
struct Side {
    Operand operand;
    const Item* item = nullptr;  ///< Null for a literal, and for what every packet or command has.

    bool is_literal() const { return operand.kind == Operand::Kind::literal; }
    bool is_unconverted() const { return item != nullptr && (operand.is_raw || !item->read_conversion); }
    bool has_states() const { return item != nullptr && !operand.is_raw && !item->states.empty(); }
    bool is_number() const {
        return is_literal() ? operand.literal.value.is_number() : is_unconverted() && item->field.is_number();
    }
    bool is_text() const {
        return is_literal() ? !operand.literal.value.is_number() : is_unconverted() && item->field.is_bytes();
    }
    bool is_narrow() const {
        return is_unconverted() && item->field.type == DataType::floating && item->field.bit_size == 32 &&
               item->accessor == Accessor::binary;
    }
};

/// Gives a literal the meaning that it has for the item on the other side. True if it names a state.
bool fit_literal(Side& literal, const Side& other, bool needs_order) {
    Reading& reading = literal.operand.literal;
    const std::string& word = literal.operand.name;
    const State* state = other.has_states() ? other.item->state_named(word) : nullptr;
    if (state != nullptr && !reading.value.is_number()) {
        reading = {.value = needs_order ? state->value : Value(state->name), .state = state->name};
        return !needs_order;
    }
    if (other.is_text() && !other.has_states()) {
        const auto bytes = other.item->field.type == DataType::block
                               ? accessors::from_hex(word.substr(accessors::has_hex_prefix(word) ? 2 : 0))
                               : std::nullopt;
        // The literal is compared as text even if it looks like a number, since bench instruments often send numbers as
        // text.
        reading.value = bytes.value_or(word);
    } else if (const auto flag = accessors::parse_boolean(word)) {
        reading.value = *flag ? 1 : 0;
    } else if (other.has_states() && !reading.value.is_number()) {
        refuse_condition("{} has no state '{}'{}", other.operand.name, printable(word),
                         did_you_mean_one_of(word, other.item->states));
    }
    return false;
}

class ConditionParser {
public:
    ConditionParser(std::string_view text, const ConditionScope& scope) : lexemes_(lexemes_of(text)), scope_(scope) {}

    Condition parse() && {
        condition_.root = joined(Term::Kind::any, 0);
        if (next().kind != Lexeme::Kind::end) {
            refuse_condition("expected 'and' or 'or', not {}", shown_next());
        }
        if (!scope_.is_precondition && !condition_.uses(Operand::Kind::telemetry)) {
            refuse_condition("it names no telemetry; write an item as TARGET PACKET ITEM");
        }
        return std::move(condition_);
    }

private:
    using Term = Condition::Term;

    const Lexeme& next() const { return lexemes_[position_]; }
    std::string shown_next() const {
        return next().kind == Lexeme::Kind::end ? "the end" : fmt::format("'{}'", printable(next().text));
    }
    bool accept(std::string_view text) {
        const bool is_there = next().is(text);
        position_ += is_there ? 1 : 0;
        return is_there;
    }
    void close_bracket() {
        if (!accept(")")) {
            refuse_condition("expected ')', not {}", shown_next());
        }
    }

    Term joined(Term::Kind kind, int depth) {
        Term term{.kind = kind};
        do {
            term.parts.push_back(kind == Term::Kind::any ? joined(Term::Kind::all, depth) : single(depth));
        } while (accept(kind == Term::Kind::any ? "or" : "and"));
        return term;
    }

    Term single(int depth) {
        if (accept("(")) {
            if (depth >= deepest_condition) {
                refuse_condition("it has brackets over {} deep", deepest_condition);
            }
            Term inner = joined(Term::Kind::any, depth + 1);
            close_bracket();
            return inner;
        }
        Side left = side();
        if (const bool is_upward = accept("increases"); is_upward || accept("decreases")) {
            return step_of(std::move(left), is_upward);
        }
        const auto* sign = std::ranges::find_if(comparison_signs, [this](auto own) { return accept(own); });
        if (sign == comparison_signs.end()) {
            refuse_condition("after {}, expected ==, !=, <, <=, >, >=, increases or decreases, not {}",
                             printable(left.operand.name), shown_next());
        }
        return comparison_of(std::move(left), static_cast<Term::Kind>(sign - comparison_signs.begin()), side());
    }

    double amount_after(std::string_view word) {
        if (!accept(word)) {
            return 0;
        }
        const double amount = accessors::parse_number(next().text).to_double().value_or(0);
        if (amount <= 0) {
            refuse_condition("after '{}', expected a number above 0, not {}", word, shown_next());
        }
        ++position_;
        return amount;
    }

    Term step_of(Side counter, bool is_upward) {
        if (scope_.is_precondition) {
            refuse_condition("a precondition is about one moment, so it cannot ask whether something moves");
        }
        if (counter.operand.kind != Operand::Kind::telemetry || counter.is_text()) {
            refuse_condition("only a number in telemetry can move, and {} is none", printable(counter.operand.name));
        }
        const Operand::Step& step = counter.operand.step.emplace(Operand::Step{
            .is_upward = is_upward,
            .least = amount_after("by"),
            .bits = counter.is_unconverted() && counter.item->field.is_integer() ? counter.item->field.bit_size : 0,
            .is_arrival = counter.item == nullptr && counter.operand.sources.front().item == "RECEIVED_COUNT"});
        if (step.is_arrival && (!is_upward || step.least > 1)) {
            refuse_condition("RECEIVED_COUNT takes only a plain 'increases'");
        }
        return {.kind = Term::Kind::step, .left = keep(std::move(counter))};
    }

    Term comparison_of(Side left, Term::Kind kind, Side right) {
        const bool needs_order = kind != Term::Kind::equal && kind != Term::Kind::unequal;
        Term term{.kind = kind, .tolerance = needs_order ? 0 : amount_after("within")};
        if (left.is_literal() && right.is_literal()) {
            refuse_condition("'{}' is no item; write one as TARGET PACKET ITEM", printable(left.operand.name));
        }
        if (left.is_literal() || right.is_literal()) {
            term.by_state =
                left.is_literal() ? fit_literal(left, right, needs_order) : fit_literal(right, left, needs_order);
        } else if (left.has_states() && right.has_states() && !needs_order) {
            term.by_state = std::ranges::any_of(left.item->states, [&right](const State& state) {
                return right.item->state_named(state.name) != nullptr;
            });
        }
        const bool has_text = !term.by_state && (left.is_text() || right.is_text());
        if (has_text && (needs_order || term.tolerance > 0 || left.is_number() || right.is_number())) {
            refuse_condition("{} and {} cannot be compared so, since text is no number", printable(left.operand.name),
                             printable(right.operand.name));
        }
        term.left = keep(std::move(left));
        term.right = keep(std::move(right));
        return term;
    }

    std::size_t keep(Side side) {
        side.operand.is_narrow = side.is_narrow();
        condition_.operands.push_back(std::move(side.operand));
        return condition_.operands.size() - 1;
    }

    Side side() {
        if (next().is("raw") && lexemes_[position_ + 1].is("(")) {
            position_ += 2;
            Side inner = plain_side();
            inner.operand.is_raw = true;
            close_bracket();
            return inner;
        }
        return plain_side();
    }

    Side plain_side() {
        if (const Lexeme first = next(); first.kind == Lexeme::Kind::quoted || first.kind == Lexeme::Kind::parameter) {
            ++position_;
            return first.kind == Lexeme::Kind::quoted ? literal_side(first.text, first.text)
                                                      : parameter_side(to_upper(first.text));
        }
        constexpr auto reserved = std::to_array<std::string_view>({"and", "or", "increases", "decreases", "within"});
        std::vector<std::string> words;
        for (; next().kind == Lexeme::Kind::word && words.size() < 3; ++position_) {
            if (words.size() == 1 && std::ranges::any_of(reserved, [this](auto word) { return next().is(word); })) {
                break;
            }
            words.emplace_back(next().text);
        }
        if (words.size() == 1) {
            const Value number = accessors::parse_number(words[0]);
            return literal_side(words[0], number.is_null() ? Value(words[0]) : number);
        }
        if (words.size() != 3) {
            refuse_condition(
                "expected TARGET PACKET ITEM, a <PARAMETER> or a value, not {}",
                words.empty() ? shown_next() : fmt::format("'{}'", printable(accessors::join(words, " "))));
        }
        return telemetry_side({to_upper(words[0]), to_upper(words[1]), to_upper(words[2])});
    }

    static Side literal_side(std::string_view text, Value value) {
        Side side;
        side.operand.name = text;
        side.operand.literal.value = std::move(value);
        return side;
    }

    Side parameter_side(const std::string& name) const {
        const Packet& command = scope_.command;
        const Item* parameter = command.resolve(name);
        if (parameter == nullptr && name != apid_parameter && name != sequence_count_parameter) {
            refuse_condition("{} has no parameter {}{}", command.full_name(), printable(name),
                             did_you_mean_one_of(name, command.items));
        }
        if (parameter != nullptr && (parameter->obfuscate || parameter->field.array_bits)) {
            refuse_condition("{} cannot be compared: it is {}", name, parameter->obfuscate ? "a secret" : "an array");
        }
        Side side{.item = parameter};
        side.operand.kind = Operand::Kind::parameter;
        side.operand.name = parameter != nullptr ? parameter->name : name;
        return side;
    }

    Side telemetry_side(const ItemName& name) {
        const auto target = std::ranges::find(scope_.targets, name.target, &Target::name);
        if (target == scope_.targets.end()) {
            refuse_condition("there is no TARGET {}{}", printable(name.target),
                             did_you_mean_one_of(name.target, scope_.targets));
        }
        const Packet* named = target->telemetry.resolve(name.packet);
        if (named == nullptr && name.packet != "LATEST") {
            refuse_condition("{} has no packet {}{}", name.target, printable(name.packet),
                             did_you_mean_one_of(name.packet, target->telemetry));
        }
        Side side;
        side.operand.kind = Operand::Kind::telemetry;
        for (const Packet& packet :
             named != nullptr ? std::span(named, 1) : std::span(target->telemetry.begin(), target->telemetry.end())) {
            add_source(side, packet, name.item);
        }
        if (side.operand.sources.empty()) {
            refuse_condition("{} {} has no item {}{}", name.target, name.packet, printable(name.item),
                             named != nullptr ? did_you_mean_one_of(name.item, named->items) : "");
        }
        const ItemName& first = side.operand.sources.front();
        side.operand.name = named != nullptr ? first.text() : fmt::format("{} LATEST {}", first.target, first.item);
        return side;
    }

    void add_source(Side& side, const Packet& packet, const std::string& name) {
        const Item* item = packet.resolve(name);
        if (item == nullptr && !packet.has_item(name)) {
            return;
        }
        if (item != nullptr && (item->field.array_bits || item->record)) {
            refuse_condition("{} {} is an array, which cannot be compared", packet.full_name(), item->name);
        }
        side.item = side.item != nullptr ? side.item : item;
        side.operand.sources.push_back({packet.target_name, packet.name, item != nullptr ? item->name : name});
        condition_.reads_event =
            condition_.reads_event || std::ranges::any_of(scope_.rules.events, [&packet](const EventRule& event) {
                return event.packet.target == packet.target_name && event.packet.packet == packet.name;
            });
    }

    std::vector<Lexeme> lexemes_;
    std::size_t position_ = 0;
    const ConditionScope& scope_;
    Condition condition_;
};

}  // namespace

std::shared_ptr<const Condition> parse_condition(std::string_view text, const ConditionScope& scope) {
    if (text.size() > longest_condition) {
        refuse_condition("it has over {} characters", longest_condition);
    }
    return std::make_shared<const Condition>(ConditionParser(text, scope).parse());
}

}  // namespace groundgate::targets
