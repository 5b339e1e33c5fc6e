from collections import Counter
from datetime import datetime
from struct import pack

import openpyxl
import pytest
import xlwt
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment

from ingest.errors import SourceError
from ingest.formats import tables
from ingest.formats.registry import Origin, convert_document
from ingest.formats.spreadsheets.package import Package
from tests.ingest.samples import build_zip, convert_to_markdown, serialize_document

STRICT_NAMESPACES = 'xmlns="http://purl.oclc.org/ooxml/spreadsheetml/main" xmlns:r="http://purl.oclc.org/ooxml/officeDocument/relationships"'


def build_workbook(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook, workbook.active


def convert_workbook(workbook):
    return convert_document(serialize_document(workbook), Origin("a.xlsx"))


def build_relationships(**targets):
    """Return a relationships part in which each keyword is both the ID and the type."""
    elements = "".join(
        f'<Relationship Id="{kind}" Type="x/{kind}" Target="{target}" TargetMode="{"External" if ":" in target else "Internal"}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{elements}</Relationships>"


def build_strict_xlsx(cells, parts=None):
    return build_zip(
        {
            "xl/workbook.xml": f'<workbook {STRICT_NAMESPACES}><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": build_relationships(worksheet="s.xml", person="people.xml"),
            "xl/styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="31"/></cellXfs></styleSheet>',
            "xl/s.xml": f"<worksheet {STRICT_NAMESPACES}><sheetData><row>{cells}</row></sheetData></worksheet>",
            **(parts or {}),
        }
    )


def build_ods(table, parts=None):
    xml = f'<r xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:d="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:l="http://www.w3.org/1999/xlink"><t:table t:name="S">{table}</t:table></r>'
    return build_zip({"content.xml": xml, **(parts or {})})


def encode_record(record_type, body=b""):
    header = [record_type] if record_type < 128 else [record_type & 127 | 128, record_type >> 7]
    return bytes([*header, len(body)]) + body


def encode_string(text):
    return pack("<I", len(text)) + text.encode("utf-16-le")


def build_xlsb():
    def encode_row(row, *cells, is_hidden=False):
        header = encode_record(0, pack("<IIHBB", row, 0, 300, 0, 16 if is_hidden else 0) + bytes(5))
        return header + b"".join(
            encode_record(record_type, pack("<II", column, style) + value)
            for column, (record_type, style, value) in enumerate(cells)
        )

    secret = (6, 0, encode_string("secret"))
    sheet = [
        encode_record(60, pack("<4IH", 2, 2, 0, 0, 1)),
        encode_record(148, pack("<4I", 0, 3, 0, 2)),
        encode_record(145),
        encode_row(0, (7, 0, pack("<I", 0)), (6, 0, encode_string("Rate")), secret),
        encode_row(1, (6, 0, encode_string("North")), (2, 1, pack("<i", 25 << 2 | 3))),
        encode_row(2, (1, 0, b""), (5, 1, pack("<d", -0.5))),
        encode_row(3, secret, is_hidden=True),
        encode_record(146),
        encode_record(176, pack("<4I", 1, 2, 0, 0)),
        encode_record(494, pack("<4I", 0, 0, 1, 1) + encode_string("hyperlink") + encode_string("") * 3),
    ]
    styles = [
        encode_record(615, pack("<I", 1)),
        encode_record(44, pack("<H", 164) + encode_string("0.0%")),
        encode_record(47, bytes(16)),
        encode_record(617, pack("<I", 2)),
        encode_record(47, bytes(16)),
        encode_record(47, pack("<HH", 0, 164) + bytes(12)),
    ]
    comments = [
        encode_record(632, encode_string("Ada")),
        encode_record(635, pack("<5I", 0, 1, 1, 1, 1) + bytes(16)),
        encode_record(637, b"\0" + encode_string("Estimate")),
    ]
    sheet_record = encode_record(156, pack("<II", 0, 1) + encode_string("worksheet") + encode_string("S"))
    return build_zip(
        {
            "_rels/.rels": build_relationships(officeDocument="xl/workbook.bin"),
            "xl/workbook.bin": sheet_record + encode_record(144) + encode_record(132),
            "xl/_rels/workbook.bin.rels": build_relationships(worksheet="s.bin"),
            "xl/_rels/s.bin.rels": build_relationships(hyperlink="https://example.org/", comments="c.bin"),
            "xl/sharedStrings.bin": encode_record(159, pack("<II", 1, 1))
            + encode_record(19, b"\0" + encode_string("Area")),
            "xl/styles.bin": b"".join(styles),
            "xl/s.bin": b"".join(sheet),
            "xl/c.bin": b"".join(comments),
        }
    )


def test_xlsx_cells_are_formatted():
    workbook, sheet = build_workbook(
        ["Report"], [], ["a", "b", None, "c", "d"], [0.25, None, None, datetime(2031, 4, 9), "=1+1"], [3, True, None, "x|y\nz"]
    )  # fmt: skip
    sheet["A4"].number_format = "0%"
    sheet["D4"].number_format = "mm-dd-yy"  # built-in format 14, the short date of the reader's locale
    assert (
        "Report\n\n| a | b | c | d |\n| --- | --- | --- | --- |\n| 25% |  | 2031-04-09 | =1+1 |\n| 3 | TRUE | x\\|y<br>z |  |"
        in convert_workbook(workbook).body
    )


def test_xlsx_hidden_content_is_skipped_and_counted():
    workbook, sheet = build_workbook(["a", "secret", "b"], ["secret", 1, 2], [3, 4, "secret"])
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[2].hidden = True
    sheet["C3"].number_format = ";;;"
    sheet["A2"].comment = Comment("secret", "Ada")
    workbook.create_sheet("Pay").append(["secret"])
    workbook["Pay"].sheet_state = "veryHidden"
    content = convert_workbook(workbook)
    assert "| a | b |\n| --- | --- |\n| 3 |  |\n" in content.body
    assert "secret" not in content.body and "*Hidden rows left out: 1.*" in content.body
    assert content.notices == [
        "hidden sheets were skipped: Pay",
        "skipped hidden cells: 1, hidden rows: 1, hidden columns: 1",
    ]


def test_xlsx_merged_text_is_repeated_except_in_a_title():
    workbook, sheet = build_workbook(["Title"], ["Area", "Sales"], ["North", 1, 2], [None, 3, 4])
    for cell_range in ("A1:C1", "B2:C2", "A3:A4"):
        sheet.merge_cells(cell_range)
    assert convert_workbook(workbook).body.endswith(
        "Title\n\n| Area | Sales | Sales |\n| --- | --- | --- |\n| North | 1 | 2 |\n| North | 3 | 4 |\n"
    )


def test_xlsx_links_comments_and_charts_are_converted():
    workbook, sheet = build_workbook(["Item", "Cost"], ["Crane", 900], ["Plan", 5])
    sheet["A2"].hyperlink = "https://example.org/a|b"
    sheet["A3"].hyperlink = "obsidian://open"
    sheet["B2"].comment = Comment("Ada:\nSee [[x]] #tag", "Ada")
    chart = BarChart()
    chart.title = "Costs"
    chart.add_data(Reference(sheet, range_string="Sheet!B2:B3"))
    sheet.add_chart(chart)
    body = convert_workbook(workbook).body
    assert "| [Crane](https://example.org/a%7Cb) | 900 |\n| Plan (obsidian://open) | 5 |" in body
    assert "> [!note] Comment on B2 (Crane, 900) by Ada\n> See \\[\\[x]] \\#tag" in body
    assert "**Chart: Costs**" in body and "| Range |" in body


def test_strict_xlsx_with_escapes_phonetic_runs_and_iso_dates():
    cells = '<c t="inlineStr"><is><r><t>a_x000D_\nb</t></r><r><t>_x005F_x0041_</t></r><rPh><t>ruby</t></rPh></is></c><c t="d" s="1"><v>2031-04-09</v></c>'
    assert "| a<br>b_x0041\\_ | 2031-04-09 |" in convert_to_markdown("a.xlsx", build_strict_xlsx(cells))


def test_xlsx_threaded_comments_and_cached_chart_data():
    series = '<ser><tx><v>Rate</v></tx><cat><pt idx="0"><v>May</v></pt></cat><val><formatCode>0%</formatCode><pt idx="0"><v>0.5</v></pt></val></ser>'
    parts = {
        "xl/_rels/s.xml.rels": build_relationships(
            threadedComment="t.xml", comments="c.xml", drawing="d.xml"
        ),
        "xl/people.xml": '<r><person id="1" displayName="Ada"/></r>',
        "xl/t.xml": '<r><threadedComment ref="A1" personId="1"><text>Why?</text></threadedComment></r>',
        "xl/c.xml": '<r><comment ref="A1"><text><t>placeholder</t></text></comment></r>',
        "xl/d.xml": "<r><anchor><pic/></anchor><anchor><sp><p><t>Draft</t></p></sp></anchor></r>",
        "xl/_rels/d.xml.rels": build_relationships(chart="chart.xml"),
        "xl/chart.xml": f"<r>{series}</r>",
    }
    assert convert_to_markdown("a.xlsx", build_strict_xlsx("<c><v>7</v></c>", parts)).endswith(
        "> [!note] Comment on A1 (7) by Ada\n> Why?\n\nDraft\n\n**Chart**\n\n|  | Rate |\n| --- | --- |\n| May | 50% |\n\n*Images left out: 1.*\n"
    )


def test_xlsx_parts_are_parsed_once_regardless_of_sheet_count(monkeypatch):
    workbook, _ = build_workbook(["a"])
    for index in range(5):
        workbook.create_sheet(f"S{index}").append(["text", "=1+1"])
    parse_counts = Counter()
    parse_part = Package.parse_part
    monkeypatch.setattr(
        Package, "parse_part", lambda self, path: parse_counts.update([path]) or parse_part(self, path)
    )
    assert convert_workbook(workbook).body.count("=1+1") == 5
    assert parse_counts["xl/styles.xml"] == parse_counts["xl/workbook.xml"] == 1


def test_oversized_xlsx_is_refused_before_its_rows_are_parsed(monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 10)
    with pytest.raises(SourceError, match="limit of 10 cells"):
        convert_to_markdown("a.xlsx", build_strict_xlsx("<malformed" + "<c><v>1</v></c>" * 11))


@pytest.mark.parametrize("file_name", ["a.xls", "a.xlsx"])
def test_xls_formats_merged_ranges_and_hidden_rows(file_name):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("S")
    sheet.write_merge(0, 1, 0, 0, "North")
    sheet.write(0, 1, 0.25, xlwt.easyxf(num_format_str="0%"))
    sheet.write(1, 1, 2134, xlwt.easyxf(num_format_str="00000"))
    sheet.write(2, 0, "secret")
    sheet.write(0, 2, "secret")
    sheet.row(2).hidden = sheet.col(2).hidden = True
    content = convert_document(serialize_document(workbook), Origin(file_name))
    assert "| North | 25% |\n| --- | --- |\n| North | 02134 |\n\n" in content.body
    assert content.notices == ["skipped hidden rows: 1, hidden columns: 1"]


def test_xlsb_formats_merged_ranges_links_comments_and_hidden_rows():
    assert convert_to_markdown("a.xlsb", build_xlsb()) == (
        "## S\n\n| Area | [Rate](https://example.org/) |\n| --- | --- |\n| North | 25.0% |\n| North | -50.0% |\n\n"
        "> [!note] Comment on B2 (North, 25.0%) by Ada\n> Estimate\n\n*Hidden rows left out: 1.*\n\n*Hidden columns left out: 1.*\n"
    )


def test_ods_repeated_cells_are_expanded_and_blank_rows_are_skipped():
    row = (
        '<t:table-row><t:table-cell t:number-columns-repeated="2"><p>25<s/>%</p></t:table-cell></t:table-row>'
    )
    blank_rows = '<t:table-row t:number-rows-repeated="1048000"><t:table-cell t:number-columns-repeated="16384"/></t:table-row>'
    assert (
        convert_to_markdown("a.ods", build_ods(row + blank_rows))
        == "## S\n\n| 25 % | 25 % |\n| --- | --- |\n"
    )
    with pytest.raises(SourceError, match="limit"):
        convert_to_markdown("a.ods", build_ods(blank_rows.replace('"/>', '"><p>x</p></t:table-cell>')))


def test_ods_merged_ranges_links_comments_charts_and_hidden_rows():
    table = """<t:shapes><d:object l:href="./Object 1"/></t:shapes>
        <t:table-column t:number-columns-repeated="2"/><t:table-column t:visibility="collapse"/>
        <t:table-row><t:table-cell t:number-rows-spanned="2"><p>North</p></t:table-cell>
        <t:table-cell><annotation><creator>Ada</creator><p>Why?</p></annotation><p>1</p></t:table-cell>
        <t:table-cell><p>secret</p></t:table-cell></t:table-row>
        <t:table-row><t:covered-table-cell/><t:table-cell><p><a l:href="https://example.org/">2</a></p></t:table-cell></t:table-row>
        <t:table-row t:visibility="filter"><t:table-cell><p>secret</p></t:table-cell></t:table-row>"""
    chart = "<r><chart><title><p>Sales</p></title><plot-area/></chart></r>"
    assert convert_to_markdown("a.ods", build_ods(table, {"Object 1/content.xml": chart})) == (
        "## S\n\n| North | 1 |\n| --- | --- |\n| North | [2](https://example.org/) |\n\n"
        "> [!note] Comment on B1 (North, 1) by Ada\n> Why?\n\n**Chart: Sales**\n\n*Hidden rows left out: 1.*\n\n*Hidden columns left out: 1.*\n"
    )


@pytest.mark.parametrize(
    ("text", "expected_start"),
    [
        ("Boat,\nTern,\nSkua,\nEider,sold\nFulmar,\n", "| Boat |  |\n"),
        ("Boat,\nTern,12\nSkua,14\nEider,9\n", "| Boat |  |\n"),
        ("Boats,\nName,2031\nSkua,14\nEider,9\n", "Boats\n\n| Name | 2031 |\n"),
        ("Boats,\nSpring,\n,\nName,State\nSkua,\nEider,\n", "Boats\n\nSpring\n\n| Name | State |\n"),
    ],
)
def test_leading_rows_are_titles_only_above_a_header(text, expected_start):
    workbook, _ = build_workbook(*(line.split(",") for line in text.splitlines()))
    assert convert_workbook(workbook).body.startswith(f"## Sheet\n\n{expected_start}")
