"""Files as people save them, read into tidy frames.

source -> (delimited | workbook -> header -> rows) or stored -> columns -> convert
"""

from fitdoctor.tables.convert import text_as_dates as text_as_dates
from fitdoctor.tables.header import find_column as find_column
from fitdoctor.tables.notes import Note as Note
from fitdoctor.tables.notes import ReadWarning as ReadWarning
from fitdoctor.tables.options import ReadOptions as ReadOptions
from fitdoctor.tables.reading import Table as Table
from fitdoctor.tables.reading import load_table as load_table
from fitdoctor.tables.reading import read_table as read_table
