"""XTCE in a few words. Each element is on a line of its own, so that tests can name lines."""

from xml.sax.saxutils import quoteattr

from harness import groundgate, strict_json
from offline import decode, warnings


def tag(element, *children, **attributes):
    words = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{element}{words}>" + "\n".join(["", *map(str, children), ""]) + f"</{element}>"


def uint(bits=8, *children, **attributes):
    return tag("IntegerDataEncoding", *children, sizeInBits=bits, **attributes)


def fixed(element, number, **attributes):
    return tag(element, tag("FixedValue", number), **attributes)


def dynamic(reference, slope=1, intercept=0, kind="Parameter"):
    source = tag(f"{kind}InstanceRef", **{f"{kind.lower()}Ref": reference})
    return tag("DynamicValue", source, tag("LinearAdjustment", slope=slope, intercept=intercept))


def dimension(last):
    return tag("DimensionList", tag("Dimension", fixed("StartingIndex", 0), tag("EndingIndex", last)))


def polynomial(*coefficients):
    return tag("PolynomialCalibrator", *(tag("Term", coefficient=c, exponent=n) for n, c in enumerate(coefficients)))


def spline(points, **attributes):
    return tag("SplineCalibrator", *(tag("SplinePoint", raw=x, calibrated=y) for x, y in points), **attributes)


def labels(**values):
    return tag("EnumerationList", *(tag("Enumeration", label=label, value=value) for label, value in values.items()))


def compare(reference, value, operator="==", **attributes):
    return tag("Comparison", parameterRef=reference, value=value, comparisonOperator=operator, **attributes)


def entry(reference, *children):
    return tag("ParameterRefEntry", *children, parameterRef=reference)


def include(reference, *children):
    return tag("ContainerRefEntry", *children, containerRef=reference)


def at(bits, reference="containerStart"):
    return fixed("LocationInContainerInBits", bits, referenceLocation=reference)


def only_if(*comparison):
    return tag("IncludeCondition", compare(*comparison))


def binary(size):
    return ("Binary", tag("BinaryDataEncoding", tag("SizeInBits", size)))


def characters(bits, **attributes):
    return tag("StringDataEncoding", tag("SizeInBits", fixed("Fixed", bits)), **attributes)


def container(name, *entries, base=None, criteria="", **attributes):
    entries = [each if each.startswith("<") else entry(each) for each in entries]
    restriction = [tag("RestrictionCriteria", criteria)] if criteria else []
    inherits = [tag("BaseContainer", *restriction, containerRef=base)] if base else []
    return tag("SequenceContainer", tag("EntryList", *entries), *inherits, name=name, **attributes)


def types_of(kind, definitions):
    """Each is an encoding, for an Integer; or its kind, its children and perhaps its attributes."""
    for name, definition in definitions.items():
        sort, *children = ("Integer", definition) if isinstance(definition, str) else definition
        attributes = children.pop() if children and isinstance(children[-1], dict) else {}
        yield tag(f"{sort}{kind}Type", *children, name=f"{name}_T", **attributes)


def telemetry(*containers, **parameters):
    """Without containers, HK holds all the parameters but those in lower case, which serve only as types."""
    names = [name for name in parameters if not name.islower()]
    return tag(
        "TelemetryMetaData",
        tag("ParameterTypeSet", *types_of("Parameter", parameters)),
        tag("ParameterSet", *(tag("Parameter", name=name, parameterTypeRef=f"{name}_T") for name in names)),
        tag("ContainerSet", *(containers or [container("HK", *names)])),
    )


def command(name, *entries, more="", base=None, assigned=None, **attributes):
    arguments = [tag("Argument", name=each, argumentTypeRef=f"{each}_T") for each in entries if each[0] != "<"]
    entries = [each if each[0] == "<" else tag("ArgumentRefEntry", argumentRef=each) for each in entries]
    values = [tag("ArgumentAssignment", argumentName=k, argumentValue=v) for k, v in (assigned or {}).items()]
    return tag(
        "MetaCommand",
        tag("BaseMetaCommand", tag("ArgumentAssignmentList", *values), metaCommandRef=base) if base else "",
        tag("ArgumentList", *arguments),
        tag(
            "CommandContainer",
            tag("EntryList", *entries),
            tag("BaseContainer", containerRef=base) if base else "",
            name=name,
        ),
        more,
        name=name,
        **attributes,
    )


def commands(*definitions, **arguments):
    types = tag("ArgumentTypeSet", *types_of("Argument", arguments))
    return tag("CommandMetaData", types, tag("MetaCommandSet", *(definitions or [command("SET", *arguments)])))


def system(*parts, name="Lab"):
    return tag("SpaceSystem", *parts, name=name, xmlns="http://www.omg.org/spec/XTCE/20180204")


def save(folder, *parts):
    (folder / "lab.xml").write_text(system(*parts), encoding="utf-8")
    return folder / "lab.xml"


def place_of(file, text):
    lines = file.read_text().splitlines()
    return f"{file.name}:{next(number for number, line in enumerate(lines, 1) if text in line)}:"


def is_reported(file, culprit, words):
    """Whether a warning with these words names the line that holds `culprit`."""
    return any(place_of(file, culprit) in line and words in line for line in warnings(file))


def own(values):
    return {key: value for key, value in values.items() if not key.startswith(("PACKET_TIME", "RECEIVED_"))}


def values_of(folder, packets, *containers, **parameters):
    return [own(values) for values in decode(save(folder, telemetry(*containers, **parameters)), *packets.split())]


def names_of(file, *packets):
    done = groundgate("decode", file, "--hex", stdin="\n".join(packets))
    return [strict_json(line)["packet_name"] for line in done.stdout.splitlines()]
