"""Writes sample attachments into the current folder, with the libraries that real programs use."""
import datetime
import os
import struct
import subprocess
import zipfile

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from PIL import Image

HEADER = ["Name", "Joined", "Share", "Active"]
PEOPLE = [["Zoë", datetime.date(2024, 2, 29), 0.1 + 0.2, True], ["王芳", datetime.datetime(1999, 12, 31, 23, 59, 30), 12, False]]


def read(name):
    with open(name, "rb") as file:
        return file.read()


def write(name, content):
    with open(name, "wb") as file:
        file.write(content)


def with_openpyxl(name, epoch=None, iso_dates=False):
    book = openpyxl.Workbook(iso_dates=iso_dates)
    book.epoch = epoch or book.epoch
    for row in [HEADER, *PEOPLE]:
        book.active.append(row)
    book.save(name)


def with_xlsxwriter(name, **options):
    with xlsxwriter.Workbook(name, {"default_date_format": "dd/mm/yyyy", **options}) as book:
        sheet = book.add_worksheet()
        sheet.write("B1", "Members")
        for number, row in zip([2, 3, 6], [HEADER, *PEOPLE]):
            sheet.write_row(number, 1, row)


def many_sheets():
    with xlsxwriter.Workbook("sheets.xlsx") as book:
        hidden, cover, odd, long = (book.add_worksheet(name) for name in ["Lookup", "Cover", "Öd & even", "Long"])
        odd.activate()
        hidden.write("A1", "hidden")
        hidden.hide()
        cover.write_column("A1", ["Report", "Made yesterday"])
        odd.write_row(0, 0, ["rich", "time", "elapsed", "price", "formula", "escape", "", "last"])
        odd.write_rich_string("A2", "two ", book.add_format({"bold": True}), "runs")
        for column, (value, code) in enumerate([(0.75, "h:mm AM/PM"), (1.5, "[h]:mm"), (45000, '[Red]0.00" days"')], 1):
            odd.write(1, column, value, book.add_format({"num_format": code}))
        odd.write_formula("E2", "=1+2", None, 3)
        odd.write("F2", "a\x01_x0041_")
        odd.write("H2", "end")
        for number in range(3001):
            long.write_row(number, 0, [number, number * 2] if number else ["n", "twice"])


def with_sheet(name, change):
    with zipfile.ZipFile("shared.xlsx") as old, zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part.endswith("sheet1.xml") else old.read(part))


def bad_workbooks():
    write("cut.xlsx", read("shared.xlsx")[:-200])
    with_sheet("bomb.xlsx", lambda xml: xml + b" " * (50 << 20))
    with_sheet("malformed.xlsx", lambda xml: xml[:-30])
    with_sheet("entities.xlsx", lambda xml: xml.replace(b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "a">]><worksheet'))
    with_sheet("dangling.xlsx", lambda xml: xml.replace(b"<v>0</v>", b"<v>99</v>"))
    # The same bomb, with both of its headers saying that it is small.
    size = zipfile.ZipFile("bomb.xlsx").getinfo("xl/worksheets/sheet1.xml").file_size
    write("liar.xlsx", read("bomb.xlsx").replace(struct.pack("<I", size), struct.pack("<I", 5000)))
    compound = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(1016)
    write("locked.xlsx", compound + "EncryptedPackage".encode("utf-16-le"))
    write("old.xlsx", compound + "Workbook".encode("utf-16-le"))


def pdfs():
    pages = [[f"Page {number}: café"] for number in range(1, 25)] + [[f"line {n} " + "word " * 30 for n in range(150)], []]
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
               "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"]
    for lines in pages:
        text = "BT /F 4 Tf 5 TL 20 800 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects.append(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(text)} >>\nstream\n{text}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    write("draft.pdf", f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Size {len(objects) + 1} >>\n%%EOF\n".encode("cp1252"))
    qpdf = ["qpdf", "--no-warn", "--warning-exit-0", "draft.pdf"]  # It adds the table of objects.
    subprocess.run([*qpdf, "report.pdf"], check=True)
    subprocess.run([*qpdf, "--encrypt", "secret", "secret", "256", "--", "locked.pdf"], check=True)
    write("cut.pdf", read("report.pdf")[:700])


def images():
    picture = Image.frombytes("RGB", (64, 48), os.urandom(64 * 48 * 3))
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Acme"
    for kind in ["png", "jpg", "gif", "webp"]:
        picture.save(f"picture.{kind}", **({"exif": exif} if kind == "jpg" else {}))
        write(f"cut.{kind}", read(f"picture.{kind}")[:1500] + b"x")


with_openpyxl("openpyxl.xlsx")
with_openpyxl("openpyxl-1904.xlsx", CALENDAR_MAC_1904)
with_openpyxl("iso-dates.xlsx", iso_dates=True)
with_xlsxwriter("shared.xlsx")
with_xlsxwriter("inline-1904.xlsx", constant_memory=True, date_1904=True)
many_sheets()
bad_workbooks()
pdfs()
images()
