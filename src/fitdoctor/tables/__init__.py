"""Files as people save them, read into tidy frames.

source -> delimited | workbook | parquet -> header -> rows -> columns (numbers, dates, words)
"""

from fitdoctor.tables.names import find_column
from fitdoctor.tables.notes import Note, ReadWarning
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.reading import Table, load_table, read_table

__all__ = ["Note", "ReadOptions", "ReadWarning", "Table", "find_column", "load_table", "read_table"]
