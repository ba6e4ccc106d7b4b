#include "accessors/libxml.hpp"

#include <libxml/HTMLparser.h>
#include <libxml/SAX2.h>

#include <algorithm>
#include <utility>

#include "accessors/markup.hpp"
#include "accessors/text.hpp"

namespace groundgate::accessors {
namespace {

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): libxml2 sets the signature.
void ignore_message(void* /*context*/, const char* /*format*/, ...) {}

void note_problem(xmlParserCtxt& parser, std::string_view problem) {
    if (auto& result = *static_cast<ParsedMarkup*>(parser._private); result.problem.empty()) {
        result.problem = printable(trim(problem.substr(0, problem.find('\n'))));
        result.line = xmlSAX2GetLineNumber(&parser);
    }
}

/// Ends the parse without freeing the input, which the HTML parser goes on to look at.
void stop_parse(xmlParserCtxt& parser, std::string_view problem) {
    note_problem(parser, problem);
    parser.instate = XML_PARSER_EOF;
    parser.disableSAX = 1;
}

/// Stops the parse if it may not. libxml2 searches all the namespaces in scope for each element.
bool may_open_element(void* context) {
    constexpr int max_namespaces = 128;
    auto& parser = *static_cast<xmlParserCtxt*>(context);
    if (parser.nodeNr >= max_markup_depth) {
        stop_parse(parser, "it nests too deeply");
    } else if (parser.nsNr > 2 * max_namespaces) {  // It lists each prefix and each name.
        stop_parse(parser, "it has too many namespaces");
    }
    return parser.instate != XML_PARSER_EOF;
}

/// libxml2 compares each attribute with all before it, and calls no guard until it has. A `<` may be in a comment or a
/// value, so each is followed as if it opened a tag.
bool has_crowded_tag(ByteView bytes) {
    constexpr int max_attributes = 512;
    // The most words that any tag has so far, among those that are now in each state. 0 if none is.
    int unquoted = 0;
    int in_single_quotes = 0;
    int in_double_quotes = 0;
    char previous = 0;
    char last_mark = 0;
    for (const char byte : bytes) {
        if (byte == 0) {
            continue;
        }  // Half of a character of UTF-16.
        const bool is_blank = is_space(byte) || byte == '=';
        const bool starts_word =
            !is_blank && last_mark != '=' && (is_space(previous) || previous == '"' || previous == '\'');
        unquoted += unquoted > 0 && starts_word ? 1 : 0;
        if (unquoted > max_attributes) {
            return true;
        }
        if (previous == '<' && !is_blank && byte != '!' && byte != '?') {
            unquoted = std::max(unquoted, 1);
        }
        if (byte == '"' || byte == '\'') {
            int& quoted = byte == '"' ? in_double_quotes : in_single_quotes;
            const int opening = last_mark == '=' ? std::exchange(unquoted, 0) : 0;
            unquoted = std::max(unquoted, std::exchange(quoted, opening));
        }
        unquoted = byte == '>' ? 0 : unquoted;
        previous = byte;
        last_mark = is_space(byte) ? last_mark : byte;
    }
    return false;
}

void add_guards(xmlSAXHandler& handler, bool is_html) {
    if (is_html) {
        handler.startElement = [](void* context, const xmlChar* name, const xmlChar** attributes) {
            if (may_open_element(context)) {
                xmlSAX2StartElement(context, name, attributes);
            }
        };
        return;
    }
    handler.startElementNs = [](void* context, auto... details) {
        if (may_open_element(context)) {
            xmlSAX2StartElementNs(context, details...);
        }
    };
    handler.entityDecl = [](void* context, auto... /*details*/) {
        note_problem(*static_cast<xmlParserCtxt*>(context), "it declares an entity");
    };
    // libxml2 compares each default with all before it, for every element that takes them.
    handler.attributeDecl = [](void* context, const xmlChar* element, const xmlChar* name, int type, int presence,
                               const xmlChar* fallback, xmlEnumeration* choices) {
        constexpr int max_defaults = 32;
        xmlSAX2AttributeDecl(context, element, name, type, presence, fallback, choices);
        auto& parser = *static_cast<xmlParserCtxt*>(context);
        if (fallback != nullptr && ++static_cast<ParsedMarkup*>(parser._private)->defaults > max_defaults) {
            stop_parse(parser, "it declares too many default attributes");
        }
    };
    handler.serror = [](void* context, auto* error) {
        if (error->level == XML_ERR_FATAL && error->message != nullptr) {
            note_problem(*static_cast<xmlParserCtxt*>(context), error->message);
        }
    };
}

}  // namespace

void prepare_libxml() {
    [[maybe_unused]] static const bool is_initialised = [] {
        xmlInitParser();
        xmlSetExternalEntityLoader([](auto... /*details*/) -> xmlParserInput* { return nullptr; });
        return true;
    }();
    // Each thread has its own handlers, and the default ones print.
    xmlSetGenericErrorFunc(nullptr, ignore_message);
    xmlSetStructuredErrorFunc(nullptr, [](void*, auto*) {});
}

ParsedMarkup parse_markup(ByteView bytes, bool is_html) {
    prepare_libxml();
    ParsedMarkup result;
    if (has_crowded_tag(bytes)) {
        result.problem = "an element has too many attributes";
        return result;
    }
    const Owned<xmlParserCtxt, xmlFreeParserCtxt> parser(is_html ? htmlNewParserCtxt() : xmlNewParserCtxt());
    if (!parser) {
        throw std::bad_alloc();
    }
    parser->_private = &result;
    add_guards(*parser->sax, is_html);
    const auto size = static_cast<int>(bytes.size());
    const char* const start = bytes.data();
    if (size > 0) {
        result.document.reset(
            is_html
                ? htmlCtxtReadMemory(parser.get(), start, size, nullptr, is_utf8(bytes) ? "UTF-8" : nullptr,
                                     HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NODEFDTD)
                : xmlCtxtReadMemory(parser.get(), start, size, nullptr, nullptr,
                                    XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_BIG_LINES));
    }
    if (!result.document && result.problem.empty()) {
        result.problem = size > 0 ? "it is malformed" : "it is empty";
    }
    if (!result.problem.empty()) {
        result.document.reset();
    }
    return result;
}

std::string take_xml_text(xmlChar* text) {
    std::string copy(from_xml(text));
    xmlFree(text);
    return copy;
}

}  // namespace groundgate::accessors
