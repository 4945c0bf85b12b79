"""A file's format, by how it starts. Whatever is not listed here is taken for delimited text."""

import re

from fitdoctor.errors import InputError

READ = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "xls": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1[\0\x15]",
    "Feather": rb"ARROW1\0",
    "JSON Lines": rb"\s*\{[^\n]*\}\s*\n\s*\{",
}
NOT_READ = {
    "a tar, 7z or RAR archive": rb".{257}ustar(\0|  \0)|7z\xbc\xaf|Rar!\x1a",
    "SQLite": rb"SQLite format 3\0",
    "HDF5, NetCDF or MATLAB data": rb"\x89HDF|CDF[\x01\x02]|MATLAB \d\.\d MAT",
    "a NumPy array or a pickle": rb"\x93NUMPY|\x80[\x02-\x05]",
    "R data": rb"RD[AX]\d\n|X\n\0\0\0",
    "Stata data": rb"<stata_dta>|[qrs][\x01\x02]\x01\0",
    "SPSS or SAS data": rb"\$FL[23]@|\0{12}\xc2\xea|HEADER RECORD\*",
    "ORC, Avro, Feather 1 or an Arrow stream": rb"ORC.{0,99}\0|Obj\x01|FEA1\0|\xff{4}",
    "PDF": rb"%PDF-",
    "ARFF": rb"(\s*%[^\n]*\n)*+\s*(?i:@relation)\s",
    "LIBSVM": rb"[-+.\d]+( \d+:[-+.\de]+){2,} *\r?\n",
    "a Git LFS pointer": rb"version https://git-lfs",
    "JSON": rb'\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": rb"\s*<([!?]|html[ >]|[^<>]*>(?![,;\t|]).{0,4000}?(</\w|/>))",
}


def identify(data: bytes) -> str | None:
    starts = (READ | NOT_READ).items()
    name = next((name for name, start in starts if re.match(start, data, re.DOTALL)), None)
    if name in NOT_READ:
        raise InputError(f"The file is {name}. Save the table as CSV or Parquet.")
    return name
