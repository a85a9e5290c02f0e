"""Writes workbooks with openpyxl, or prints the cells of one as it reads them."""

import datetime as dt
import sys

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904


def write(folder: str) -> None:
    for name in ("1900", "1904", "iso"):
        book = openpyxl.Workbook(iso_dates=name == "iso")
        if name == "1904":
            book.epoch = CALENDAR_MAC_1904
        sheet = book.active
        sheet.append(["Orders of March"])
        sheet.merge_cells("A1:D1")
        sheet.append([])
        sheet.append(["team", "n", "x", "text", "zip", "ok", "day", "at", "clock", "took"])
        day, at = dt.date(2024, 3, 25), dt.datetime(2024, 3, 25, 9, 30, 1, 5000)
        sheet.append(["red", 1, 1.234, "12", 7, True, day, at, dt.time(9, 30), dt.timedelta(hours=30)])
        sheet.append([None, 2, 3, "1.10", 123, False, dt.date(1904, 2, 1), None, dt.time(0, 0), None])
        sheet.merge_cells("A4:A5")
        sheet["E4"].number_format = sheet["E5"].number_format = "000"
        book.create_sheet("Empty")
        book.save(f"{folder}/{name}.xlsx")


def read(name: str) -> None:
    for row in openpyxl.load_workbook(name).active.iter_rows():
        print(*(f"{cell.data_type}:{cell.value}" for cell in row), sep="|")


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](sys.argv[2])
