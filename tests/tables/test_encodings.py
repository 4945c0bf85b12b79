"""Bytes to text."""

import pytest

from fitdoctor.errors import InputError
from fitdoctor.tables import ReadWarning, read_table

TOWNS = {
    "cp1250": "miejscowość Kraków Łódź Gdańsk Białystok Częstochowa Świnoujście",
    "cp1251": "город Москва Казань Самара Новосибирск",
    "cp1252": "région Besançon Orléans Nîmes Angoulême Sète",
    "cp1253": "πόλη Αθήνα Θεσσαλονίκη Πάτρα Ηράκλειο",
    "cp1254": "şehir İstanbul İzmir Şanlıurfa Muğla Eskişehir Diyarbakır",  # noqa: RUF001
    "big5": "城市 臺北市 高雄市 臺中市 新竹縣 花蓮縣",
    "gb18030": "城市 北京市 上海市 广州市 深圳市 重庆市",
    "cp932": "都市 東京都 大阪府 さいたま市 北海道",
    "cp949": "도시 서울특별시 부산광역시 인천 대구",
}


def towns(encoding):
    name, *words = TOWNS[encoding].split()
    return name, words * 15, f"{name};x\n" + "".join(f"{word};1.5\n" for word in words * 15)


@pytest.mark.parametrize("encoding", TOWNS)
def test_a_guessed_code_page_is_read_and_named(tmp_path, encoding):
    name, words, text = towns(encoding)
    (tmp_path / "towns").write_bytes(text.encode(encoding))
    with pytest.warns(ReadWarning, match=f"encoding.*{name}") as caught:
        assert read_table(tmp_path / "towns")[name].tolist() == words
    assert len(caught) == 1


@pytest.mark.parametrize("name", ["price in €", "temp °C", "size in µm"])
def test_a_lone_western_sign(load, name):
    assert list(load(f"x,{name}\n1,2\n".encode("cp1252")).frame) == ["x", name]


def test_a_wrong_guess_shows_in_its_note(load):
    table = load(towns("cp1251")[2].encode("cp866"))
    assert table.notes[0].serious
    assert repr(table.frame.columns[0]) in table.notes[0].message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_is_no_guess(load, encoding):
    name, words, text = towns("cp1250")
    table = load(text.encode(encoding))
    assert (table.frame[name].tolist(), table.notes) == (words, ())


@pytest.mark.parametrize("word", ["+AGEAYgBj-", "~{abcd~}"])
def test_ascii_that_resembles_an_escape_code(load, word):
    assert load(f"x,key\n1,{word}\n").frame["key"][0] == word


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_the_first_accent_comes_late(load, encoding):
    text = "x,town\n" + "1,Oslo\n" * 40_000 + "2,Besançon\n"
    assert load(text.encode(encoding)).frame["town"].iloc[-1] == "Besançon"


def test_a_named_encoding(load):
    data = "x,town\n1,Łódź\n".encode("cp1250")
    table = load(data, encoding="cp1250")
    assert (table.frame["town"][0], table.notes) == ("Łódź", ())
    with pytest.raises(InputError, match="--encoding"):
        load(data, encoding="utf-8")
