#include "gateway/commanding/command_form.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "accessors/binary.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "accessors/wide_integer.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/journal/record.hpp"
#include "targets/commands/command_buffer.hpp"
#include "targets/conversions/time_conversions.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::DataType;
using accessors::Value;
using targets::Item;
using targets::Packet;

bool is_open(const Packet& command, const Item& parameter) {
    if (is_computed_length(command, parameter)) {
        return parameter.required && !command.is_from_xtce;
    }
    if (parameter.required) {
        return true;
    }
    if (parameter.hidden || parameter.is_fixed || parameter.is_identifier() ||
        (command.text_template && !command.text_template->position_of(parameter.key_or_name()))) {
        return false;
    }
    if (parameter.is_derived()) {
        return parameter.write_conversion != nullptr;
    }
    return parameter.minimum.is_null() || !(parameter.minimum == parameter.default_value) ||
           !(parameter.maximum == parameter.default_value);
}

FieldKind kind_of(const Item& parameter) {
    const DataType type = parameter.field.type;
    if (parameter.record) {
        return FieldKind::json;
    }
    if (dynamic_cast<const targets::TimeWriteConversion*>(parameter.write_conversion.get()) != nullptr ||
        is_wide_integer(parameter.field)) {
        return FieldKind::text;
    }
    // A write conversion may take another type than it gives, and only the default tells which.
    const Value& sample = parameter.default_value;
    if (parameter.write_conversion && (sample.is_number() || (sample.is_null() && parameter.minimum.is_number()))) {
        return FieldKind::number;
    }
    if (parameter.write_conversion && !parameter.field.is_bytes() && sample.to_bytes() && parameter.states.empty()) {
        return FieldKind::text;
    }
    if (parameter.field.is_number()) {
        return parameter.field.is_integer() && !parameter.write_conversion ? FieldKind::integer : FieldKind::number;
    }
    return type == DataType::string    ? FieldKind::text
           : type == DataType::block   ? FieldKind::bytes
           : type == DataType::boolean ? FieldKind::boolean
                                       : FieldKind::json;
}

/// Whether the template really holds the value that was read from it. Reading turns a document's value into its
/// parameter's type, so a template's 2.7 would read as 2.
bool is_in_template_as_read(const Item& parameter, const Value& read, const targets::PacketReader& blank) {
    if (read.is_null() || parameter.accessor == targets::Accessor::binary) {
        return !read.is_null();
    }
    Item untyped = parameter;
    untyped.field = {.type = DataType::any};
    Value as_written;
    blank.read_raw(untyped, as_written);
    return as_written == read || (read.to_bytes() && read.text() == accessors::plain_text(as_written));
}

/// `blank` reads the command's TEMPLATE, if it has one.
FormField field_for(const Packet& command, const Item& parameter, const targets::PacketReader& blank) {
    FormField field{.parameter = &parameter, .kind = kind_of(parameter), .is_implied = !parameter.required};
    if (parameter.required) {
        return field;
    }
    if (defaults_to_template(command, parameter)) {
        // A template holds the result of any write conversion, whereas a field takes its input.
        if (!parameter.write_conversion) {
            blank.read_raw(parameter, field.initial);
        }
        field.is_implied = is_in_template_as_read(parameter, field.initial, blank);
    }
    const Value& declared = parameter.default_value;
    if (!field.initial.is_null()) {
        field.initial = as_operators_read(parameter, field.initial);
    } else if (const targets::State* named = state_named_by_default(parameter)) {
        field.initial = named->name;
    } else {
        field.initial = parameter.states.empty() ? declared : as_operators_read(parameter, declared);
    }
    return field;
}

/// Why the field cannot take this, in words that follow its name. Nothing if it can.
std::string_view element_problem(const FormField& field, const Value& value) {
    const auto* real = value.get_if<double>();
    if (state_called(*field.parameter, value) != nullptr) {
        return "";
    }
    switch (field.kind) {
        case FieldKind::integer:
            if (real != nullptr && std::isfinite(*real) && std::abs(*real) >= 0x1p53) {
                return "must be a whole number of at most 64 bits, with no point or exponent";
            }
            return value.is_number() && (real == nullptr || (std::isfinite(*real) && *real == std::floor(*real)))
                       ? ""
                       : "must be a whole number";
        case FieldKind::number:
            return value.is_number() ? "" : "must be a number";
        case FieldKind::text:
        case FieldKind::bytes:
            return value.to_bytes() ? "" : "must be text or bytes";
        case FieldKind::boolean:
            return value.get_if<bool>() != nullptr ? "" : "must be true or false";
        case FieldKind::json:
            break;
    }
    return "";
}

std::string type_problem(const FormField& field, const Value& value) {
    const std::string& name = field.parameter->name;
    if (value.is_null() || (field.parameter->field.array_bits && value.get_if<Array>() == nullptr)) {
        return name + (value.is_null() ? " needs a value" : " must be a list");
    }
    const bool is_list = field.parameter->field.array_bits.has_value();
    for (const Value& element : is_list ? std::span(value.elements()) : std::span(&value, 1)) {
        if (const std::string_view problem = element_problem(field, element); !problem.empty()) {
            return fmt::format("{}{} {}", is_list ? "Each value of " : "", name, problem);
        }
    }
    return "";
}

bool is_initial(const FormField& field, const Value& value) {
    // NaN equals nothing, but its JSON does.
    return !value.is_null() &&
           (value == field.initial || (value.is_number() && to_json(value) == to_json(field.initial)));
}

bool is_filled_by(const Rehearsal& link, const Item& parameter, const targets::PacketReader& reader) {
    const auto place = parameter.accessor == targets::Accessor::binary ? reader.place_of(parameter) : std::nullopt;
    return place && place->total_bits() > 0 && link.fills(*place);
}

/// `bytes`, with every bit of the integer or block at `place` inverted.
accessors::Bytes with_inverted(accessors::Field place, accessors::Bytes bytes) {
    place.type = place.is_integer() ? DataType::unsigned_int : DataType::block;
    Value value;
    read_binary(place, bytes, value);
    accessors::Bytes block(value.text());
    std::ranges::transform(block, block.begin(), [](char byte) { return static_cast<char>(~byte); });
    const auto* number = value.get_if<accessors::Integer>();
    write_binary(place,
                 number != nullptr ? Value(integer_range(place.type, place.bit_size).highest - *number) : Value(block),
                 bytes);
    return bytes;
}

}  // namespace

std::string_view name_of(FieldKind kind) {
    constexpr auto names = std::to_array<std::string_view>({"integer", "number", "text", "bytes", "boolean", "json"});
    return names[static_cast<std::size_t>(kind)];
}

std::string FilledForm::text() const {
    constexpr std::size_t longest_value = 200;
    std::string text = fmt::format("{} {}", request.target_name, request.command_name);
    std::string_view separator = " with ";
    for (const ReadBack& read : values) {
        if (read.is_open) {
            text += fmt::format("{}{} {}", std::exchange(separator, ", "), read.parameter->name,
                                spelling_of(*read.parameter, read.value, longest_value));
        }
    }
    return text;
}

CommandForm::CommandForm(const targets::Catalog& catalog, const Packet& command, Rehearse rehearse)
    : catalog_(catalog), command_(command), rehearse_(std::move(rehearse)) {
    accessors::Bytes blank;
    Rehearsal link;
    // Whatever fails here fails again in fill(), which reports it.
    failure_from([&] {
        blank = targets::CommandBuffer(command).bytes();
        link = rehearse_(blank);
    });
    targets::PacketBytes content;
    content.assign(blank);
    const targets::PacketReader reader(command, content);
    // A parameter needs no field if the link overwrites all of it, which shows when inverting it changes nothing. The
    // link may fill in only a part, such as the count beside the flags in one 16-bit parameter.
    const auto is_ignored_by_link = [&](const Item& parameter) {
        bool makes_no_difference = false;
        failure_from([&] {
            makes_no_difference = is_filled_by(link, parameter, reader) &&
                                  rehearse_(with_inverted(*reader.place_of(parameter), blank)).packet == link.packet;
        });
        return makes_no_difference;
    };
    for (const Item& parameter : command.items) {
        if (is_open(command, parameter) && (parameter.required || !is_ignored_by_link(parameter))) {
            positions_[parameter.name] = fields_.size();
            fields_.push_back(field_for(command, parameter, reader));
        }
    }
}

std::string CommandForm::id() const {
    std::string basis = to_json(definition_to_json(command_));
    for (const FormField& field : fields_) {
        (basis += ' ') += field.parameter->name;
    }
    return fmt::format("{:016x}", content_hash(basis));
}

const FormField* CommandForm::find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found != positions_.end() ? &fields_[found->second] : nullptr;
}

FilledForm CommandForm::fill(const Value& values) const {
    FilledForm form{.request =
                        targets::CommandRequest{.target_name = command_.target_name, .command_name = command_.name}};
    take_values(values, form);
    const std::string failure = failure_from([&] {
        build(form);
        if (form.faults.empty()) {
            check_bytes(values, form);
        }
    });
    if (!failure.empty()) {
        form.faults[""] = failure;
    }
    return form;
}

void CommandForm::take_values(const Value& values, FilledForm& form) const {
    const bool reads_given = reads_given_values(command_);
    for (const auto& [name, value] : values.members()) {
        if (find(name) == nullptr) {
            form.faults[""] = fmt::format("The form has no field {}", accessors::printable(name));
        }
    }
    for (const FormField& field : fields_) {
        const Item& parameter = *field.parameter;
        const Value& value = values[parameter.name];
        const bool is_untouched = is_initial(field, value);
        if (std::string problem = is_untouched ? "" : type_problem(field, value); !problem.empty()) {
            form.faults[parameter.name] = std::move(problem);
            // The other fields' faults are still worth finding.
            form.request.parameters.push_back({parameter.name, parameter.default_value});
            continue;
        }
        // An untouched default is left out of the request: it might fail its own range check, and writing to a template
        // changes how its text is spelt. The exception is where a conversion's code may read other parameters, since
        // those are written before it runs only if they are given.
        const bool has_code =
            (parameter.write_conversion && parameter.write_conversion->is_users_code()) || reads_given;
        if (!is_untouched || !field.is_implied || has_code) {
            form.request.parameters.push_back({parameter.name, value});
        }
    }
}

/// The builder stops at a fault, so each parameter that has one is put back to its default, to find the next.
void CommandForm::build(FilledForm& form) const {
    constexpr std::size_t most_attempts = 16;
    targets::CommandRequest request = form.request;
    for (std::size_t attempt = 0; attempt < most_attempts; ++attempt) {
        try {
            form.built = build_command(catalog_, request);
            return;
        } catch (const targets::ParameterError& error) {
            const auto given = std::ranges::find(request.parameters, error.name, &accessors::Member::key);
            const bool is_new =
                form.faults.try_emplace(find(error.name) != nullptr ? error.name : "", error.problem).second;
            if (!is_new || given == request.parameters.end()) {
                return;
            }
            given->value = command_.find(error.name)->default_value;
        }
    }
}

void CommandForm::check_bytes(const Value& values, FilledForm& form) const {
    const Rehearsal link = rehearse_(form.built.bytes);
    targets::PacketBytes as_built;
    targets::PacketBytes as_sent;
    as_built.assign(form.built.bytes);
    as_sent.assign(link.packet);
    const targets::PacketReader built(command_, as_built);
    const targets::PacketReader sent(command_, as_sent);
    for (const Item& parameter : command_.items) {
        const bool has_field = find(parameter.name) != nullptr;
        const Value& meant = values[parameter.name];
        const bool is_filled = is_filled_by(link, parameter, sent);
        ReadBack read = read_back(command_, parameter, is_filled && has_field ? built : sent, link.packet, meant);
        read.is_open = has_field;
        read.is_filled_by_link = is_filled;
        if (read.is_wrong) {
            form.faults[parameter.name] = fmt::format("{} {}", parameter.name, read.difference);
        } else if (is_filled && has_field) {
            read.difference = "has bits that the link fills in";
            sent.read_raw(parameter, read.raw);
        }
        if (read.is_open || (!parameter.hidden && !read.value.is_null())) {
            form.values.push_back(std::move(read));
        }
    }
    form.shown = command_.has_secrets() ? rehearse_(obfuscated(command_, form.built.bytes)) : link;
}

}  // namespace groundgate::gateway
