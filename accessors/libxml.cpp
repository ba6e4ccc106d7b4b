#include "accessors/libxml.hpp"

#include <libxml/HTMLparser.h>
#include <libxml/SAX2.h>

#include "accessors/markup.hpp"
#include "accessors/text.hpp"

namespace groundgate::accessors {
namespace {

void ignore_message(void* /*context*/, const char* /*format*/, ...) {}

void note_problem(xmlParserCtxt& parser, std::string_view problem) {
    if (auto& result = *static_cast<ParsedMarkup*>(parser._private); result.problem.empty()) {
        result.problem = printable(trim(problem.substr(0, problem.find('\n'))));
        result.line = xmlSAX2GetLineNumber(&parser);
    }
}

/// Ends the parse without freeing the input, which the HTML parser goes on to look at.
bool is_too_deep(void* context) {
    auto& parser = *static_cast<xmlParserCtxt*>(context);
    if (parser.nodeNr < max_markup_depth) {
        return false;
    }
    note_problem(parser, "it nests too deeply");
    parser.instate = XML_PARSER_EOF;
    parser.disableSAX = 1;
    return true;
}

void add_guards(xmlSAXHandler& handler, bool is_html) {
    if (is_html) {
        handler.startElement = [](void* context, const xmlChar* name, const xmlChar** attributes) {
            if (!is_too_deep(context)) {
                xmlSAX2StartElement(context, name, attributes);
            }
        };
        return;
    }
    handler.startElementNs = [](void* context, auto... details) {
        if (!is_too_deep(context)) {
            xmlSAX2StartElementNs(context, details...);
        }
    };
    handler.entityDecl = [](void* context, auto... /*details*/) {
        note_problem(*static_cast<xmlParserCtxt*>(context), "it declares an entity");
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
    const Owned<xmlParserCtxt, xmlFreeParserCtxt> parser(is_html ? htmlNewParserCtxt() : xmlNewParserCtxt());
    if (!parser) {
        throw std::bad_alloc();
    }
    parser->_private = &result;
    add_guards(*parser->sax, is_html);
    const auto size = static_cast<int>(bytes.size());
    if (size > 0) {
        result.document.reset(
            is_html
                ? htmlCtxtReadMemory(parser.get(), bytes.data(), size, nullptr, is_utf8(bytes) ? "UTF-8" : nullptr,
                                     HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NODEFDTD)
                : xmlCtxtReadMemory(parser.get(), bytes.data(), size, nullptr, nullptr,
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
