import pytest

from fitdoctor.tables import ReadOptions, load_table


@pytest.fixture
def load(tmp_path):
    """Save text or bytes as a file, and load it."""

    def load(content, target=None, needed=(), ignored=(), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ReadOptions(**options)
        return load_table(path, options, target=target, needed=needed, ignored=ignored)

    return load
