"""ERB, older plugins, the summary of `check`, and `import`."""

import pytest
from harness import GROUNDGATE, Process, groundgate, strict_json
from offline import COMMAND, DEFINITIONS, PACKET, ask_ruby, decode, encode, generic, need_ruby, plugin, refusal
from offline import warnings, write_files

FOLDER = "targets/LAB/cmd_tlm/"
ITEM = "APPEND_ITEM {} 8 UINT\n".format


def items(folder, flags=()):
    """The packet's own values, in order, from bytes that count upward."""
    (values,) = decode(folder, bytes(range(64)), flags=flags)
    return [(name, value) for name, value in values.items() if not name.startswith(("PACKET_TIME", "RECEIVED_"))]


def names(folder, flags=()):
    return [name for name, _ in items(folder, flags)]


def with_constants(folder, source, template):
    files = {"targets/LAB/target.txt": "REQUIRE mission.rb\n", "targets/LAB/lib/mission.rb": source}
    return plugin(folder, PACKET + template, files)


TEMPLATES = [
    "<% (1..3).each do |n| %>\n  APPEND_ITEM CELL<%= n %> <%= 2 ** (n + 2) %> UINT\n<% end %>\n",
    "<% 2.times { |i| 3.downto(2) { |j| %>APPEND_ITEM B<%=i * 4 + j%> 1 UINT\n<% } } %>",
    "<% for n in %w[a b] -%>\n  <%- name = n.upcase * 2 -%>\nAPPEND_ITEM <%= name -%>\n 8 UINT\n<% end -%>\n",
    "<% used = 0; while true %><% used += 3; break if used > 9 %>APPEND_ITEM U<%= used %> 8 INT\n<% end %>",
    "<% 4.times do |i| next if i == 1 %><% if i < 1 %>APPEND_ITEM A<% elsif i.odd? %>APPEND_ITEM B<% else %>"
    "APPEND_ITEM C<% end %> 8 UINT\n<% end %>",
    "<% case 'udp' when 'tcp' %>APPEND_ITEM T 8 UINT<% when 'udp', 'serial' %>APPEND_ITEM U 8 UINT<% end %>",
    "<%\n  sizes = {\n    volts: 16, # counts\n    amps: 8,\n  }\n%>\n<% sizes.each_with_index do |(k, v), i| %>\n"
    "APPEND_ITEM <%= \"#{k}_#{'%02d' % i}\" %> <%= v %> UINT\n<% end %>",
    "APPEND_ITEM A 8 UINT<%# it's\nnothing %><%= nil %>\nPOLY_READ_CONVERSION <%= 1e-5 %> <%= (10 / 3.0).round(3) %>",
    'APPEND_ITEM A 8 UINT\nUNITS "" "<%%= <%= [1, :b] %> é"',
    r"""<%= (1..2).map { |i| "APPEND_ITEM M#{i} 8 UINT" }.join("\n") %>""",
    "<%2.times do |i|%>APPEND_ITEM A<%=i%> 8 UINT\n<%end%>",
    "<%10.times do |i|\n%>APPEND_ITEM A<%=i%> 8 UINT\n<%end%>",
    "<% # harmless %>\n<% n = @unset || 1 # so is this -%>\nAPPEND_ITEM A<%= n %> 8 UINT",
]


@pytest.mark.parametrize("template", TEMPLATES, ids=range(len(TEMPLATES)))
def test_a_template_defines_what_rubys_own_rendering_does(tmp_path, template):
    (text,) = ask_ruby("[ERB.new(q, trim_mode: '-').result]", template)
    plain = plugin(tmp_path / "plain", PACKET + text, {"plugin.txt": "TARGET LAB LAB\nDISABLE_ERB\n"})
    assert items(plugin(tmp_path, PACKET + template)) == items(plain) != []


def test_variables_reach_both_kinds_of_file_and_comments_are_not_run(tmp_path):
    head = "VARIABLE count 1\nVARIABLE name LAB\n<% if count.to_i > 0 %>\nTARGET LAB <%= name %>\n<% end %>\n"
    body = "# <%= raise %>\n<% count.to_i.times do |i| %>" + ITEM("<%= target_name %><%= i %>") + "<% end %>"
    folder = plugin(tmp_path, PACKET + body, {"plugin.txt": head})
    assert names(folder) == ["LAB0"]
    assert names(folder, ["--var", "count=2", "--var", "name=BAY"]) == ["BAY0", "BAY1"]


def test_partials_have_their_own_locals_and_may_be_another_targets(tmp_path):
    files = {
        FOLDER + "_pair.txt": "<% n ||= 0 %>" + ITEM("<%= kind %><%= n %>") + "<% kind = 'lost' %>",
        "targets/BUS/cmd_tlm/_header.txt": ITEM("<%= target_name %>_<%= '%X' % apid %>"),
    }
    template = (
        '<% kind = "own" %><%= render "../../BUS/cmd_tlm/_header.txt", locals: {apid: 0x2A} %>\n'
        '<%= render "_pair.txt", locals: {kind: "A", n: 1} %><%= render("_pair.txt", :locals => {:kind => :B}) %>'
    )
    assert names(plugin(tmp_path, PACKET + template + ITEM("<%= kind %>"), files)) == ["LAB_2A", "A1", "B0", "OWN"]


def test_constants_come_from_a_required_file_that_has_methods_too(tmp_path):
    source = """require 'json'
module Mission
  BASE = 0x10
  CHANNELS = [
    "X#{BASE + 1}",
    ENV.fetch('LAB_UNSET', 'Y'),
  ].freeze
  def self.header(name)
    name.gsub(/a/) { $1 }
  end
end
"""
    template = "<% Mission::CHANNELS.each do |name| %>" + ITEM("<%= name %>") + "<% end %>"
    assert names(with_constants(tmp_path, source, template)) == ["X17", "Y"]


@pytest.mark.parametrize(
    "source, code",
    [
        ("K = [1]\ndef add(x)\n  K << x\nend\nadd(2)\n", "K.size"),
        ("K = [1, 2].max_by { |x| x }\n", "defined?(K) ? K : 1"),
        ("module M\n  K = 1\nend\n", "defined?(M) ? 2 : 1"),
        ("K = 2\n__END__\nK = 1\n", "K"),
        ("K = [1]\nSAME = K\nSAME.insert(0, 1)\n", "K.size"),
        ("K = 1\nmodule M\n  K = [2].max_by { |x| x }\n  J = K\nend\n", "M::J"),
        ("K = 2\nHELP = <<TEXT\nK = 1\nTEXT\n", "K"),
        ("", "File.join('a', 'b').split('/').size"),
    ],
)
def test_a_value_is_right_or_the_template_is_refused(tmp_path, source, code):
    folder = with_constants(tmp_path, source, ITEM(f"A<%= {code} %>"))
    assert groundgate("check", folder).returncode == 1 or names(folder) == ["A2"]


@pytest.mark.parametrize(
    "code", ["require 'ground/ids'", "require File.expand_path('../../../../lib/ground/ids', __FILE__)"]
)
def test_require_takes_the_file_in_the_folder_that_it_names(tmp_path, code):
    files = {"lib/flight/ids.rb": "ID = 1\n", "lib/ground/ids.rb": "ID = 2\n"}
    assert names(plugin(tmp_path, f"{PACKET}<% {code} %>" + ITEM("A<%= ID %>"), files)) == ["A2"]
    assert "ID" in refusal("check", plugin(tmp_path, "<% require 'ids' %><%= ID %>", files))


def test_the_environment_is_read(tmp_path):
    head = "TARGET LAB <%= ENV['LAB_NAME'] %>_<%= ENV['LAB_UNSET'] || ENV.fetch('LAB_UNSET', 'B') %>\n"
    folder = plugin(tmp_path, PACKET + "CATCHALL\n", {"plugin.txt": head})
    check = Process(GROUNDGATE, "check", folder, "--json", LAB_NAME="A")
    assert check.wait() == 0 and list(strict_json(check.matching('{"targets"')[0])["targets"]) == ["A_B"]


@pytest.mark.parametrize(
    "fault, problem",
    [
        ("<%= nope %>", "nope"),
        ("<%= 1 / 0 %>", "division by zero"),
        ("<%= '2' + 1 %>", "text"),
        ("<% raise 'too wide' %>", "too wide"),
        ("<%= ENV.fetch('LAB_UNSET') %>", "LAB_UNSET"),
        ("<% if true %>", "has no 'end'"),
        ("<%= 1", "has no %>"),
        ("<% # note %>APPEND_ITEM B 8 UINT", "<%# comment %>"),
        ("<%= render '_absent.txt' %>", "_absent.txt"),
        ("<%= Headers.tlm('HK') %>", "groundgate import"),
        ("APPEND_ITEM <%= 'B' %> 8 UNIT", "UNIT"),
    ],
)
@pytest.mark.parametrize("file", ["lab.txt", "_part.txt"])
def test_an_error_is_at_the_templates_own_line(tmp_path, file, fault, problem):
    text = "\n<% 9.times do |i| -%>\n" + ITEM("A<%= i %>") + "<% end %><%#\n%>\n" + fault + "\n"
    files = {DEFINITIONS: PACKET + "<%= render '_part.txt' %>\n"}
    files[FOLDER + file] = PACKET.strip() + text if file == "lab.txt" else text
    said = refusal("check", plugin(tmp_path, "", files))
    assert f"{file}:6:" in said and problem in said


@pytest.mark.parametrize(
    "template",
    [
        "<% while true do end %>",
        "<%= render '_again.txt' %>",
        "<% text = 'x' * 100_000; loop do %><%= text %><% end %>",
        "<%= 'x' * 10 ** 12 %>",
        "<%= (1..10 ** 12).to_a.size %>",
        "<% list = []; list << list %><%= list %>",
        "<%= " + "(" * 5000 + "1" + ")" * 5000 + " %>",
        "<%= 1" + " + 1" * 50_000 + " %>",
        "<% loop { (2 ** 126).to_s(2) } %>",
        "<% loop { 1e308 % 1e-308 } %>",
        "<% text = 'x' * 10 ** 7; loop { text.chomp(text) } %>",
        "<% text = 'x' * 10 ** 7; loop { ENV[text] } %>",
    ],
    ids=["loop", "recursion", "output", "text", "array", "circle", "brackets", "chain", "base", "rest", "chomp", "ENV"],
)
def test_a_runaway_is_refused(tmp_path, template):
    folder = plugin(tmp_path, "\n" + template, {FOLDER + "_again.txt": "\n<%= render '_again.txt' %>"})
    assert ".txt:2: in ERB" in refusal("check", folder)


@pytest.mark.parametrize(
    "code",
    ["render '../../../../_outside.txt'", "render '{}/_outside.txt'", "render '_link.txt'"]
    + ["File.read('{}/_outside.txt')", "require '{}/outside'; KEPT", "require 'link'; KEPT"],
)
def test_files_outside_the_plugin_are_not_read(tmp_path, code):
    write_files(tmp_path, {"_outside.txt": "PRIVATE", "outside.rb": "KEPT = 'PRIVATE'\n"})
    folder = plugin(tmp_path, f"<%= {code.format(tmp_path)} %>")
    (folder / FOLDER / "_link.txt").symlink_to(tmp_path / "_outside.txt")
    (folder / "targets/LAB/link.rb").symlink_to(tmp_path / "outside.rb")
    said = refusal("check", folder)
    assert "lab.txt:1:" in said and "PRIVATE" not in said


def test_a_cosmos_4_folder_loads_with_its_macros(tmp_path):
    macros = (
        f"MACRO_APPEND_START 1 2\n{ITEM('<%= @target_name %>')}{ITEM('B')}STATE ON 3\nMACRO_APPEND_END\n"
        f"MACRO_APPEND_START 1 0 '%s_%02d'\n{ITEM('C')}MACRO_APPEND_END\n"
    )
    write_files(tmp_path, {DEFINITIONS: PACKET + macros, "targets/LAB/target.txt": "AUTO_SCREEN_SUBSTITUTE\n"})
    assert dict(items(tmp_path)) == dict(LAB1=0, B1=1, LAB2=2, B2=3, C_01=4, C_00=5, B1__C=1, B2__C="ON")


@pytest.mark.parametrize("macro", ["1 2\n" + ITEM("A"), "1 2000000000\n" + ITEM("A") + "MACRO_APPEND_END"])
def test_a_macro_without_end_is_refused(tmp_path, macro):
    assert "lab.txt:2:" in refusal("check", plugin(tmp_path, f"{PACKET}MACRO_APPEND_START {macro}"))


def test_deployment_keywords_get_one_note(tmp_path):
    head = "TARGET LAB LAB\nTLM_LOG_CYCLE_TIME 5\nMICROSERVICE a b\nCMD ruby a.rb\nTOOL a b\nURL x\nWIDGET w\n"
    (note,) = warnings(plugin(tmp_path, PACKET + "CATCHALL\n", {"plugin.txt": head}))
    assert all(word in note for word in ("note:", "TLM_LOG_CYCLE_TIME", "MICROSERVICE", "TOOL", "WIDGET"))


def test_check_ends_with_what_will_run_and_what_will_not(tmp_path):
    definitions = PACKET + ITEM("A") + generic("value + 1") + COMMAND
    assert "Nothing is left out" in groundgate("check", plugin(tmp_path, definitions)).stdout
    head = "TARGET LAB LAB\nINTERFACE OWN_INT own_interface.rb\nMAP_TARGET LAB\n"
    definitions = definitions.replace("value + 1", "Tables.find(value)") + "VALIDATOR own_validator.rb\n"
    done = groundgate("check", plugin(tmp_path, definitions, {"plugin.txt": head}))
    will, will_not = done.stdout.split("Will run:")[1].split("Will not run")
    assert done.returncode == 0 and "1 telemetry packet, 0 commands and 0 links" in will
    assert all(name in will_not for name in ("OWN_INT", "LAB SET", "LAB HK A"))


HEADERS = """module Headers
  def self.id(name) = "APPEND_ID_ITEM #{name.gsub(/[aeiou]/i, '')} 8 UINT 0"
end
"""


def test_import_renders_a_plugin_that_needs_ruby_once_for_each_name(tmp_path):
    need_ruby()
    files = {
        "plugin.txt": "VARIABLE top 1\nTARGET LAB LAB\nTARGET LAB BAY\n",
        "targets/LAB/target.txt": "REQUIRE headers.rb\n",
        "targets/LAB/lib/headers.rb": HEADERS,
        FOLDER + "_set.txt": "APPEND_PARAMETER A 8 UINT 0 9 <%= default %>\n",
    }
    template = (
        f'{PACKET}<%= Headers.id(target_name) %>\nFORMAT_STRING "<%%d>"\n# <%= raise %>\n'
        f'{COMMAND}<%= render "_set.txt", locals: {{default: top}} %>'
    )
    folder, plain = plugin(tmp_path, template, files), tmp_path / "plain"
    assert "groundgate import" in refusal("check", folder)
    done = groundgate("import", folder, plain, "--var", "top=7")
    assert done.returncode == 0 and "runs the plugin's code" in done.stderr
    assert items(plain, ["--target", "LAB"]) == [("LB", 0), ("LB__F", "<0>")]
    assert names(plain, ["--target", "BAY"])[0] == "BY"
    assert encode(plain) == b"\x07"
    assert "already has something" in refusal("import", folder, plain)


@pytest.mark.parametrize(
    "files",
    [
        {"targets/LAB/target.txt": "REQUIRE headers\n"},
        {"targets/LAB/lib/headers.rb": "require 'openc3'\n" + HEADERS},
        {"plugin.txt": "TARGET LAB &\n  LAB\n"},
        {
            DEFINITIONS: PACKET + "<%= render 'parts/_outer.txt' %>",
            FOLDER + "parts/_outer.txt": "<%= render '_inner.txt' %>",
            FOLDER + "parts/_inner.txt": "<%= Headers.id('tag') %>",
        },
    ],
    ids=["no extension", "requires COSMOS", "continued line", "nested partial"],
)
def test_import_takes_what_check_takes(tmp_path, files):
    need_ruby()
    usual = {"targets/LAB/target.txt": "REQUIRE headers.rb\n", "targets/LAB/lib/headers.rb": HEADERS}
    done = groundgate("import", plugin(tmp_path, PACKET + "<%= Headers.id('tag') %>", usual | files), tmp_path / "new")
    assert done.returncode == 0, done.stderr
    assert names(tmp_path / "new") == ["TG"]


def test_a_failed_import_names_the_line_and_leaves_nothing(tmp_path):
    need_ruby()
    assert "lab.txt:2" in refusal("import", plugin(tmp_path, PACKET + "<%= raise 'no' %>"), tmp_path / "plain")
    assert not (tmp_path / "plain").exists()
