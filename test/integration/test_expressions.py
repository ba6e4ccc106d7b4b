"""Conversions in Ruby and Python, held against the real languages."""

import ast
import json
import math
import random

import pytest
from offline import COMMAND, PACKET, ask_ruby, decode, encode, generic, plugin, refusal, warnings

LANGUAGES = ["ruby", "python"]
VALUE = 200


def table(text):
    """Cases are parted by line ends or by ¦, and have ¶ for a line end of their own."""
    return [case.strip().replace("¶", "\n") for line in text.splitlines() for case in line.split(" ¦ ") if case.strip()]


def spelled(value):
    """As groundgate's JSON has it."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"json_class": "Float", "raw": json.dumps(value)}
    return [spelled(element) for element in value] if isinstance(value, (list, tuple)) else value


def in_python(code):
    body = ast.parse(code).body
    function = ast.parse("def convert(value): pass")
    scope = {"math": math}
    if code.startswith("from math import *"):  # Which a function may not hold.
        exec(ast.unparse(body.pop(0)), scope)
    function.body[0].body = body[:-1] + [ast.Return(body[-1].value)]
    try:
        exec(compile(ast.fix_missing_locations(function), "case", "exec"), scope)
        result = scope["convert"](VALUE)
    except Exception:
        return None
    return None if isinstance(result, complex) else spelled(result)


def real_results(language, cases):
    """None where the language raises."""
    if language == "python":
        return [in_python(case) for case in cases]
    script = """
        spell = ->(x) { case x when Array then x.map(&spell) when Complex then nil when Rational then x.to_f
                        when Float then x.finite? ? x : {json_class: 'Float', raw: x.to_s} else x end }
        q.map { |code| spell[(eval("->(value) { #{code}\n}")[%d] rescue nil)] }"""
    return ask_ruby(script % VALUE, cases)


def differences(folder, language, cases, null_will_do=False):
    items = "".join(f"ITEM X{index} 0 8 UINT\n{generic(case)}" for index, case in enumerate(cases))
    (values,) = decode(plugin(folder, PACKET + "IGNORE_OVERLAP\n" + items, language=language), bytes([VALUE]))
    rows = zip(cases, real_results(language, cases), (values[f"X{index}__C"] for index in range(len(cases))))
    # As text, because 1, 1.0 and True are equal.
    return [
        f"{case}  is {real!r}, not {ours!r}"
        for case, real, ours in rows
        if repr(real) != repr(ours) and not (null_will_do and ours is None)
    ]


SHARED = r"""
value + 1 ¦ value - 1.5 ¦ value * -3 ¦ value / 7 ¦ -value / 7 ¦ value % -7 ¦ -value % 7.5 ¦ value / 0 ¦ value % 0
value / 0.0 ¦ value ** 2 ¦ value ** 0.5 ¦ 2 ** -1 ¦ -value ** 2 ¦ -2 ** 2 ¦ 2 ** 3 ** 2 ¦ (-8) ** 0.5 ¦ 0 ** 0
+value ¦ ~value ¦ value & 15 ¦ value | 1 ¦ value ^ -1 ¦ value << 40 ¦ -value >> 4 ¦ value << -1 ¦ 1 << 2 + 1
value & 1 == 0 ¦ value >> 4 & 3 | 8 ¦ value -1 ¦ value != 200.0 ¦ value < 200 ¦ value <= 200 ¦ value > 1 ¦ value >= 201
"a" < "b" ¦ value == "200" ¦ 2 ** 53 + 1 == 2.0 ** 53 ¦ (2 ** 64 - 1) / 3 ¦ 0xFFFFFFFFFFFFFFFF * 1e-6 ¦ 1e308 * 10
0b101 + 0o17 + 0xf + 1_000 ¦ 1.5e-3 ¦ value and 0 ¦ 0 or 5 ¦ not value ¦ "a" + 'b' * 2 + "\t\x41" ¦ [1] * 2 + [2]
[1, 2][-1] ¦ [1, 2][2] ¦ "abc"[1] ¦ "%05.1f" % value ¦ "%#x%%" % value ¦ "%+d" % -2.9 ¦ "%e" % value ¦ "%-5s|" % 1.0
x = 7; x += 1; x -= 2; x *= 9; x /= 2; x %= 20; x **= 2; x ¦ x = 7; x <<= 4; x >>= 1; x |= 1; x &= 29; x ^= 3; x
a, b = 1, 2; a, b = b, a; [a, b] ¦ a = [1]; b = a; b[0] += 2; a ¦ x = 1 \¶+ 2 # three¶x ¦ x = (1 +¶2)¶x
"""
MATH = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh".split()
ORDINARY = {
    "ruby": r"""
value <=> 3 ¦ (1..300) === value ¦ !0 ¦ nil || 2 ¦ value && nil ¦ true ^ true ¦ value > 1 ? :a : :b ¦ -2.abs ¦ 010
2.9.to_i ¦ -2.9.truncate ¦ value.to_f ¦ value.to_s(16) ¦ 65.chr ¦ 2.5.round ¦ 2.675.round(2) ¦ 1.005.round(2)
25.round(-1) ¦ -2.5.floor ¦ 0.29.floor(2) ¦ 0.11.ceil(1) ¦ value.ceil(-3) ¦ value.fdiv(3) ¦ 7.5.div(2) ¦ -7.divmod(2)
[value.even?, value.odd?, 0.0.zero?, 1.positive?, 1.negative?, Float::NAN.nan?, Float::INFINITY.finite?, 1.nil?]
[value.succ, value.pred, value.pow(2), value.modulo(7), value.clamp(0, 9), value.between?(1, 200), value[3]]
3.times.to_a ¦ 1.upto(3).to_a ¦ 3.downto(1).to_a ¦ 1.step(9, 4).to_a ¦ (1...9).step(4).to_a ¦ ('a'..'c').to_a
(1...9).last ¦ (1...9).max ¦ (1..9).first(2) ¦ (1..9).cover?(1.5) ¦ Array.new(2) { |i| i } ¦ %w[a b] + %i[c]
[1.0, 1e16, 1e-5, nil, :a, "b"].to_s ¦ nil.to_s ¦ nil.to_i ¦ "a".inspect ¦ "#{value}:#{0.1 + 0.2}" ¦ 'a\n' ¦ String(1)
Integer("0x1F") ¦ Integer("010") ¦ Integer("11", 2) ¦ Integer("1x") ¦ Float("1e3") ¦ Float("x") ¦ format("%08b", 5)
" 12x".to_i ¦ "0x1A".to_i ¦ "0x1A".to_i(16) ¦ "1A".hex ¦ "+1.5E+01 V".to_f ¦ "a".to_sym == "a" ¦ "a".freeze.eql?("a")
["aB".upcase, "aB".downcase, "aB".capitalize, " a\n".strip, "a\n".chomp, "ab".reverse, "a".dup << "b", "a".ord]
["ab".delete_prefix("a"), "ab".delete_suffix("b"), "ab".size, "é".bytesize, "".empty?, "ab".include?("b")]
["ab".start_with?("x", "a"), "ab".end_with?("a"), "a,,b,,".split(","), " a  b".split, "ab".chars, "abc"[1..]]
["aa".sub("a", "b"), "aa".gsub("a", "b"), "a-b".tr("-", "_"), "ab".delete("a"), "a".ljust(3), "1".rjust(4, "0x")]
a = [3, 1, 2]; [a.first, a.last(2), a.take(1), a.drop(1), a[1, 5], a[0...-1], a[4..], a.length, a.empty?, a - [1]]
a = [3, 1, 3]; [a.min, a.max, a.sort, a.uniq, a.reverse, a.index(1), a.include?(2), a.join("-"), a.dup.push(4), a]
a = [3, 1, 2]; [a.map(&:to_s), a.select(&:odd?), a.reject(&:odd?), a.find(&:even?), a.count(&:odd?), a.all?, a.any?]
[0.1, 0.2, 0.3].sum ¦ [0.1, 0.2, 0.3].inject(:+) ¦ [1, 2].reduce(5) { |t, x| t * x } ¦ [1, [2, [3]]].flatten
[5, 6].map.with_index(1) { |x, i| x * i } ¦ [5, 6].each_with_index.to_a ¦ [1, 2].zip([3]) ¦ (1..3).each_slice(2).to_a
h = {a: 1, "b" => 2}; [h[:a], h["a"], h.fetch(:c, 3), h.key?("b"), h.keys, h.values, h.map { |k, v| v }, h.size]
{a: 1}.fetch(:b) ¦ {a: 1, b: 2}.select { |k, v| v > 1 }.keys ¦ {1 => 2}[1.0] ¦ Time.at(value, 500).utc.to_f
if value > 300 then 1 elsif value > 100 then 2 else 3 end ¦ unless value¶1¶end ¦ value -= 256 if value > 127; value
case value when 1, 2 then 1 when 0...200 then 2 when 200.. then 3 end ¦ case¶when value < 1 then 1¶else 2¶end
i = 0; i += 1 until i > 3; i ¦ i = 0; loop { i += 1; next if i < 3; break i } ¦ for i in 1..3 do end; i ¦ x ||= 3
[1, 2].each { |value| }; value ¦ [1, 2].each { |x| return -x }; 3 ¦ raise "no" ¦ x = 1¶+ 2 ¦ value¶.to_f
Math.atan2(1, value) ¦ Math.hypot(3, 4) ¦ Math.log(8, 2) ¦ Math.log(0) ¦ Math::PI * Math::E ¦ Math.sqrt (value) * 2
1.5 % 0 ¦ 1.0.div(0.1) ¦ Math.cbrt(27) ¦ ["a\r\n".chomp, "a\r".chomp, "a\n\r".chomp, "a \x00".strip] ¦ [1.0, 1] - [1]
[value[3, 4], value[3...7], value[4..], value.bit_length, -256.bit_length, -7.remainder(3), 7.5.remainder(-2)]
[1.is_a?(Integer), 1.is_a?(Float), 1.0.kind_of?(Numeric), "a".is_a?(String), :a.is_a?(String), nil.is_a?(Numeric)]
[0x40490FDB].pack("N").unpack1("g") ¦ [value].pack("C").unpack("c") ¦ [-1.5].pack("E").unpack1("Q>")
[5, 6].map.with_index { |x| x } ¦ [5, 6].each.with_index(1) { |x, i| x } ¦ {a: 1}.reject { |k| k == :a }.size
""",
    "python": r"""
-value // 7 ¦ 1 // 0.1 ¦ 1 < value < 300 ¦ 1 < value > 300 ¦ value in (1, 200) ¦ "a" not in "ab" ¦ value is None
1 if not [] else 2 ¦ True + 1 ¦ (value > 1) * 2.5 ¦ 1. + .5 ¦ 2.0 ** 2000 ¦ {1: "a"}.get(value, "?") ¦ {1: "a"}[1.0]
int(-2.9) ¦ int(" 010\n") ¦ int("0x10", 16) ¦ int("1.5") ¦ float("1e3") ¦ float("-inf") ¦ float(value / 16) ¦ bool("")
[str(1e16), str(1e-5), str(None), str(True), hex(-value), len("ab"), abs(-2), pow(2, 3), divmod(-7, 2)]
round(2.5) ¦ round(2.675, 2) ¦ round(0.5, 0) ¦ min(1, 2.0) ¦ max([1, 3]) ¦ max([]) ¦ sum(range(9, 0, -2))
["a".upper(), " a ".strip(), "ab".startswith("a"), "ab".endswith("a")] ¦ f"{value} {value:#06x} {value:.2f} {{}}"
[math.floor(-2.5), math.ceil(2.1), math.trunc(-2.9), math.fabs(-1), math.pow(2, 3), math.copysign(1, -0.0)]
[math.degrees(1), math.radians(value), math.isnan(math.nan), math.isinf(math.inf), math.isfinite(math.tau)]
math.atan2(1, value) ¦ math.hypot(3, 4) ¦ math.log(8, 2) ¦ math.log(0) ¦ math.exp(1000) ¦ from math import sqrt¶sqrt(4)
if value > 300:¶  x = 1¶elif value > 100:¶  x = 2¶else:¶  x = 3¶x ¦ x: float = 2¶x ¦ raise ValueError("no")¶1
a = []¶for i in range(9):¶  if i % 2: continue¶  if i > 5: break¶  a.append(i)¶a ¦ t = 0¶while t < 3:¶  t += 1¶t
match value:¶  case 1 | 200:¶    x = 1¶  case _:¶    x = 2¶x
[round(250, -2), round(350, -2), round(250.5, -2), round(-14.0, -1), abs(True), math.sqrt(True), "%d" % True]
"{:.2f} {} {{}}".format(value, "V") ¦ "{1}{0:02x}".format(1, 2) ¦ a = [1]¶b = a¶b += [2]¶a ¦ a = (1,)¶b = a¶b += (2,)¶a
import struct¶struct.unpack(">f", struct.pack(">I", 0x40490FDB))[0] ¦ import struct¶struct.pack("b", value)
from math import *¶pow(2, 3) * pi ¦ import math as m¶m.floor(2.5) ¦ import os.path¶1 ¦ sqrt(4)
""",
}
# Easy to get nearly right. Null is honest here, and another value is not.
CORNERS = {
    "ruby": r"""
1.0.div(0.1) ¦ Math.cbrt(27) ¦ 2 ** 200 / 2 ** 199
"ab\r\n".chomp ¦ "ab\r\n".chomp("\n") ¦ "ab\x00".strip ¦ "%#x" % 0 ¦ "%08.3d" % 5 ¦ "%f" % (2 ** 64 - 1)
[5, 6].map.with_index { |x| x } ¦ [5, 6].each_with_index.map { |x| x } ¦ [5, 6].each_with_index { |x, i| x }
{a: 1}.select { |k| k == :a }.size ¦ [1.0] - [1] ¦ a = [1, 2]; i = -1; a[i += 1] += 5; a ¦ Time.at(1.0000004).to_f
""",
    "python": r"""
from math import pow¶pow(2, 3) ¦ a = [1]¶b = a¶b += [2]¶a ¦ if value > 300:¶  x = 1¶x or 7 ¦ int("0x10") ¦ "%#o" % 8
""",
}
# Known methods and operators on unusual types, which a check of names alone lets through.
UNANNOUNCED = {
    "ruby": r"""value[4, 4] ¦ value[0..3] ¦ [1, 2, 3][value / 100.0] ¦ value.chr.ord""",
    "python": r"""[5, 6][value > 1] ¦ -(value > 1) ¦ 2 * [1] ¦ round(value, -2)""",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_operator_and_method_gives_what_the_language_gives(tmp_path, language):
    module = "Math" if language == "ruby" else "math"
    functions = [f"{module}.{name}({number})" for name in MATH for number in (0.125, -8)]
    assert differences(tmp_path, language, table(SHARED + ORDINARY[language]) + functions) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_corner_of_the_language_is_not_guessed_at(tmp_path, language):
    assert differences(tmp_path, language, table(CORNERS[language]), null_will_do=True) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_code_that_loads_without_a_warning_runs(tmp_path, language):
    silent = []
    for case in table(UNANNOUNCED[language]):
        wrong = differences(tmp_path, language, [case])
        silent += [] if "cannot run" in str(warnings(tmp_path / "plugin")) else wrong
    assert silent == []


def random_arithmetic(chance, language, depth, has_floats):
    """Brackets are often left out, so that precedence counts. Results stay within 127 bits."""
    if depth == 0:
        number = chance.choice(["value", chance.randint(1, 999), chance.uniform(0.1, 99) if has_floats else 7])
        return chance.choice(["", "", "-"] + ([] if has_floats else ["~"])) + str(number)
    operators = ["+", "-", "*", "%", "/" if has_floats or language == "ruby" else "//"]
    operators += [] if has_floats else ["&", "|", "^"]
    left, right = (random_arithmetic(chance, language, depth - 1, has_floats) for _ in range(2))
    text = f"{left} {chance.choice(operators)} {right}"
    return chance.choice([text, f"({text})", f"({text})" if has_floats else f"({text} >> 2)"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_random_arithmetic_gives_what_the_language_gives(tmp_path, language):
    chance = random.Random(1)
    cases = [random_arithmetic(chance, language, chance.randint(1, 3), index % 2) for index in range(2000)]
    # Not ceil, where Ruby 3.1 is itself wrong: it makes 17.61 of 17.6.ceil(2).
    rounding = ["({}).round({})", "({}).floor({})"] if language == "ruby" else ["round({}, {})"]
    cases += [
        chance.choice(rounding).format(chance.randint(-99999, 99999) / 1000, chance.randint(0, 3)) for _ in range(1000)
    ]
    assert differences(tmp_path, language, cases) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_all_of_uint64_is_exact_both_ways(tmp_path, language):
    definitions = (
        f"{PACKET}APPEND_ITEM HI 32 UINT\nAPPEND_ITEM LO 32 UINT\nAPPEND_ITEM ALL 64 UINT\n{generic('value - 1')}"
        f"""ITEM BOTH 0 0 DERIVED\n{generic('(packet.read("HI") << 32) | packet.read("LO")')}"""
        f"{COMMAND}APPEND_PARAMETER N 64 UINT MIN MAX 0\n{generic('value ^ 1', 'WRITE')}"
    )
    folder = plugin(tmp_path, definitions, language=language)
    (values,) = decode(folder, "ff" * 16)
    assert (values["BOTH"], values["ALL__C"]) == (2**64 - 1, 2**64 - 2)
    assert encode(folder, f"N {2**64 - 1}").hex() == "ff" * 7 + "fe"


RUBY_CLASS = """require 'openc3/conversions/conversion'
module OpenC3
  class GainConversion < Conversion
    VOLTS = 4.0 / 8

    def initialize(mode, offset = 0)
      super()
      @mode = mode.to_s.upcase
      @offset = offset.to_f
      @converted_type = :FLOAT
    end

    def call(value, packet, buffer)
      return -1 if packet.read('GAIN') == 'OFF'
      gain = 1 << (packet.read("GAIN", :RAW) & 3)
      case @mode
      when 'VOLTS' then value * VOLTS * gain + @offset
      else value / 3
      end
    end

    def to_s
      "#{self.class} #{@mode}"
    end
  end
end
"""
PYTHON_CLASS = '''from openc3.conversions.conversion import Conversion

VOLTS = 4.0 / 8


class GainConversion(Conversion):
    """Counts to volts."""

    def __init__(self, mode: str, offset=0):
        super().__init__()
        self.mode = mode.upper()
        self.offset = float(offset)

    def call(self, value, packet, buffer):
        if packet.read("GAIN") == "OFF":
            return -1
        gain = 1 << (packet.read("GAIN", "RAW") & 3)
        if self.mode == "VOLTS":
            return value * VOLTS * gain + self.offset
        return value // 3
'''


RUBY_HELPERS = r"""class GainConversion < Conversion
  include Math
  attr_reader :mode, :offset
  SQUARES = {%s}
  NOTE = <<~TEXT
    the end
  TEXT
  def initialize(mode, offset = 0); @mode = mode; @offset = offset.to_f; end
  def to_s = mode.sub(/if ["(]/, "#{"end"} #{{if: :end}.class}")
  def call(value, packet, buffer)
    return -1 if gain(packet) == 1
    mode == 'volts' ? scale(scale(value), gain(packet) * 2) / 2 + offset : sqrt(SQUARES[3]).to_i
  end
  private
  def gain(packet)
    1 << packet.read('GAIN', :RAW)
  end
  def scale(number, by = PI / PI / 2)
    while false do end
    [1].each { return number * by }
  end
end
""" % ", ".join(
    f"{number} => {number**2}" for number in range(1024)
)
PYTHON_HELPERS = """import numpy as np
from math import (
    sqrt,
)
K = 0
for half in (0.25, 0.25):
    K += half
def scale(number):
    return number * K
class GainConversion(Conversion):
    K = 9
    def __init__(self, mode, offset=0):
        self.is_volts, self.offset = mode == "volts", float(offset) * K * 2
    def gain(self, packet):
        return 1 << packet.read("GAIN", "RAW")
    def call(self, value, packet, buffer):
        if self.gain(packet) == 1:
            return -1
        return scale(value) * self.gain(packet) + self.offset if self.is_volts else int(sqrt(self.K))
"""


def with_class(folder, language, source):
    file = "gain_conversion." + ("rb" if language == "ruby" else "py")
    definitions = (
        f"{PACKET}APPEND_ITEM A 8 UINT\nREAD_CONVERSION {file} volts 0.25\n"
        f"APPEND_ITEM B 8 UINT\nREAD_CONVERSION {file} counts\nAPPEND_ITEM GAIN 8 UINT\nSTATE OFF 0\n"
    )
    return plugin(folder, definitions, {f"targets/LAB/lib/{file}": source}, language)


@pytest.mark.parametrize(
    "language, source",
    [
        pytest.param("ruby", RUBY_CLASS, id="ruby"),
        pytest.param("ruby", RUBY_CLASS.replace("\n", "\r\n").replace("  ", "\t"), id="tabs and CRLF"),
        pytest.param("ruby", RUBY_CLASS.replace("    def call", "     def call"), id="uneven indentation"),
        pytest.param("ruby", RUBY_CLASS.replace("  ", ""), id="no indentation"),
        pytest.param("python", PYTHON_CLASS, id="python"),
        pytest.param("ruby", RUBY_HELPERS, id="ruby helpers"),
        pytest.param("python", PYTHON_HELPERS, id="python helpers"),
        pytest.param(
            "python", PYTHON_CLASS.replace("VOLTS = 4.0 / 8", "from math import pi\nVOLTS = pi / pi / 2"), id="pi"
        ),
    ],
)
def test_a_plugins_class_runs_with_each_items_own_arguments(tmp_path, language, source):
    folder = with_class(tmp_path, language, source)
    assert [(values["A__C"], values["B__C"]) for values in decode(folder, "0a0a02", "0a0a00")] == [(20.25, 3), (-1, -1)]


@pytest.mark.parametrize(
    "language, old, new",
    [
        ("ruby", "    VOLTS = 4.0 / 8\n", "    VOLTS = 9\n    def self.unused\n    end\n     VOLTS = 0.5\n"),
        ("python", "VOLTS = 4.0 / 8", "VOLTS = 0\nfor half in (0.25, 0.25):\n    VOLTS += half"),
        ("python", "VOLTS = 4.0 / 8", "from calibration import log10\nVOLTS = log10(1)"),
    ],
    ids=["set again, indented further", "summed in a loop", "imported under a name of math's"],
)
def test_a_constant_of_a_class_is_right_or_unknown(tmp_path, language, old, new):
    folder = with_class(tmp_path, language, (RUBY_CLASS if language == "ruby" else PYTHON_CLASS).replace(old, new))
    (folder / "targets/LAB/lib/calibration.py").write_text("def log10(number):\n    return 0.5\n")
    assert decode(folder, "0a0a02")[0]["A__C"] in (20.25, None)


@pytest.mark.parametrize(
    "language, source, place",
    [
        ("ruby", RUBY_CLASS.replace("value / 3", "value.to_s =~ /3/"), "gain_conversion.rb:18"),
        ("ruby", RUBY_CLASS.replace("value / 3", "@last = value"), "gain_conversion.rb:18"),
        ("ruby", RUBY_CLASS.replace("value / 3", "call(value, packet, buffer)"), "gain_conversion.rb:18"),
        ("python", PYTHON_CLASS.replace("value // 3", "numpy.cross(value, 3)"), "gain_conversion.py:20"),
    ],
    ids=["regular expression", "state", "recursion", "library"],
)
def test_an_unsupported_class_gives_null_and_names_both_places(tmp_path, language, source, place):
    folder = with_class(tmp_path, language, source)
    (values,) = decode(folder, "0a0a02")
    assert (values["A"], values["A__C"], values["GAIN"]) == (10, None, 2)
    assert any("lab.txt:3:" in warning and place in warning for warning in warnings(folder))


@pytest.mark.parametrize("language, code", [("ruby", "File.read('x')"), ("python", "open('x').read()")])
def test_unsupported_code_costs_only_its_own_item_or_command(tmp_path, language, code):
    code = f"x = 1\n{code}"
    definitions = (
        f"{PACKET}APPEND_ITEM A 8 UINT\n{generic(code)}APPEND_ITEM B 8 UINT\n{generic('value + 1')}"
        f"{COMMAND}APPEND_PARAMETER A 8 UINT 0 9 0\n"
        f"COMMAND LAB ODD BIG_ENDIAN\nAPPEND_PARAMETER A 8 UINT 0 9 0\n{generic(code, 'WRITE')}"
        "COMMAND LAB CHECKED BIG_ENDIAN\nVALIDATOR own_validator.rb\n"
    )
    folder = plugin(tmp_path, definitions, language=language)
    (values,) = decode(folder, "0102")
    assert (values["A"], values["A__C"], values["B__C"]) == (1, None, 3)
    assert any("lab.txt:5:" in warning and "A is null" in warning for warning in warnings(folder))
    assert encode(folder, "A 1") == b"\x01"
    for call in (["LAB ODD with A 1"], ["LAB ODD"], ["LAB CHECKED"], ["LAB CHECKED", "--no-range-check"]):
        refusal("encode", folder, *call)


@pytest.mark.parametrize("code", ["packet.read('A').to_f + 1", "packet.read('A') == 0 ? 1 : 0"])
def test_what_depends_on_an_unsupported_conversion_is_null_too(tmp_path, code):
    definitions = f"{PACKET}APPEND_ITEM A 8 UINT\n{generic('Tables.find(value)')}ITEM B 0 0 DERIVED\n{generic(code)}"
    folder = plugin(tmp_path, definitions)
    assert decode(folder, "01")[0]["B"] is None
    assert any("B cannot run" in warning for warning in warnings(folder))


def test_an_input_that_fails_or_is_missing_is_not_taken_for_zero(tmp_path):
    first = f"{PACKET}APPEND_ITEM N 8 UINT\nAPPEND_ITEM A 8 UINT\n{generic('4 / value')}"
    folder = plugin(tmp_path, first + "ITEM B 0 0 DERIVED\n" + generic("packet.read('A').to_f"))
    assert [values["B"] for values in decode(folder, "0002", "0000", "00")] == [2.0, None, None]


@pytest.mark.parametrize(
    "language, item, code",
    [("ruby", "ARRAY_ITEM A 8 UINT 160000", "packet.read('A', :RAW).size"), ("python", "ITEM A 8 BLOCK", "value[0]")],
    ids=["each element reads them all", "bytes"],
)
def test_code_that_could_not_run_on_its_item_is_warned_of(tmp_path, language, item, code):
    folder = plugin(tmp_path, f"{PACKET}APPEND_{item}\n{generic(code)}", language=language)
    assert any("A cannot run" in warning for warning in warnings(folder))


def test_an_item_may_read_hundreds_of_others(tmp_path):
    items = "".join(f"APPEND_ITEM X{index} 8 UINT\n" for index in range(300))
    code = "total = 0\n" + "\n".join(f"total += packet.read('X{index}')" for index in range(300))
    folder = plugin(tmp_path, f"{PACKET}{items}ITEM ALL 0 0 DERIVED\n{generic(code)}")
    assert decode(folder, "01" * 300)[0]["ALL"] == 300


@pytest.mark.parametrize("code", ["1 / (value - 1)", "while value == 1 do end; 1", "'x' * 10 ** 12 if value == 1; 1"])
def test_code_that_fails_on_one_value_gives_null_or_refuses_and_goes_on(tmp_path, code):
    definitions = f"{PACKET}APPEND_ITEM A 8 UINT\n{generic(code)}"
    folder = plugin(tmp_path, f"{definitions}{COMMAND}APPEND_PARAMETER A 8 UINT 0 9 2\n{generic(code, 'WRITE')}")
    assert [values["A__C"] for values in decode(folder, "01", "02")] == [None, 1]
    assert "write conversion" in refusal("encode", folder, "LAB SET with A 1")


@pytest.mark.parametrize("reads", [{"A": "A"}, {"A": "B", "B": "C", "C": "A"}, {"PACKET_TIME": "PACKET_TIMESECONDS"}])
def test_a_cycle_is_refused(tmp_path, reads):
    items = (f"ITEM {name} 0 0 DERIVED\n" + generic(f"packet.read('{other}')") for name, other in reads.items())
    problem = refusal("check", plugin(tmp_path, PACKET + "".join(items)))
    assert "lab.txt:2:" in problem and "depends on itself" in problem


def test_a_chain_of_derived_items_is_no_cycle(tmp_path):
    code = "packet.read('X{0}') * packet.read('X{0}') - packet.read('X{0}')"
    items = (f"ITEM X{index + 1} 0 0 DERIVED\n{generic(code.format(index))}" for index in range(5))
    assert decode(plugin(tmp_path, f"{PACKET}APPEND_ITEM X0 8 UINT\n{''.join(items)}"), "02")[0]["X5"] == 2
