#pragma once

#include <array>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "targets/model/conversion.hpp"
#include "targets/xtce/reports.hpp"
#include "targets/xtce/xtce_files.hpp"

namespace groundgate::targets::xtce {

/// The kinds of named element. Each kind is a separate namespace.
enum class Shelf { parameter_type, argument_type, parameter, container, command };

/// How much of its path a name has: none, all but the outermost system, or all.
enum class Qualified { no, partly, fully };

/// A path as items' names spell it: in upper case, and with dots for slashes.
std::string dotted_path(std::string_view path);

/// A type, with what it inherits through `baseType`.
class Type : public Inherited {
public:
    using Inherited::Inherited;

    /// As in `Integer`, whether it is of parameters or of arguments.
    std::string_view kind() const;
};

/// Everything that some files name, and what was left out in reading them. Its members throw ConfigError.
class Library {
public:
    /// Of inheritance, of inclusion, and of arrays and aggregates.
    static constexpr std::size_t max_nesting = 32;

    explicit Library(const XtceSources& sources);

    bool speaks(XtceDialect dialect) const { return dialect_ == dialect; }
    /// Warns, unless a dialect is named. `choice` says what is done without one.
    void note_disagreement(const Element& element, std::string_view subject, std::string_view choice);

    Element first_system() const { return files_.front().root(); }
    const std::vector<Element>& all(Shelf shelf) const { return in_order_[static_cast<std::size_t>(shelf)]; }
    /// What an attribute of `referrer` names.
    Element follow(const Element& referrer, const char* attribute, Shelf shelf) const;
    Type type(const Element& referrer, const char* attribute) const;

    struct Member {
        Element parameter;
        std::string path;  ///< Empty, or as in `.POSITION.X`.
    };
    /// A reference that may lead into an aggregate.
    Member find_parameter(const Element& referrer, std::string_view reference) const;

    /// The containers whose base this is.
    std::span<const Element> inheritors_of(const Element& container);
    /// Whether it is in no container, the output of no algorithm, and not for operators to set.
    bool is_never_set(const Element& parameter);
    const std::vector<Element>& algorithms() const { return algorithms_; }

    /// In upper case.
    static std::string name_of(const Element& element, Qualified qualified = Qualified::no);
    /// Its path and then its aliases, in upper case, each with `member` after it.
    static std::vector<std::string> aliases_of(const Element& element, std::string_view member = "");

    Reports reports;
    std::set<Element> placed_parameters;  ///< Those that some packet has.
    /// By type, those that read no other value, so that each is compiled once.
    std::map<Element, std::shared_ptr<Conversion>> read_conversions;
    std::int64_t entries = 0;  ///< How many have been unfolded.

private:
    void add_system(const Element& system);
    void add_set(const Element& set, Shelf shelf, Names tags);
    void add(const Element& element, Shelf shelf);
    Element container_of_base_command(const Element& referrer, std::string_view reference) const;
    Element find(std::string_view from_system, std::string_view reference, Shelf shelf) const;

    std::list<XmlFile> files_;
    std::array<std::map<std::string, Element, std::less<>>, 5> by_path_;
    std::array<std::vector<Element>, 5> in_order_;
    std::vector<Element> algorithms_;
    std::optional<std::map<Element, std::vector<Element>>> inheritors_;
    std::optional<std::set<Element>> settable_;
    XtceDialect dialect_;
};

}  // namespace groundgate::targets::xtce
