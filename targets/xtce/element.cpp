#include "targets/xtce/element.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/coercion.hpp"
#include "accessors/text.hpp"
#include "targets/script/methods.hpp"

namespace groundgate::targets::xtce {
namespace {

bool is_one_of(std::string_view tag, Names tags) {
    return std::ranges::count(tags, tag) > 0;
}

}  // namespace

std::string_view Element::tag() const {
    const std::string_view full = node_.name();
    return full.substr(full.find(':') + 1);
}

SourceLocation Element::where() const {
    return file_->place_of(node_.offset_debug());
}

std::string Element::system() const {
    std::string systems;
    for (Element around = parent(); around; around = around.parent()) {
        if (around.tag() == "SpaceSystem") {
            systems.insert(0, around.name()).insert(0, 1, '/');
        }
    }
    return file_->parent_system() + systems;
}

Element Element::operator[](std::string_view tag) const {
    for (const pugi::xml_node child : node_.children()) {
        if (const Element element(child, file_); child.type() == pugi::node_element && element.tag() == tag) {
            return element;
        }
    }
    return {};
}

Element Element::required(std::string_view tag) const {
    if (!(*this)[tag]) {
        throw ConfigError(where(), "{} has no {}", this->tag(), tag);
    }
    return (*this)[tag];
}

std::vector<Element> Element::children() const {
    std::vector<Element> elements;
    for (const pugi::xml_node child : node_.children()) {
        const Element element(child, file_);
        if (child.type() == pugi::node_element &&
            !is_one_of(element.tag(), {"LongDescription", "AliasSet", "AncillaryDataSet", "Header",
                                       "DefaultRateInStream", "RateInStreamSet", "SystemName"})) {
            elements.push_back(element);
        }
    }
    return elements;
}

Element Element::stranger(Names known) const {
    for (const Element& child : children()) {
        if (!is_one_of(child.tag(), known)) {
            return child;
        }
    }
    return {};
}

std::string Element::text() const {
    return std::string(accessors::trim(exact_text()));
}

std::string Element::exact_text() const {
    std::string content;
    for (const pugi::xml_node child : node_.children()) {
        content += child.type() == pugi::node_element ? "" : child.value();
    }
    return content.find('\n') == std::string::npos ? content : std::string(accessors::trim(content));
}

std::optional<std::string> Element::attribute(const char* name) const {
    const pugi::xml_attribute found = node_.attribute(name);
    return found.empty() ? std::nullopt : std::optional<std::string>(accessors::trim(found.value()));
}

std::optional<std::string> Element::exact_attribute(const char* name) const {
    const pugi::xml_attribute found = node_.attribute(name);
    return found.empty() ? std::nullopt : std::optional<std::string>(found.value());
}

std::string Element::required_attribute(const char* name) const {
    if (node_.attribute(name).empty()) {
        throw ConfigError(where(), "{} has no attribute {}", tag(), name);
    }
    return *attribute(name);
}

std::string Element::description() const {
    return attribute("shortDescription")
        .value_or(accessors::join(accessors::split_words((*this)["LongDescription"].text()), " "));
}

bool Element::flag(const char* name, bool fallback) const {
    const std::string word = accessors::to_upper(attribute(name).value_or(fallback ? "1" : "0"));
    if (!is_one_of(word, {"TRUE", "FALSE", "1", "0"})) {
        throw ConfigError(where(), "{} must be true or false, not '{}'", name, *attribute(name));
    }
    return word == "TRUE" || word == "1";
}

Value Element::number(const char* name) const {
    const std::optional<std::string> text = attribute(name);
    Value result = text ? parse_number(*text) : Value();
    if (text && result.is_null()) {
        throw ConfigError(where(), "{} must be a number, not '{}'", name, *text);
    }
    return result;
}

std::int64_t Element::small_integer(const Value& number, std::string_view what) const {
    const auto whole = accessors::to_integer(number);
    if (!whole || !(Value(*whole) == number) || *whole != static_cast<std::int32_t>(*whole)) {
        throw ConfigError(where(), "{} must be an integer of at most 32 bits", what);
    }
    return static_cast<std::int64_t>(*whole);
}

std::int64_t Element::integer(const char* name, std::int64_t fallback) const {
    return attribute(name) ? small_integer(number(name), name) : fallback;
}

std::int64_t Element::integer() const {
    return small_integer(parse_number(text()), tag());
}

Value parse_number(std::string_view text) {
    if (is_one_of(text, {"INF", "+INF", "-INF"})) {
        return text.front() == '-' ? -HUGE_VAL : HUGE_VAL;
    }
    try {
        const auto number = script::parse_number(text, false);
        return !number ? Value() : number->is<double>() ? Value(number->real()) : Value(number->integer());
    } catch (const script::ScriptError&) {
        return {};
    }
}

Element Inherited::nearest(Names tags) const {
    for (const Element& link : chain_) {
        for (const std::string_view tag : tags) {
            if (const Element found = link[tag]) {
                return found;
            }
        }
    }
    return {};
}

Element Inherited::holder_of(const char* attribute) const {
    const auto found = std::ranges::find_if(chain_, [attribute](const Element& link) { return link.has(attribute); });
    return found != chain_.end() ? *found : element();
}

XmlFile::XmlFile(const std::string& path, std::string text, std::string parent_system)
    : file_(SourceLocation::of_file(path)), text_(std::move(text)), parent_system_(std::move(parent_system)) {
    for (std::size_t start = 0; start <= text_.size(); start = std::min(text_.find('\n', start), text_.size()) + 1) {
        line_starts_.push_back(start);
    }
    // Such a file reads the same whatever encoding it declares.
    const bool is_ascii = std::ranges::all_of(
        text_, [](char character) { return (character >= ' ' && character <= '~') || accessors::is_space(character); });
    constexpr unsigned options =
        pugi::parse_default | pugi::parse_doctype | pugi::parse_declaration | pugi::parse_ws_pcdata_single;
    const pugi::xml_parse_result result =
        document_.load_buffer_inplace(text_.data(), text_.size(), options, pugi::encoding_utf8);
    if (!result) {
        throw ConfigError(place_of(result.offset), "this is not well-formed XML: {}", result.description());
    }
    for (const pugi::xml_node node : document_.children()) {
        if (node.type() == pugi::node_declaration && !is_ascii) {
            check_declaration(node);
        }
        if (node.type() == pugi::node_doctype &&
            std::string_view(node.value()).find("<!ENTITY") != std::string_view::npos) {
            throw ConfigError(place_of(node.offset_debug()),
                              "entities are not supported; expand them with xmllint --noent");
        }
        if (node.type() == pugi::node_element && node != document_.document_element()) {
            throw ConfigError(place_of(node.offset_debug()), "an XML file has one outermost element");
        }
    }
    check_depth();
}

void XmlFile::check_declaration(const pugi::xml_node& declaration) const {
    const std::string_view encoding = declaration.attribute("encoding").as_string("UTF-8");
    if (!is_one_of(accessors::to_upper(encoding), {"UTF-8", "UTF8", "UTF-16", "UTF-16LE", "UTF-16BE", "US-ASCII",
                                                   "ASCII", "ISO-8859-1", "LATIN1", "WINDOWS-1252", "CP1252"})) {
        throw ConfigError(place_of(declaration.offset_debug()),
                          "the encoding {} is not supported; convert the file with xmllint --encode UTF-8",
                          accessors::printable(encoding));
    }
}

void XmlFile::check_depth() const {
    struct Walker : pugi::xml_tree_walker {
        bool for_each(pugi::xml_node& node) override {
            last = node;
            return depth() < max_depth;
        }
        pugi::xml_node last;
    } walker;
    if (!document_.root().traverse(walker)) {
        throw ConfigError(place_of(walker.last.offset_debug()), "elements nest at most {} deep", max_depth);
    }
}

SourceLocation XmlFile::place_of(std::ptrdiff_t offset) const {
    return {file_.file, static_cast<int>(std::ranges::upper_bound(line_starts_, static_cast<std::size_t>(offset)) -
                                         line_starts_.begin())};
}

void allow_only(const Element& element, Names known) {
    if (const Element stranger = element.stranger(known)) {
        throw Unsupported(stranger);
    }
}

}  // namespace groundgate::targets::xtce
