import pytest

from ingest.formats.cell_formats import format_cell

ACCOUNTING = '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)'
SCALED = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (7, "00000", "00007"), (1234.5, '#,##0.00 "€"', "1,234.50 €"), (-3, "[$$-409]0;[Red](0)", "(3)"), (0.125, "0.00", "0.13"),
        (0.1 + 0.2, "General", "0.3"), (5551234, "000-0000", "555-1234"), (12.0, "@", "12"), (0.255, "0.0%", "25.5%"),
        (2125551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(212) 555-1234"), (5, 'General" kg"', "5 kg"),
        (1e-7, "0.0E+00", "1.0E-07"), (99999, "0.0E+00", "1.0E+05"), (12345, "##0.0E+0", "12.3E+3"),
        (2.5, "# ?/?", "2 1/2"), (0.26, "?/8", "2/8"), (3, "# ?/?", "3"), (-0.004, "0.00", "0.00"), (5, ".00", "5.00"),
        (1234567, SCALED, "1.2M"), (1500, SCALED, "1.5K"), (-5, SCALED, "-5"), (0, '0;-0;"none"', "none"), (1, '"a;b"0', "a;b1"),
        (0, ACCOUNTING, "$-"), (-1234.5, ACCOUNTING, "$(1,234.50)"), ("n/a", ACCOUNTING, "n/a"),
        (42, ";;;", ""), ("secret", ";;;", ""), ("7", '"No. "@', "No. 7"), ("text", "0.00", "text"),
    ],
)  # fmt: skip
def test_number_format_is_applied(value, number_format, expected):
    assert format_cell(value, number_format) == expected


@pytest.mark.parametrize(
    ("serial", "number_format", "expected"),
    [
        (25 / 1440, "mm:ss", "25:00"), (1.5, "[h]:mm", "36:00"), (0.0625, "[mm]:ss", "90:00"), (61.25 / 86400, "m:ss.00", "1:01.25"),
        (45000, "mmm-yy", "Mar-23"), (45000, "dddd, mmmm d, yyyy", "Wednesday, March 15, 2023"), (1, "yyyy-mm-dd", "1900-01-01"),
        (45000.75, "dd/mm/yyyy hh:mm", "15/03/2023 18:00"), (0.5, "h:mm AM/PM", "12:00 PM"), (45000, 'yyyy"年"m"月"', "2023年3月"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)  # fmt: skip
def test_date_format_is_applied(serial, number_format, expected):
    assert format_cell(serial, number_format) == expected


@pytest.mark.parametrize(
    "number_format", ["[$-F800]dddd, mmmm dd, yyyy", "[$-407]d. mmmm yyyy", '[$-411]ggge"年"m"月"d"日"']
)
def test_locale_dependent_date_is_iso_8601(number_format):
    assert format_cell(45000, number_format) == "2023-03-15"


def test_1904_epoch_shifts_dates_but_not_durations():
    assert format_cell(0, "yyyy-mm-dd", uses_1904_epoch=True) == "1904-01-01"
    assert format_cell(1.5, "[h]:mm", uses_1904_epoch=True) == "36:00"
