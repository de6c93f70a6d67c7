"""Small files in the formats that the readers take."""

import io

import openpyxl

SERIES = (
    '!Series_title\t"A test"\n'
    '!Series_supplementary_file\t"ftp://example.org/counts.csv.gz"\n'
    "\n"
    '!Sample_title\t"first"\t"the "second" one"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
    '!Sample_source_name_ch1\t"liver"\t"line one\rline two"\n'
    '!Sample_characteristics_ch1\t"time: 0 h"\t"agent: EGF: 10 nM"\n'
    '!Sample_characteristics_ch1\t""\t"Time: 2 h"\n'
    '!Sample_platform_id\t"GPL7"\t"GPL7"\n'
    "!series_matrix_table_begin\n"
    '"ID_REF"\t"GSM1"\t"GSM2"\n'
    '"007"\t1.5\t\n'
    '"NA"\tnull\t-2\n'
    "10\t0\tNA\n"
    "!series_matrix_table_end\n"
)

PLATFORM = (
    "^PLATFORM = GPL7\n"
    "#ID = probe\n"
    "!platform_table_begin\n"
    "ID\tTitle\tGene Symbol\tGO\n"
    '007\t"an open quote\tTP53\tx\n'
    "NA\t\tA /// B\t\n"
    "10\tno gene\t---\t\n"
    "11\n"
    "!platform_table_end\n"
)


def workbook(merged=None, **sheets):
    """The bytes of an xlsx file with these lists of rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merged:
            sheet.merge_cells(merged)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
