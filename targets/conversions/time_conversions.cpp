#include "targets/conversions/time_conversions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "accessors/binary.hpp"
#include "accessors/dates.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/time_codes.hpp"

namespace groundgate::targets {
namespace {

using Code = TimeFormat::Code;

/// Arguments of the form `name=value`, each of which is taken once.
class NamedArguments {
public:
    explicit NamedArguments(const Array& words) {
        for (const Value& word : words) {
            const std::size_t equals = word.text().find('=');
            if (equals == std::string_view::npos ||
                !values_.emplace(accessors::to_upper(word.text().substr(0, equals)), word.text().substr(equals + 1))
                     .second) {
                throw accessors::ValueError(
                    fmt::format("write each argument once, as name=value, not '{}'", quote_value(word)));
            }
        }
    }

    std::optional<std::string> text(std::string_view name) {
        names_.push_back(name);
        auto entry = values_.extract(accessors::to_upper(name));
        return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
    }

    /// The position among `choices`.
    std::optional<std::size_t> choice(std::string_view name, const std::vector<std::string>& choices) {
        const std::optional<std::string> word = text(name);
        const auto found = std::ranges::find(choices, accessors::to_upper(word.value_or("")));
        if (word && found == choices.end()) {
            refuse(name, "one of " + accessors::join(choices, ", "), *word);
        }
        return word ? std::optional<std::size_t>(found - choices.begin()) : std::nullopt;
    }

    /// Or a quotient, such as `1/65536`. A double would put 1e-9 too far from a nanosecond for today's counts.
    std::optional<long double> number(std::string_view name) {
        const std::optional<std::string> word = text(name);
        if (!word) {
            return std::nullopt;
        }
        char* end = nullptr;
        long double result = std::strtold(word->c_str(), &end);
        result /= *end == '/' ? std::strtold(end + 1, &end) : 1;
        if (word->empty() || *end != '\0' || !std::isfinite(result)) {
            refuse(name, "a number", *word);
        }
        return result;
    }

    void finish() const {
        if (!values_.empty()) {
            const std::string& name = values_.begin()->first;
            throw accessors::ValueError(
                fmt::format("there is no argument {}{}", accessors::printable(name), did_you_mean(name, names_)));
        }
    }

    [[noreturn]] static void refuse(std::string_view name, std::string_view expected, std::string_view word) {
        throw accessors::ValueError(
            fmt::format("{}= must be {}, not '{}'", name, expected, accessors::printable(word)));
    }

private:
    std::map<std::string, std::string> values_;
    std::vector<std::string_view> names_;
};

std::optional<Epoch> read_epoch(NamedArguments& arguments, Code code) {
    const std::string name = arguments.text("epoch").value_or(code == Code::cuc || code == Code::cds ? "TAI" : "UNIX");
    const auto counts = arguments.choice("leap_seconds", {"FALSE", "TRUE"});
    // The days of CDS are those of the calendar.
    auto epoch = Epoch::named(name, counts              ? std::optional(*counts == 1)
                                    : code == Code::cds ? std::optional(false)
                                                        : std::nullopt);
    if (!epoch && !accessors::is_nil_word(name)) {
        NamedArguments::refuse("epoch", "UNIX, TAI, GPS, J2000, a date or NONE", name);
    }
    return epoch;
}

/// Nothing for what is no number, or is further off than any time.
std::optional<Integer> nanoseconds_of(const Value& count, long double unit) {
    const auto* whole = count.get_if<Integer>();
    const long double seconds =
        unit * (whole != nullptr ? static_cast<long double>(*whole) : count.to_double().value_or(NAN));
    if (!(std::abs(seconds) < 1e12L)) {
        return std::nullopt;
    }
    // So large a float has no nanoseconds, and lies just beside the microsecond that its sender meant.
    const int step = whole == nullptr && std::abs(seconds) >= 0x1p23L ? 1000 : 1;
    return static_cast<Integer>(std::round(seconds * (1e9L / step))) * step;
}

std::optional<Integer> elapsed_in(const TimeFormat& format, const Value& raw, ByteView bytes) {
    if (format.code == Code::number) {
        return nanoseconds_of(raw, format.unit);
    }
    if (format.code != Code::cuc && format.code != Code::cds) {
        Value count;
        read_binary({.bit_size = format.code == Code::int32 ? 32 : 64,
                     .type = format.code == Code::float64 ? DataType::floating : DataType::signed_int,
                     .order = format.order},
                    bytes, count);
        return nanoseconds_of(count, format.unit);
    }
    const std::optional<TimeCode> code = TimeCode::of(format.pfield.empty() ? bytes : format.pfield);
    return code && code->is_segmented == (format.code == Code::cds)
               ? code->read(bytes.substr(format.pfield.empty() ? code->pfield_bytes : 0), format.order)
               : std::nullopt;
}

}  // namespace

TimeFormat::TimeFormat(Array words) : arguments(std::move(words)) {
    NamedArguments named(arguments);
    code = static_cast<Code>(named.choice("code", {"NUMBER", "CUC", "CDS", "INT32", "INT64", "FLOAT64"}).value_or(0));
    epoch = read_epoch(named, code);
    if (const auto word = named.text("pfield")) {
        pfield = accessors::from_hex(*word).value_or("");
        const std::optional<TimeCode> layout = TimeCode::of(pfield);
        if (!layout || layout->pfield_bytes != pfield.size() ||
            code != (layout->is_segmented ? Code::cds : Code::cuc)) {
            NamedArguments::refuse("pfield", "a P-field of the code= that is given, such as 0x2E for CUC", *word);
        }
    }
    writes_pfield = named.choice("write_pfield", {"FALSE", "TRUE"}) == 1U;
    order = static_cast<ByteOrder>(named.choice("order", {"BIG_ENDIAN", "LITTLE_ENDIAN"}).value_or(0));
    unit = named.number("unit").value_or(1);
    offset = named.number("offset").value_or(0);
    rounding = static_cast<Rounding>(named.choice("round", {"NONE", "NEAREST", "DOWN"}).value_or(0));
    if (const auto start = named.number("byte")) {
        if (*start < 0 || *start > accessors::max_packet_bytes || *start != std::floor(*start) ||
            code == Code::number) {
            throw accessors::ValueError("byte= must be a place in the packet, and code= must say what is there");
        }
        byte = static_cast<std::size_t>(*start);
    }
    const auto item = named.text("item");
    const auto fraction = named.text("fraction");
    const auto per_fraction = named.number("fraction_unit");
    if ((item && byte) || (fraction && !item) || fraction.has_value() != per_fraction.has_value()) {
        throw accessors::ValueError("give item= or else byte=; fraction= goes with item= and fraction_unit=");
    }
    fraction_unit = per_fraction.value_or(1);
    for (const auto& name : {item, fraction}) {
        if (name) {
            items.push_back({.name = accessors::to_upper(*name), .converted = true});
        }
    }
    named.finish();
}

Value TimeReadConversion::convert(const Value& value, const ItemSource& packet) const {
    const Value raw = format_.items.empty() ? value : packet.read(format_.items.front());
    const ByteView all = packet.packet_bytes();
    const auto* ready = raw.get_if<Time>();
    const auto elapsed =
        ready != nullptr
            ? std::optional<Integer>(0)
            : elapsed_in(format_, raw, format_.byte ? all.substr(std::min(*format_.byte, all.size())) : raw.text());
    const auto fraction =
        format_.items.size() > 1 ? nanoseconds_of(packet.read(format_.items.back()), format_.fraction_unit) : 0;
    const auto offset = nanoseconds_of(1, format_.offset);
    if (!elapsed || !fraction || !offset) {
        if (format_.byte && !all.empty()) {
            packet.report(fmt::format("there is no time at byte {}", *format_.byte));
        }
        return {};
    }
    const Integer sum = *elapsed + *fraction + *offset;
    if (ready == nullptr && !format_.epoch) {
        return static_cast<double>(static_cast<long double>(sum) / 1e9L);
    }
    const Integer utc = ready != nullptr ? ready->nanoseconds + sum : format_.epoch->to_utc(sum);
    return utc == static_cast<std::int64_t>(utc) ? Value(Time{static_cast<std::int64_t>(utc)}) : Value();
}

Value TimeReadConversion::describe() const {
    return Object{{"class", "TimeReadConversion"},
                  {"converted_type", format_.epoch ? "TIME" : "FLOAT"},
                  {"converted_bit_size", format_.epoch ? 0 : 64},
                  {"params", format_.arguments}};
}

Value TimeWriteConversion::convert(const Value& value, const ItemSource& packet) const {
    const std::string_view text = accessors::trim(value.text());
    // As text, seconds keep the digits that a float would lose.
    std::optional<Integer> elapsed = accessors::parse_seconds_as_nanoseconds(text);
    elapsed = elapsed ? elapsed : nanoseconds_of(value.is_number() ? value : accessors::parse_number(text), 1);
    if (text.find(":59:60") != std::string_view::npos) {
        packet.report("a leap second has no date here; give the seconds since its epoch");
        return {};
    }
    if (const auto date = elapsed || !format_.epoch ? std::nullopt : accessors::parse_date(text)) {
        elapsed = format_.epoch->elapsed_at(*date);
    }
    const auto offset = nanoseconds_of(1, format_.offset);
    if (!elapsed || !offset) {
        packet.report(format_.epoch ? "give a date such as 2031-04-09T17:05:09Z, or seconds since its epoch"
                                    : "give the seconds that the clock on board shows");
        return {};
    }
    if (const std::optional<TimeCode> code = TimeCode::of(format_.pfield)) {
        const std::optional<Bytes> bytes = code->write(*elapsed - *offset);
        return bytes ? Value(Blob{(format_.writes_pfield ? format_.pfield : "") + *bytes}) : Value();
    }
    const long double count = static_cast<long double>(*elapsed - *offset) / (format_.unit * 1e9L);
    if (format_.rounding == TimeFormat::Rounding::none || !(std::abs(count) < 0x1p100L)) {
        return static_cast<double>(count);
    }
    // A whole count must not be cut down by one for an error in its last bit.
    const long double nudged = count * (1 + 0x1p-62L);
    return static_cast<Integer>(format_.rounding == TimeFormat::Rounding::nearest ? std::round(count) : nudged);
}

Value TimeWriteConversion::describe() const {
    return Object{{"class", "TimeWriteConversion"}, {"params", format_.arguments}};
}

}  // namespace groundgate::targets
