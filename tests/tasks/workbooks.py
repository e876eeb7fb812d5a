"""Small .xlsx files, written by hand so that no library stands between the test and the format."""

import io
import zipfile
from datetime import date
from xml.sax.saxutils import escape

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
PACKAGE = 'xmlns="http://schemas.openxmlformats.org/package/2006/relationships"'
KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def cell(value, place):
    if isinstance(value, date):
        return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'


def workbook(sheets, extra_row="", merged=""):
    """The bytes of a workbook, from each sheet's rows by its name."""
    numbered = [*enumerate(sheets, 1)]
    names = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in numbered)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{KINDS}/worksheet" Target="worksheets/{n}.xml"/>' for n, _ in numbered
    )
    root = f'<Relationship Id="r" Type="{KINDS}/officeDocument" Target="xl/workbook.xml"/>'
    parts = {
        "_rels/.rels": f"<Relationships {PACKAGE}>{root}</Relationships>",
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{KINDS}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships {PACKAGE}>{links}</Relationships>",
        "xl/styles.xml": f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    }
    for n, name in numbered:
        rows = "".join(
            f'<row r="{line}">{"".join(cell(value, f"{chr(65 + at)}{line}") for at, value in enumerate(row))}</row>'
            for line, row in enumerate(sheets[name], 1)
        )
        parts[f"xl/worksheets/{n}.xml"] = (
            f"<worksheet {MAIN}><sheetData>{rows}{extra_row}</sheetData>{merged}</worksheet>"
        )
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return contents.getvalue()
