#pragma once

#include <initializer_list>
#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <vector>

#include "targets/model/diagnostics.hpp"
#include "targets/model/vocabulary.hpp"

namespace groundgate::targets::xtce {

class XmlFile;
using Names = std::initializer_list<std::string_view>;

/// An element, or none. Namespace prefixes play no part. What is wrong with it throws ConfigError.
class Element {
public:
    Element() = default;
    Element(pugi::xml_node node, const XmlFile* file) : node_(node), file_(file) {}

    explicit operator bool() const { return !node_.empty(); }
    bool operator==(const Element& other) const { return node_ == other.node_; }
    bool operator<(const Element& other) const { return node_ < other.node_; }

    std::string_view tag() const;
    SourceLocation where() const;
    /// Its systems and its own name, as in `/Sat/Power/Volts`.
    std::string path() const { return system() + '/' + name(); }
    std::string system() const;
    Element parent() const { return {node_.parent(), file_}; }
    /// The first with this tag.
    Element operator[](std::string_view tag) const;
    Element required(std::string_view tag) const;
    /// The child elements, without those that do not affect packets, such as LongDescription.
    std::vector<Element> children() const;
    /// The first child whose tag is not in `known`, if there is one.
    Element stranger(Names known) const;
    std::string text() const;
    /// With the spaces around it, unless it is laid out over several lines.
    std::string exact_text() const;

    bool has(const char* attribute_name) const { return !node_.attribute(attribute_name).empty(); }
    std::optional<std::string> attribute(const char* name) const;
    /// With the spaces around it.
    std::optional<std::string> exact_attribute(const char* name) const;
    std::string required_attribute(const char* name) const;
    std::string name() const { return required_attribute("name"); }
    std::string description() const;
    bool flag(const char* name, bool fallback) const;
    /// Null if it is absent.
    Value number(const char* name) const;
    double real(const char* name, double fallback) const { return number(name).to_double().value_or(fallback); }
    std::int64_t integer(const char* name, std::int64_t fallback) const;
    /// Of its text.
    std::int64_t integer() const;

private:
    std::int64_t small_integer(const Value& number, std::string_view what) const;

    pugi::xml_node node_;
    const XmlFile* file_ = nullptr;
};

/// As XML Schema spells numbers, or with a base such as `0x`. Null for anything else.
Value parse_number(std::string_view text);

/// An element and those that it inherits from, the nearest first. A part counts from the nearest that has it.
class Inherited {
public:
    Inherited() = default;
    explicit Inherited(std::vector<Element> chain) : chain_(std::move(chain)) {}

    Element element() const { return chain_.empty() ? Element() : chain_.front(); }
    std::span<const Element> chain() const { return chain_; }
    Element operator[](std::string_view tag) const { return nearest({tag}); }
    /// The child with any of these tags, from the nearest element that has one.
    Element nearest(Names tags) const;
    /// The nearest that has the attribute, or else itself.
    Element holder_of(const char* attribute) const;
    std::optional<std::string> attribute(const char* name) const { return holder_of(name).attribute(name); }

private:
    std::vector<Element> chain_;
};

class XmlFile {
public:
    static constexpr int max_depth = 100;

    /// Throws ConfigError.
    XmlFile(const std::string& path, std::string text, std::string parent_system);
    XmlFile(const XmlFile&) = delete;
    XmlFile& operator=(const XmlFile&) = delete;

    Element root() const { return {document_.document_element(), this}; }
    const std::string& parent_system() const { return parent_system_; }
    SourceLocation place_of(std::ptrdiff_t offset) const;

private:
    void check_declaration(const pugi::xml_node& declaration) const;
    void check_depth() const;

    SourceLocation file_;
    std::string text_;
    std::string parent_system_;
    std::vector<std::size_t> line_starts_;
    pugi::xml_document document_;
};

/// Valid XTCE that goes beyond what is read here. Whoever catches it reports it, and gives up what depends on it.
class Unsupported : public std::runtime_error {
public:
    explicit Unsupported(const Element& culprit) : Unsupported(culprit, std::string(culprit.tag())) {}
    Unsupported(const Element& culprit, const std::string& what) : std::runtime_error(what), where(culprit.where()) {}

    /// As a sentence.
    std::string reason() const { return std::string(what()) + " is not supported"; }

    SourceLocation where;
};

/// Throws Unsupported for any other child.
void allow_only(const Element& element, Names known);

}  // namespace groundgate::targets::xtce
