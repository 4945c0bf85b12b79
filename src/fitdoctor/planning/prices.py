"""What a design costs, and how many rows a budget buys."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import floor, inf
from numbers import Integral, Real
from typing import Any

from fitdoctor.errors import InputError, suggest

Choice = frozenset[int]  # the places of the bought items in `Prices.items`


@dataclass(frozen=True)
class Item:
    """One measurement: a column, or a bundle of columns that come together."""

    name: str
    places: tuple[int, ...]
    cost: float
    owned: bool  # the rows in hand have it already


@dataclass(frozen=True)
class Prices:
    items: tuple[Item, ...]
    free: tuple[int, ...]  # the places of the columns that every design has
    row_cost: float
    rows_in_hand: int

    @classmethod
    def check(
        cls,
        names: list[str],
        unused: Collection[str],
        row_cost: Any,
        feature_costs: Any,
        rows_in_hand: Any,
        features_in_hand: Collection[Any],
    ) -> "Prices":
        if not isinstance(feature_costs, Mapping):
            raise InputError(
                "feature_costs must map columns, or tuples of columns, to their costs."
            )
        if isinstance(features_in_hand, str):
            features_in_hand = [features_in_hand]
        if features_in_hand and not rows_in_hand:
            raise InputError("`features_in_hand` needs `rows_in_hand`.")
        owned, priced, items = {_place(name, names) for name in features_in_hand}, set[int](), []
        for key, cost in feature_costs.items():
            places = tuple(
                _place(one, names) for one in (key if isinstance(key, tuple | frozenset) else [key])
            )
            name = "+".join(names[place] for place in places)
            if twice := priced.intersection(places):
                raise InputError(f"The column {names[min(twice)]!r} is priced twice.")
            priced.update(places)
            items.append(
                Item(name, places, amount(f"The cost of {name!r}", cost), owned.issuperset(places))
            )
        free = tuple(at for at, name in enumerate(names) if at not in priced and name not in unused)
        prices = cls(
            tuple(items),
            free,
            amount("row_cost", row_cost),
            int(amount("rows_in_hand", rows_in_hand)),
        )
        if not prices.per_row(prices.cheapest):
            raise InputError(
                "The cheapest design costs nothing per row. Give a `row_cost` above 0."
            )
        return prices

    @property
    def everything(self) -> Choice:
        return frozenset(range(len(self.items)))

    @property
    def cheapest(self) -> Choice:
        """The free columns; without any, the one cheapest item."""
        costless = frozenset(at for at, item in enumerate(self.items) if not item.cost)
        if self.free or costless:
            return costless
        return frozenset([min(self.everything, key=lambda at: self.items[at].cost)])

    def places(self, choice: Choice) -> list[int]:
        return sorted([*self.free, *(place for at in choice for place in self.items[at].places)])

    def per_row(self, choice: Choice) -> float:
        return self.row_cost + sum(self.items[at].cost for at in choice)

    def per_old_row(self, choice: Choice) -> float:
        return sum(self.items[at].cost for at in choice if not self.items[at].owned)

    def cost(self, choice: Choice, rows: int) -> float:
        old = min(rows, self.rows_in_hand)
        return old * self.per_old_row(choice) + (rows - old) * self.per_row(choice)

    def rows_for(self, choice: Choice, budget: float) -> int:
        """Rows in hand come first, since they are the cheaper ones."""
        left = budget - self.cost(choice, self.rows_in_hand)
        if left < 0:
            return floor(budget / self.per_old_row(choice) + 1e-9)
        return self.rows_in_hand + floor(left / self.per_row(choice) + 1e-9)


def amount(what: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < inf):
        raise InputError(f"{what} must be a finite number, and not negative; got {value!r}.")
    return float(value)


def _place(column: Any, names: list[str]) -> int:
    if str(column) in names:
        return names.index(str(column))
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    raise InputError(f"There is no column {column!r} to price. {suggest(str(column), names)}")
