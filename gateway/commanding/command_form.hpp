#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/commanding/read_back.hpp"
#include "gateway/commanding/rehearsal.hpp"
#include "targets/commands/command_builder.hpp"

namespace groundgate::gateway {

/// What a field takes. For an array, it is what each element takes. A state's name will do for any of them.
enum class FieldKind : std::uint8_t { integer, number, text, bytes, boolean, json };

std::string_view name_of(FieldKind kind);

/// A parameter about which an operator has something to decide.
struct FormField {
    const targets::Item* parameter;
    FieldKind kind;
    accessors::Value initial;  ///< The default that really applies. Null if the operator must choose.
    bool is_implied = true;    ///< The command has that value if the parameter is left out.
};

/// What would be sent for a form's values, or why nothing can be.
struct FilledForm {
    targets::CommandRequest request;
    std::map<std::string, std::string> faults;  ///< By field. A fault of the whole command is under the empty name.
    // The rest are empty if it cannot be built.
    targets::BuiltCommand built;
    std::vector<ReadBack> values;
    std::optional<Rehearsal> shown;  ///< With its secrets blanked.

    /// `TARGET COMMAND with ...`, with the value that the bytes hold for each field.
    std::string text() const;
};

/// A command as an operator fills it in. It takes a typed value for every field, and checks the finished bytes against
/// them, so that what the form shows is what is sent.
class CommandForm {
public:
    /// Throws std::runtime_error if the link cannot frame the bytes.
    using Rehearse = std::function<Rehearsal(const accessors::Bytes&)>;

    CommandForm(const targets::Catalog& catalog, const targets::Packet& command, Rehearse rehearse);

    const std::vector<FormField>& fields() const { return fields_; }
    /// Changes whenever the same values could give a different command, as after a reload.
    std::string id() const;
    FilledForm fill(const accessors::Value& values) const;

private:
    void take_values(const accessors::Value& values, FilledForm& form) const;
    void build(FilledForm& form) const;
    void check_bytes(const accessors::Value& values, FilledForm& form) const;
    const FormField* find(std::string_view name) const;

    const targets::Catalog& catalog_;
    const targets::Packet& command_;
    Rehearse rehearse_;
    std::vector<FormField> fields_;
    targets::NameIndex positions_;
};

}  // namespace groundgate::gateway
