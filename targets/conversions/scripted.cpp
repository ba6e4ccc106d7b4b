#include "targets/conversions/scripted.hpp"

#include <utility>

namespace groundgate::targets {
namespace {

script::Formula compile(const Value& description) {
    const script::Source source{
        .text = description["source"].text(),
        .language = description["language"].text() == "python" ? script::Language::python : script::Language::ruby};
    if (description["class"].text() == ScriptedConversion::generic_class) {
        return script::Formula(source);
    }
    std::vector<std::string> arguments;
    for (const Value& argument : description["params"].elements()) {
        arguments.emplace_back(argument.text());
    }
    return {source, description["class"].text(), arguments};
}

}  // namespace

ScriptedConversion::ScriptedConversion(Value description)
    : description_(std::move(description)), formula_(compile(description_)) {}

}  // namespace groundgate::targets
